# cython: boundscheck=False, wraparound=False, cdivision=True
"""From Python values to the frame of a compiled function, and back."""

import struct

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.long cimport PyLong_AsUnsignedLongLongMask
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.number cimport PyNumber_Index
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.stdint cimport int64_t, uint64_t, uintptr_t
from libc.stdio cimport fflush, stdout
from libc.string cimport memcpy

from mlirc.runtime cimport ndarrays as np
from mlirc.runtime.csrc cimport (
    MLIRC_DYNAMIC,
    Entry,
    mlirc_call,
    mlirc_default_threads,
    mlirc_free,
    mlirc_last_error,
    mlirc_libcalls,
    mlirc_live_allocations,
    mlirc_memref,
    mlirc_memref_fits,
    mlirc_memref_type,
    mlirc_total_allocations,
    mlirc_unranked,
)

cdef enum:
    STACK_WORDS = 256


class ExecutionError(RuntimeError):
    """Compiled code failed: shapes that disagree, a division by zero, an assertion, or no memory."""


@cython.final
@cython.freelist(16)
cdef class Allocation:
    """The base of a result array: frees its buffer when the last view goes."""

    cdef void *pointer

    def __dealloc__(self):
        mlirc_free(self.pointer)


ctypedef struct Holder:  # something that keeps the memory at `aligned` alive
    char *aligned
    PyObject *base


ctypedef struct Holders:  # those of one call, with room for one from each slot
    Holder *items
    Py_ssize_t count


cdef inline void hold(Holders *holders, char *aligned, object base) noexcept:
    Py_INCREF(base)
    holders.items[holders.count] = Holder(aligned, <PyObject *>base)
    holders.count += 1


cdef class Slot:
    cdef Py_ssize_t offset
    cdef readonly str label, expected

    def placed(self, offset, label, expected):
        self.offset, self.label, self.expected = offset, label, expected
        return self

    cdef object misfit(self, kind, got):
        return kind(f"{self.label} must be {self.expected}, but got {got}")

    cdef int write(self, char *place, object value, Holders *holders) except -1:
        raise NotImplementedError

    cdef object read(self, char *place, Holders *holders):
        raise NotImplementedError


cdef class IntegerSlot(Slot):
    """At most 64 bits. A signless integer may be given as signed or as unsigned, and comes back signed."""

    cdef int spare_bits
    cdef bint is_signed
    cdef object least, most

    def __init__(self, width, signedness):
        self.spare_bits = 64 - width
        self.is_signed = signedness != "u"
        self.least = -(1 << width - 1) if self.is_signed else 0
        self.most = (1 << width - (signedness == "s")) - 1

    cdef int write(self, char *place, object value, Holders *holders) except -1:
        try:
            number = PyNumber_Index(value)
        except TypeError:
            raise self.misfit(TypeError, type(value).__name__) from None
        if not self.least <= number <= self.most:
            raise self.misfit(OverflowError, number)
        (<uint64_t *>place)[0] = PyLong_AsUnsignedLongLongMask(number) << self.spare_bits >> self.spare_bits

    cdef object read(self, char *place, Holders *holders):
        cdef uint64_t high = (<uint64_t *>place)[0] << self.spare_bits
        if self.is_signed:
            return <int64_t>high >> self.spare_bits
        return high >> self.spare_bits


cdef class FloatSlot(Slot):
    cdef bint is_single

    def __init__(self, width):
        self.is_single = width == 32

    cdef int write(self, char *place, object value, Holders *holders) except -1:
        cdef double number
        try:
            number = value
        except TypeError:
            raise self.misfit(TypeError, type(value).__name__) from None
        if self.is_single:
            (<float *>place)[0] = number
        else:
            (<double *>place)[0] = number

    cdef object read(self, char *place, Holders *holders):
        return (<float *>place)[0] if self.is_single else (<double *>place)[0]


cdef class EncodedSlot(Slot):
    """A rarer value, which Python functions turn into its bytes and back."""

    cdef Py_ssize_t size
    cdef object encode, decode

    def __init__(self, size, encode, decode):
        self.size, self.encode, self.decode = size, encode, decode

    cdef int write(self, char *place, object value, Holders *holders) except -1:
        cdef bytes data
        try:
            data = self.encode(value)
        except (TypeError, ValueError, OverflowError) as problem:
            raise self.misfit(type(problem), repr(value)) from None
        memcpy(place, <char *>data, min(len(data), self.size))

    cdef object read(self, char *place, Holders *holders):
        return self.decode(place[:self.size])


@cython.final
cdef class ArraySlot(Slot):
    cdef object dtype
    cdef Py_ssize_t element_bytes
    cdef bint is_tensor
    cdef bytes type_bytes
    cdef const mlirc_memref_type *type  # NULL if unranked

    def __init__(self, dtype, is_tensor, type_words):
        np.load()
        self.dtype, self.element_bytes, self.is_tensor = dtype, dtype.itemsize, is_tensor
        if type_words is not None:
            self.type_bytes = struct.pack(f"{len(type_words)}q", *type_words)
            self.type = <mlirc_memref_type *><char *>self.type_bytes

    cdef object usable(self, object value):
        """`value` as an array of the right dtype: itself, or for a tensor a copy if its layout calls for one."""
        if not np.is_array(value):
            if not self.is_tensor:
                raise self.misfit(TypeError, type(value).__name__)
            value = np.from_object(value)
        cdef np.Array *array = <np.Array *>value
        cdef np.Descriptor *wanted = <np.Descriptor *>self.dtype
        cdef bint is_same = np.descriptor(array) == wanted or np.are_equivalent(np.descriptor(array), wanted)
        if not is_same and not (self.is_tensor and np.descriptor(array).type_num == wanted.type_num):  # byte order
            raise self.misfit(TypeError, f"dtype {value.dtype}")
        if self.is_tensor:
            if is_same and np.has_flags(array, np.NPY_ARRAY_IN_ARRAY):
                return value
            Py_INCREF(self.dtype)
            return np.converted(array, wanted, np.NPY_ARRAY_IN_ARRAY)
        if not np.has_flags(array, np.NPY_ARRAY_WRITEABLE):
            raise self.misfit(ValueError, "a read-only array")
        if not np.has_flags(array, np.NPY_ARRAY_ALIGNED):
            raise self.misfit(ValueError, "an array that is not aligned")
        return value

    cdef bint describe(self, np.Array *array, mlirc_memref *memref) noexcept:
        """Fill in `memref`; false if the array does not fit the type."""
        cdef int axis, rank = np.rank(array)
        cdef int64_t size, stride, packed = 1
        if self.type and rank != self.type.rank:
            return False
        memref.allocated = NULL  # so that a `memref.dealloc` cannot free NumPy's memory
        memref.offset = self.type.offset if self.type and self.type.offset != MLIRC_DYNAMIC else 0
        memref.aligned = np.data(array) - memref.offset * self.element_bytes
        for axis in range(rank - 1, -1, -1):
            size = memref.extents[axis] = np.sizes(array)[axis]
            stride = np.strides(array)[axis]
            if self.is_tensor or size <= 1:
                memref.extents[rank + axis] = packed
            elif stride % self.element_bytes:
                return False
            else:
                memref.extents[rank + axis] = stride // self.element_bytes
            packed *= size
        return not self.type or mlirc_memref_fits(memref, self.type)

    cdef int write(self, char *place, object value, Holders *holders) except -1:
        array = base = self.usable(value)
        cdef mlirc_memref *memref = <mlirc_memref *>place
        cdef int rank = np.rank(<np.Array *>array)
        if not self.type:
            # The descriptor must live as long as the call, so it is held along with the array.
            descriptor = bytearray(sizeof(mlirc_memref) + 2 * rank * sizeof(int64_t))
            memref = <mlirc_memref *><char *>descriptor
            (<mlirc_unranked *>place)[0] = mlirc_unranked(rank, memref)
            base = (array, descriptor)
        if not self.describe(<np.Array *>array, memref):
            strides = "" if self.is_tensor else f" and byte strides {array.strides}"
            raise self.misfit(ValueError, f"shape {array.shape}{strides}")
        hold(holders, memref.aligned, base)

    cdef object read(self, char *place, Holders *holders):
        if self.type:
            return self.array_of(<mlirc_memref *>place, self.type.rank, holders)
        cdef mlirc_unranked *unranked = <mlirc_unranked *>place
        try:
            return self.array_of(unranked.ranked, unranked.rank, holders)
        finally:
            mlirc_free(unranked.ranked)

    cdef object owner_of(self, mlirc_memref *memref, Holders *holders):
        """What keeps a result's memory alive, or None if the result must be copied."""
        cdef Allocation allocation
        cdef Py_ssize_t at
        if memref.allocated:
            allocation = Allocation.__new__(Allocation)
            allocation.pointer = memref.allocated
            hold(holders, memref.aligned, allocation)
            return allocation
        for at in range(0 if self.is_tensor else holders.count):
            if holders.items[at].aligned == memref.aligned:
                return <object>holders.items[at].base
        return None

    cdef object array_of(self, mlirc_memref *memref, int rank, Holders *holders):
        cdef np.npy_intp strides[np.NPY_MAXDIMS]
        cdef int axis
        base = self.owner_of(memref, holders)
        for axis in range(min(rank, <int>np.NPY_MAXDIMS)):  # NumPy refuses a higher rank below
            strides[axis] = memref.extents[rank + axis] * self.element_bytes
        Py_INCREF(self.dtype)
        array = np.new(
            &np.PyArray_Type, <np.Descriptor *>self.dtype, rank, <np.npy_intp *>memref.extents, strides,
            memref.aligned + memref.offset * self.element_bytes, np.NPY_ARRAY_WRITEABLE, NULL,
        )
        if base is None:
            return array.copy()
        Py_INCREF(base)
        np.set_base(<np.Array *>array, <PyObject *>base)
        return array


@cython.final
cdef class Function:
    """A compiled function. Several results come as a tuple."""

    cdef readonly str name
    cdef Entry entry
    cdef tuple arguments, results
    cdef Py_ssize_t frame_bytes
    cdef int64_t threads
    cdef object code  # keeps `entry` loaded

    def __init__(self, name, uintptr_t address, arguments, results, frame_bytes, threads, code):
        self.name, self.arguments, self.results = name, tuple(arguments), tuple(results)
        self.entry, self.frame_bytes, self.threads, self.code = <Entry>address, frame_bytes, threads, code

    def __repr__(self):
        return f"<compiled function {self.name}>"

    def __call__(self, *values):
        if len(values) != len(self.arguments):
            expected = "; ".join([slot.expected for slot in self.arguments]) or "none"
            count = f"{len(self.arguments)} argument{'s' * (len(self.arguments) != 1)}"
            raise TypeError(f"'{self.name}' takes {count} ({expected}), but got {len(values)}")
        cdef int64_t stack[STACK_WORDS]
        cdef size_t size = self.frame_bytes + (len(values) + len(self.results)) * sizeof(Holder)
        cdef char *frame = <char *>stack if size <= sizeof(stack) else <char *>PyMem_Malloc(size)
        if not frame:
            raise MemoryError
        cdef Holders holders = Holders(<Holder *>(frame + self.frame_bytes), 0)
        cdef Py_ssize_t at
        try:
            return self.call(values, frame, &holders)
        finally:
            for at in range(holders.count):
                Py_XDECREF(holders.items[at].base)
            if frame != <char *>stack:
                PyMem_Free(frame)

    cdef object call(self, tuple values, char *frame, Holders *holders):
        cdef Slot slot
        cdef Py_ssize_t at
        cdef bint has_succeeded
        for at in range(len(values)):
            slot = <Slot>self.arguments[at]
            slot.write(frame + slot.offset, values[at], holders)
        with nogil:
            has_succeeded = mlirc_call(self.entry, frame, self.threads)
            fflush(stdout)
        if not has_succeeded:
            raise ExecutionError(mlirc_last_error().decode("utf-8", "replace"))
        if len(self.results) == 1:
            slot = <Slot>self.results[0]
            return slot.read(frame + slot.offset, holders)
        return tuple([slot.read(frame + slot.offset, holders) for slot in self.results]) or None


def default_threads():
    """MLIRC_NUM_THREADS, or else the number of processors that this process may use."""
    return mlirc_default_threads()


def total_allocations():
    """How many buffers compiled code has allocated in this process."""
    return mlirc_total_allocations()


def live_allocations():
    """How many of those buffers are not freed yet. A result counts until its array is collected."""
    return mlirc_live_allocations()


def address_of(data):
    """Where the bytes of a contiguous buffer are."""
    cdef Py_buffer view
    PyObject_GetBuffer(data, &view, PyBUF_SIMPLE)
    address = <uintptr_t>view.buf
    PyBuffer_Release(&view)
    return address


def libcalls():
    """The address of each helper that LLVM's code generator may call."""
    cdef Py_ssize_t at = 0
    addresses = {}
    while mlirc_libcalls[at].name:
        addresses[mlirc_libcalls[at].name.decode()] = <uintptr_t>mlirc_libcalls[at].address
        at += 1
    return addresses
