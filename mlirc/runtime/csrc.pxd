# See csrc/runtime.h.

from libc.stdint cimport int64_t

ctypedef void (*Entry)(void *frame) noexcept nogil

cdef extern from "runtime.h" nogil:
    ctypedef struct mlirc_memref:
        void *allocated
        char *aligned
        int64_t offset
        int64_t *extents

    ctypedef struct mlirc_unranked:
        int64_t rank
        mlirc_memref *ranked

    ctypedef struct mlirc_memref_type:
        int64_t rank
        int64_t is_row_major
        int64_t offset

    ctypedef struct mlirc_symbol:
        const char *name
        void *address

    const int64_t MLIRC_DYNAMIC
    const mlirc_symbol *mlirc_libcalls

    bint mlirc_call(Entry function, void *frame, int64_t threads)
    const char *mlirc_last_error()
    void mlirc_free(void *pointer)
    int64_t mlirc_total_allocations()
    int64_t mlirc_live_allocations()
    int64_t mlirc_default_threads()
    bint mlirc_memref_fits(mlirc_memref *memref, const mlirc_memref_type *type)
