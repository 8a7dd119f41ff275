from mlirc.ir.schema cimport Field


# In the order of `Code` in formats.py.
cdef enum Code:
    LITERAL
    WHITE_SPACE
    NEW_LINE
    OPERANDS
    ATTRIBUTE_VALUE
    IMPLIED_UNIT
    TYPES
    RESULT_LIST
    FUNCTION_TYPE
    REGIONS
    SUCCESSORS
    DICTIONARY
    ARGUMENT
    BINDINGS
    OPTIONAL_GROUP
    ANY_ORDER
    CUSTOM
    ALL_OPERAND_TYPES
    ALL_RESULT_TYPES
    ARROW_LIST
    ENTRIES
    SIGNATURE
    SYMBOL_NAME


cdef class Step:
    cdef readonly Code code
    cdef readonly Field field
    cdef public bytes literal, space
    cdef public bint flag
    cdef public list steps, otherwise
    cdef public Step anchor
    cdef public object detail
    cdef dict keywords


cdef class Format:
    cdef readonly list steps
    cdef readonly tuple equals  # for each field, those declared to have its type
    cdef public bint calls_python
    cdef readonly tuple unlisted  # the attributes that only the dictionary shows
