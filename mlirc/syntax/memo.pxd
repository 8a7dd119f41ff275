from cpython.ref cimport PyObject
from libc.stdint cimport uint64_t


cdef struct Remembered:
    uint64_t key
    PyObject* value


cdef class Memo:
    cdef Remembered* slots
    cdef size_t mask, size

    cdef int store(self, uint64_t key, object value) except -1


cdef inline Remembered* slot_of(Memo memo, uint64_t key) noexcept:
    cdef size_t at = (key >> 20) & memo.mask
    while memo.slots[at].value != NULL and memo.slots[at].key != key:
        at = (at + 1) & memo.mask
    return memo.slots + at


cdef inline object recall(Memo memo, uint64_t key):
    cdef PyObject* value = slot_of(memo, key).value
    return None if value == NULL else <object>value
