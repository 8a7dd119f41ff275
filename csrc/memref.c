// Checking and copying strided memory.
#include <string.h>

#include "runtime.h"

static bool differs(int64_t actual, int64_t expected) { return expected != MLIRC_DYNAMIC && actual != expected; }

static bool is_empty(const mlirc_memref *memref, int64_t rank) {
    for (int64_t axis = 0; axis < rank; axis++)
        if (!memref->extents[axis]) return true;
    return false;
}

bool mlirc_memref_fits(mlirc_memref *memref, const mlirc_memref_type *type) {
    int64_t rank = type->rank, *sizes = memref->extents, *strides = sizes + rank, packed = 1;
    bool has_elements = !is_empty(memref, rank);
    for (int64_t axis = rank - 1; axis >= 0; packed *= sizes[axis--]) {
        if (sizes[axis] < 0 || differs(sizes[axis], type->extents[axis])) return false;
        int64_t expected = type->is_row_major ? packed : type->extents[rank + axis];
        if (!differs(strides[axis], expected)) continue;
        if (has_elements && sizes[axis] > 1) return false;
        strides[axis] = expected;
    }
    return !differs(memref->offset, type->offset);
}

void mlirc_require_fit(mlirc_memref *memref, const mlirc_memref_type *type, const char *message) {
    if (!mlirc_memref_fits(memref, type)) mlirc_fail(message);
}

typedef struct {
    const int64_t *sizes, *from_strides, *to_strides;
    int64_t element_bytes;
    int64_t outer_axes, run_bytes;  // the axes after these are one run of bytes on both sides
} Copy;

static inline void copy_runs(char *to, const char *from, int64_t count, int64_t to_step, int64_t from_step,
                             int64_t bytes) {
    for (; count > 0; count--, to += to_step, from += from_step) memmove(to, from, bytes);
}

static void copy_axis(const Copy *copy, int64_t axis, char *to, const char *from) {
    int64_t count = copy->sizes[axis];
    int64_t to_step = copy->to_strides[axis] * copy->element_bytes;
    int64_t from_step = copy->from_strides[axis] * copy->element_bytes;
    if (axis + 1 < copy->outer_axes)
        for (int64_t at = 0; at < count; at++) copy_axis(copy, axis + 1, to + at * to_step, from + at * from_step);
    else if (copy->run_bytes == 4)  // a constant size makes each move one instruction
        copy_runs(to, from, count, to_step, from_step, 4);
    else if (copy->run_bytes == 8)
        copy_runs(to, from, count, to_step, from_step, 8);
    else
        copy_runs(to, from, count, to_step, from_step, copy->run_bytes);
}

void memrefCopy(int64_t element_bytes, const mlirc_unranked *source, const mlirc_unranked *target) {
    const mlirc_memref *from = source->ranked, *to = target->ranked;
    int64_t rank = source->rank, outer = rank, run = 1;
    if (target->rank != rank || memcmp(from->extents, to->extents, rank * sizeof(int64_t)))
        mlirc_fail("cannot copy between memrefs of different shapes");
    if (is_empty(from, rank)) return;
    const int64_t *sizes = from->extents, *from_strides = sizes + rank, *to_strides = to->extents + rank;
    while (outer && (sizes[outer - 1] == 1 || (from_strides[outer - 1] == run && to_strides[outer - 1] == run)))
        run *= sizes[--outer];
    Copy copy = {sizes, from_strides, to_strides, element_bytes, outer, run * element_bytes};
    char *start = to->aligned + to->offset * element_bytes, *origin = from->aligned + from->offset * element_bytes;
    if (outer)
        copy_axis(&copy, 0, start, origin);
    else
        memmove(start, origin, copy.run_bytes);
}
