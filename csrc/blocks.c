// Keeps a few large blocks from one call to the next, as faulting in their pages can take longer than filling them.
#define _GNU_SOURCE
#include "blocks.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SPARES = 16,
    LEAST_BYTES_ON_HUGE_PAGES = 4 << 20,
    LEAST_RECLAIMABLE_BYTES = 32 << 20,  // the system may take back the pages of a spare this large
    MOST_SPARE_BYTES = 1 << 30,
};
#ifdef __SANITIZE_ADDRESS__  // a spare would hide a use after free
static const size_t LEAST_SPARE_BYTES = SIZE_MAX;
#else
static const size_t LEAST_SPARE_BYTES = 128 << 10;
#endif

// With no lock, a fork cannot leave one held. `size` is therefore only a hint.
static struct {
    _Atomic(void *) block;
    atomic_size_t size;
} spares[SPARES];
static atomic_uint evictions;

// For the pages that lie wholly in the block.
static void advise(char *block, size_t size, int advice) {
    size_t page = sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)block % page;
    madvise(block + skipped, (size - skipped) / page * page, advice);
}

void *mlirc_on_huge_pages(void *block, size_t size) {
    if (block && size >= LEAST_BYTES_ON_HUGE_PAGES) advise(block, size, MADV_HUGEPAGE);
    return block;
}

static int fits(size_t spare, size_t wanted) { return spare >= wanted && spare - wanted <= wanted / 4; }

static void *spare_for(size_t alignment, size_t size) {
    for (int at = 0; at < SPARES; at++) {
        if (!fits(spares[at].size, size) || (uintptr_t)spares[at].block % alignment) continue;
        void *block = atomic_exchange(&spares[at].block, NULL);
        if (block && (uintptr_t)block % alignment == 0 && fits(malloc_usable_size(block), size)) return block;
        free(block);
    }
    // The very large ones go before another such is made, so that they do not add to the peak.
    for (int at = 0; at < SPARES && size >= LEAST_RECLAIMABLE_BYTES; at++)
        if (spares[at].size >= LEAST_RECLAIMABLE_BYTES) free(atomic_exchange(&spares[at].block, NULL));
    return NULL;
}

void *mlirc_take_block(size_t alignment, size_t size) {
    void *block = size >= LEAST_SPARE_BYTES ? spare_for(alignment ? alignment : 1, size) : NULL;
    if (block) return block;
    if (alignment <= _Alignof(max_align_t))
        block = malloc(size ? size : 1);
    else if (posix_memalign(&block, alignment, size ? size : 1))
        return NULL;
    return mlirc_on_huge_pages(block, size);
}

void mlirc_give_block(void *block) {
    size_t size = malloc_usable_size(block);
    if (size >= LEAST_SPARE_BYTES && size <= MOST_SPARE_BYTES) {
        if (size >= LEAST_RECLAIMABLE_BYTES) advise(block, size, MADV_FREE);
        int at = 0;
        while (at < SPARES && spares[at].block) at++;
        if (at == SPARES) at = evictions++ % SPARES;
        spares[at].size = size;
        block = atomic_exchange(&spares[at].block, block);
    }
    free(block);
}

__attribute__((destructor)) static void free_spares(void) {
    for (int at = 0; at < SPARES; at++) free(atomic_exchange(&spares[at].block, NULL));
}
