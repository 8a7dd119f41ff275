"""Common subexpression elimination."""

from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport calloc, free

from mlirc.ir.access cimport signature_of
from mlirc.ir.dominance cimport block_dominates, dominator_preorder
from mlirc.ir.handles cimport Operation, check_nesting, check_no_readers, erase_checked, node_of
from mlirc.ir.interned cimport mix
from mlirc.ir.schema cimport COMMUTATIVE, ISOLATED, TERMINATOR, UNREGISTERED
from mlirc.ir.storage cimport (
    Arena, BlockData, OpData, RegionData, attributes_of, is_unused, regions_of, results_of,
    traits_of,
)
from mlirc.ir.structure cimport ANY_EFFECT, NO_EFFECT, READ_EFFECT, effects_of


cdef struct Known:
    OpData* op
    uint32_t hash
    uint32_t writes  # how many had been passed when it was met


cdef uint32_t hash_of(OpData* op) noexcept:
    cdef uint64_t operands = 0, one
    cdef uint32_t i
    for i in range(op.operand_count):
        one = mix(1, <size_t>op.operands[i].value)
        operands = operands + one if traits_of(op) & COMMUTATIVE else mix(operands, one)
    return mix(signature_of(op), operands) >> 16


cdef bint are_equal(OpData* first, OpData* second) noexcept:
    cdef uint32_t i
    if first.info != second.info or first.discardable != second.discardable:
        return False
    if first.operand_count != second.operand_count or first.result_count != second.result_count:
        return False
    for i in range(first.attribute_count):
        if attributes_of(first)[i] != attributes_of(second)[i]:
            return False
    for i in range(first.result_count):
        if results_of(first)[i].type != results_of(second)[i].type:
            return False
    if traits_of(first) & COMMUTATIVE and first.operand_count == 2:
        if first.operands[0].value == second.operands[1].value and first.operands[1].value == second.operands[0].value:
            return True
    for i in range(first.operand_count):
        if first.operands[i].value != second.operands[i].value:
            return False
    return True


cdef class Eliminator:
    """One for each isolated op, with a table sized for the ops that are directly its own."""

    cdef Arena arena
    cdef Known* table
    cdef size_t mask
    cdef uint32_t writes

    def __dealloc__(self):
        free(self.table)

    cdef int visit_region(self, RegionData* region) except -1:
        cdef OpData* op
        cdef OpData* following
        try:
            for address in dominator_preorder(region):
                region.active = <BlockData*><size_t>address
                op = region.active.first
                while op != NULL:
                    following = op.next
                    self.visit(op)
                    op = following
        finally:
            region.active = NULL
        return 0

    cdef int visit(self, OpData* op) except -1:
        cdef uint32_t i
        cdef int effects = effects_of(op)
        if is_unused(op) and effects != ANY_EFFECT and not traits_of(op) & TERMINATOR:
            return erase_checked(self.arena, op)
        if op.region_count and traits_of(op) & (ISOLATED | UNREGISTERED):
            eliminate_in(self.arena, op)
        elif op.region_count:
            for i in range(op.region_count):
                self.visit_region(regions_of(op)[i])
        elif op.result_count and effects <= READ_EFFECT and not traits_of(op) & TERMINATOR:
            self.merge(op, effects == NO_EFFECT)
        self.writes += effects == ANY_EFFECT
        return 0

    cdef int merge(self, OpData* op, bint is_pure) except -1:
        cdef uint32_t hash = hash_of(op) if is_pure else mix(hash_of(op), <size_t>op.parent), i
        cdef size_t slot = hash & self.mask
        while self.table[slot].op != NULL:
            if self.table[slot].hash == hash and are_equal(self.table[slot].op, op):
                break
            slot = (slot + 1) & self.mask
        cdef Known* known = self.table + slot
        if known.op != NULL and (
            is_available(known.op) if is_pure else known.op.parent == op.parent and known.writes == self.writes
        ):
            for i in range(op.result_count):
                self.arena.replace_uses(results_of(op) + i, results_of(known.op) + i)
            return erase_checked(self.arena, op)
        known.op, known.hash, known.writes = op, hash, self.writes
        return 0


cdef inline bint is_available(OpData* earlier) noexcept:
    cdef BlockData* current = earlier.parent.parent.active
    return current != NULL and block_dominates(earlier.parent, current)


cdef size_t count_own_ops(OpData* owner) noexcept:
    cdef size_t count = 0
    cdef uint32_t i
    cdef BlockData* block
    cdef OpData* op
    for i in range(owner.region_count):
        block = regions_of(owner)[i].first
        while block != NULL:
            op = block.first
            while op != NULL:
                count += 1 if traits_of(op) & (ISOLATED | UNREGISTERED) else 1 + count_own_ops(op)
                op = op.next
            block = block.next
    return count


cdef int eliminate_in(Arena arena, OpData* owner) except -1:
    cdef Eliminator eliminator = Eliminator.__new__(Eliminator)
    cdef size_t capacity = 8, count = count_own_ops(owner)
    cdef uint32_t i
    while capacity < 2 * count:
        capacity *= 2
    eliminator.arena = arena
    eliminator.mask = capacity - 1
    eliminator.table = <Known*>calloc(capacity, sizeof(Known))
    if eliminator.table == NULL:
        raise MemoryError
    for i in range(owner.region_count):
        eliminator.visit_region(regions_of(owner)[i])
    return 0


def cse(Operation root not None):
    """Merge equal ops that touch no memory, and equal reads with no write between them."""
    check_no_readers(root.arena)
    check_nesting(root.arena, <OpData*>node_of(root))
    eliminate_in(root.arena, <OpData*>node_of(root))
