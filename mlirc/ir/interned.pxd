from libc.stdint cimport uint64_t


cdef class Interned:
    cdef readonly tuple params
    cdef bytes text  # the spelling, once a printer has found that it holds no alias
    cdef uint64_t serial  # never reused, unlike the address
    cdef unsigned depth, weight  # the levels and the parts that its spelling has
    cdef uint64_t keeper  # the arena that last took a reference


cdef Interned intern(object cls, tuple params)


cdef extern from *:
    ctypedef unsigned long long uint128_t "unsigned __int128"


cdef inline uint64_t mix(uint64_t state, uint64_t word) noexcept:
    """A number or an address must be mixed before it is a state: two could differ just as the next words do.

    With both halves of the product, a change in any bit spreads too widely for a later word of text to undo it.
    """
    cdef uint128_t product = <uint128_t>(state ^ word ^ 0xD1342543DE82EF95ULL) * 0x9E3779B97F4A7C15ULL
    return <uint64_t>product ^ <uint64_t>(product >> 64)
