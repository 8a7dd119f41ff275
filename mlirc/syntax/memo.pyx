"""A table from 64-bit hashes to objects, for lookups too frequent to make a Python key for each."""

cimport cython
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.stdlib cimport calloc, free

cdef size_t MOST_ENTRIES = 1 << 16


@cython.final
@cython.no_gc
cdef class Memo:
    def __cinit__(self):
        self.slots = <Remembered*>calloc(64, sizeof(Remembered))
        if self.slots == NULL:
            raise MemoryError
        self.mask = 63

    def __dealloc__(self):
        cdef size_t at
        for at in range(self.mask + 1 if self.slots != NULL else 0):
            Py_XDECREF(self.slots[at].value)
        free(self.slots)

    cdef int store(self, uint64_t key, object value) except -1:
        """Does nothing once the table is large: then the input does not repeat itself."""
        cdef Remembered* old = self.slots
        cdef Remembered* slot
        cdef size_t at, capacity = self.mask + 1
        if self.size >= MOST_ENTRIES:
            return 0
        if 2 * self.size >= capacity:
            slot = <Remembered*>calloc(4 * capacity, sizeof(Remembered))
            if slot == NULL:
                raise MemoryError
            self.slots, self.mask = slot, 4 * capacity - 1
            for at in range(capacity):
                if old[at].value != NULL:
                    slot_of(self, old[at].key)[0] = old[at]
            free(old)
        slot = slot_of(self, key)
        self.size += slot.value == NULL
        Py_INCREF(value)
        Py_XDECREF(slot.value)
        slot[0] = Remembered(key, <PyObject*>value)
        return 0
