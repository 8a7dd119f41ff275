// The heap of compiled code: libc's, with a record of what each call holds.
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "call.h"

enum { LEAST_BYTES_ON_HUGE_PAGES = 4 << 20 };

static _Atomic int64_t total_allocations, live_allocations;

static void lock(Call *call) {
    while (call->is_shared && atomic_exchange_explicit(&call->is_locked, true, memory_order_acquire)) sched_yield();
}

static void unlock(Call *call) { atomic_store_explicit(&call->is_locked, false, memory_order_release); }

static bool remember(void *pointer) {
    Call *call = mlirc_current_call();
    if (!call) {
        total_allocations++;
        live_allocations++;
        return true;
    }
    lock(call);
    bool is_added = set_add(&call->live, pointer);
    call->allocations += is_added;
    unlock(call);
    return is_added;
}

// Whether the running call held it.
static bool forget(void *pointer) {
    Call *call = mlirc_current_call();
    if (!call) return false;
    lock(call);
    bool was_held = set_remove(&call->live, pointer);
    unlock(call);
    return was_held;
}

// Faulting in small pages can take longer than the kernel that fills them.
static void prefer_huge_pages(char *start, size_t size) {
#ifdef MADV_HUGEPAGE
    size_t into_page = (uintptr_t)start % sysconf(_SC_PAGESIZE);
    madvise(start - into_page, size + into_page, MADV_HUGEPAGE);
#endif
}

static void *tracked(void *pointer, size_t size) {
    if (pointer && size >= LEAST_BYTES_ON_HUGE_PAGES) prefer_huge_pages(pointer, size);
    if (pointer && remember(pointer)) return pointer;
    free(pointer);
    char message[80];
    snprintf(message, sizeof message, "cannot allocate %zu bytes", size);
    mlirc_fail(message);
}

void *mlirc_malloc(size_t size) { return tracked(malloc(size ? size : 1), size); }

void *mlirc_calloc(size_t count, size_t size) {
    return tracked(calloc(count ? count : 1, size ? size : 1), count * size);
}

void *mlirc_aligned_alloc(size_t alignment, size_t size) {
    if (alignment <= _Alignof(max_align_t)) return mlirc_malloc(size);
    void *pointer;
    return tracked(posix_memalign(&pointer, alignment, size ? size : 1) ? NULL : pointer, size);
}

void *mlirc_realloc(void *pointer, size_t size) {
    if (!pointer) return mlirc_malloc(size);
    bool was_held = forget(pointer);
    void *moved = realloc(pointer, size ? size : 1);
    if (!moved && was_held) free(pointer);
    if (moved && !was_held) live_allocations--;
    return tracked(moved, size);
}

void mlirc_free(void *pointer) {
    if (pointer && !forget(pointer)) live_allocations--;
    free(pointer);
}

void mlirc_claim(void **allocated) {
    if (forget(*allocated))
        mlirc_current_call()->claims++;
    else
        *allocated = NULL;
}

void mlirc_settle_allocations(Call *call) {
    if (!call->allocations) return;
    total_allocations += call->allocations;
    if (call->has_failed)
        for (size_t at = 0; at < call->live.capacity; at++) free(call->live.slots[at]);
    else
        live_allocations += call->claims + (int64_t)call->live.count;
    set_destroy(&call->live);
}

int64_t mlirc_total_allocations(void) { return total_allocations; }

int64_t mlirc_live_allocations(void) { return live_allocations; }
