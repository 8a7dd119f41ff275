from libc.stdint cimport uint64_t

from mlirc.ir.schema cimport Derivation, Field
from mlirc.ir.storage cimport OpData


cdef object held_by(OpData* op, Field field)
cdef object derive(OpData* op, Derivation derivation)
cdef object segment_attribute(list sizes)
cdef object encode(Field field, object value)
cdef object violation(Field field, object held)
cdef tuple as_types(object held)
cdef uint64_t signature_of(OpData* op, Field ignored=*) noexcept
