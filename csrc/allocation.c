// The heap of compiled code: libc's, with a record of what each call holds.
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>

#include "blocks.h"
#include "call.h"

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

static void *tracked(void *pointer, size_t size) {
    if (pointer && remember(pointer)) return pointer;
    free(pointer);
    char message[80];
    snprintf(message, sizeof message, "cannot allocate %zu bytes", size);
    mlirc_fail(message);
}

void *mlirc_malloc(size_t size) { return tracked(mlirc_take_block(1, size), size); }

void *mlirc_calloc(size_t count, size_t size) {
    return tracked(mlirc_on_huge_pages(calloc(count ? count : 1, size ? size : 1), count * size), count * size);
}

void *mlirc_aligned_alloc(size_t alignment, size_t size) { return tracked(mlirc_take_block(alignment, size), size); }

void *mlirc_realloc(void *pointer, size_t size) {
    if (!pointer) return mlirc_malloc(size);
    bool was_held = forget(pointer);
    void *moved = realloc(pointer, size ? size : 1);
    if (!moved && was_held) free(pointer);
    if (moved && !was_held) live_allocations--;
    return tracked(mlirc_on_huge_pages(moved, size), size);
}

void mlirc_free(void *pointer) {
    if (pointer && !forget(pointer)) live_allocations--;
    mlirc_give_block(pointer);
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
