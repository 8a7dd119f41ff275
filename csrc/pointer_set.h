// A hash set of pointers, with linear probing. A small one needs no allocation.
#ifndef MLIRC_POINTER_SET_H
#define MLIRC_POINTER_SET_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL_SET = 16 };

typedef struct {
    void **slots;
    size_t capacity, count;
    void *small[SMALL_SET];
} PointerSet;

static inline void set_init(PointerSet *set) {
    set->slots = memset(set->small, 0, sizeof set->small);
    set->capacity = SMALL_SET;
    set->count = 0;
}

static inline void set_destroy(PointerSet *set) {
    if (set->slots != set->small) free(set->slots);
}

static inline size_t set_home(const PointerSet *set, const void *pointer) {
    return ((uint64_t)(uintptr_t)pointer * 0x9E3779B97F4A7C15u >> 32) & (set->capacity - 1);
}

// The slot that holds `pointer`, or the empty one where it would go.
static inline size_t set_find(const PointerSet *set, const void *pointer) {
    size_t at = set_home(set, pointer);
    while (set->slots[at] && set->slots[at] != pointer) at = (at + 1) & (set->capacity - 1);
    return at;
}

// Makes room for one more; false if there is no memory for that.
static inline bool set_reserve(PointerSet *set) {
    if (2 * set->count < set->capacity) return true;
    void **old = set->slots, **grown = calloc(4 * set->capacity, sizeof *grown);
    if (!grown) return false;
    size_t old_capacity = set->capacity;
    set->slots = grown;
    set->capacity *= 4;
    for (size_t at = 0; at < old_capacity; at++)
        if (old[at]) grown[set_find(set, old[at])] = old[at];
    if (old != set->small) free(old);
    return true;
}

static inline bool set_add(PointerSet *set, void *pointer) {
    if (!set_reserve(set)) return false;
    size_t at = set_find(set, pointer);
    set->count += !set->slots[at];
    set->slots[at] = pointer;
    return true;
}

// Whether it was there.
static inline bool set_remove(PointerSet *set, const void *pointer) {
    size_t mask = set->capacity - 1, hole = set_find(set, pointer);
    if (!set->slots[hole]) return false;
    // Pull back each later entry that the hole would cut off from its home.
    for (size_t at = (hole + 1) & mask; set->slots[at]; at = (at + 1) & mask) {
        if (((at - set_home(set, set->slots[at])) & mask) >= ((at - hole) & mask)) {
            set->slots[hole] = set->slots[at];
            hole = at;
        }
    }
    set->slots[hole] = NULL;
    set->count--;
    return true;
}

#endif
