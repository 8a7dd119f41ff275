from libc.stdint cimport uint64_t

from mlirc.ir.interned cimport Interned


cdef enum:
    MAX_FIELDS = 48

cdef enum FieldKind:
    OPERAND
    RESULT
    ATTRIBUTE
    REGION
    SUCCESSOR

cdef enum Arity:
    ONE
    OPTIONAL
    MANY

# The meaning of each is in traits.py.
cpdef enum:
    PURE = 1 << 0
    READS_ONLY = 1 << 1
    ALLOCATES = 1 << 2
    RECURSIVE_EFFECTS = 1 << 3
    PURE_ON_TENSORS = 1 << 4
    TERMINATOR = 1 << 5
    NO_TERMINATOR = 1 << 6
    ISOLATED = 1 << 7
    GRAPH_REGIONS = 1 << 8
    SYMBOL = 1 << 9
    SYMBOL_TABLE = 1 << 10
    COMMUTATIVE = 1 << 11
    CONSTANT = 1 << 12
    UNREGISTERED = 1 << 13


cdef class OpInfo


cdef class Derivation:
    cdef readonly tuple sources
    cdef readonly object function
    cdef dict memo
    cdef object apply(self, object key)


cdef class Field:
    cdef readonly OpInfo info
    cdef readonly object declaration
    cdef readonly str name
    cdef readonly FieldKind kind
    cdef readonly Arity arity
    cdef readonly int position  # among the fields of its kind
    cdef readonly int index  # among all fields
    cdef bint is_at_position  # it is one item, and so is each field of its kind before it
    cdef public Interned fixed_type
    cdef public Interned default_type
    cdef public Derivation derivation
    cdef public str attribute_name
    cdef public object attribute_kind
    cdef public Interned default
    cdef dict encoded, decoded  # what its kind or constraint answered lately
    cdef public tuple argument_types
    cdef public object yielded_types
    cdef public str terminator
    cdef public bint implicit_terminator
    cdef public bint single_block
    cdef public bint may_be_empty
    cdef public Field forwarded


cdef class OpInfo:
    cdef readonly str name
    cdef readonly str dialect
    cdef readonly object cls
    cdef readonly unsigned traits
    cdef readonly tuple fields, operands, results, attributes, regions, successors
    cdef readonly dict by_name  # fields, by their Python name
    cdef readonly dict by_attribute_name
    cdef readonly Field segments, symbol_name
    cdef public tuple parents
    cdef public str default_dialect, named_near
    cdef public object verify, verify_signature, is_plainly_valid, fold, result_names, argument_names
    cdef public bint hides_regions
    cdef public Field named_after, refers_to
    cdef public object format  # set by the syntax package on first use
    cdef bytes encoded_name
    cdef uint64_t serial
    cdef int variable_count[5]


cdef OpInfo info_numbered(size_t serial)
