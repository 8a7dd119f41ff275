"""Applies patterns until none matches; meanwhile folds, shares constants and removes dead code."""

from libc.stdint cimport uint32_t

from mlirc.ir.builder cimport Builder, builder_for, point_before
from mlirc.ir.dominance cimport number_dominator_tree
from mlirc.ir.handles cimport (
    Operation, check_nesting, erase_checked, node_of, op_error, op_handle, op_in, replace_op, resolve_location,
)
from mlirc.ir.schema cimport COMMUTATIVE, ISOLATED, UNREGISTERED, OpInfo
from mlirc.ir.storage cimport (
    ALL_CHANGES, NOTHING, Arena, BlockData, OpData, RegionData, ValueData, attributes_of, defining_op, holds_constant,
    next_in_preorder, next_outside, parent_op, regions_of, results_of, traits_of,
)
from mlirc.ir.structure cimport erase_blocks, is_ancestor, is_dead
from mlirc.rewrite.matching cimport MAX_VARIABLES, Pattern
from mlirc.rewrite.worklist cimport pop, reverse_since, start_listening, stop_listening

from mlirc.rewrite.tracing import current_tracer, described_rule

cdef size_t REWRITES_PER_OP = 100
cdef size_t LAST_REWRITES = 1000  # those that are blamed if there is no end


cdef inline bint is_constant(ValueData* value) noexcept:
    return holds_constant(defining_op(value))


cdef class Driver:
    cdef Arena arena
    cdef Builder builder
    cdef Operation root  # what is being rewritten now
    cdef object patterns_for
    cdef dict patterns
    cdef dict constants  # the one op for each value, in the entry block of each isolated region
    cdef bint folds
    cdef size_t budget
    cdef dict last_rules
    cdef object tracer

    cdef int run(self, Operation root) except -1:
        """Each isolated op is finished before the next is begun, while it is in the cache."""
        cdef OpData* op
        cdef Operation inner
        for inner in isolated_children(root):
            if inner.node != NULL:
                self.run(inner)
        self.root = root
        self.constants = {}
        self.last_rules = {}
        self.budget = 100 * REWRITES_PER_OP
        self.arena.listening = NOTHING
        self.seed()
        self.arena.listening = ALL_CHANGES
        while True:
            op = pop(self.arena)
            if op == NULL and not self.erase_unreachable():
                return 0
            if op != NULL and op != root.node and is_ancestor(<OpData*>node_of(root), op):
                self.visit(op)

    cdef OpData* following(self, OpData* op) except? NULL:
        """In preorder, but not into an isolated op that was rewritten on its own."""
        cdef OpData* root = <OpData*>node_of(self.root)
        if op != root and traits_of(op) & ISOLATED and parent_op(op) == root:
            return next_outside(op, root)
        return next_in_preorder(op, root)

    cdef int seed(self) except -1:
        self.erase_unreachable()
        cdef OpData* op = self.following(<OpData*>node_of(self.root))
        cdef OpData* following
        while op != NULL:
            following = self.following(op)
            self.budget += REWRITES_PER_OP
            if not (self.folds and holds_constant(op) and self.share_constant(op)):
                self.arena.enqueue(op)
            op = following
        reverse_since(self.arena, 0)
        return 0

    cdef bint share_constant(self, OpData* op) except -1:
        """Whether an equal constant replaced `op`. If none did, it moves to where all can use it."""
        cdef OpData* inner = op
        while parent_op(inner) != self.root.node and not traits_of(parent_op(inner)) & (ISOLATED | UNREGISTERED):
            inner = parent_op(inner)
        cdef BlockData* entry = inner.parent.parent.first
        key = (<size_t>entry, <object>op.info, <object>attributes_of(op)[0], <object>results_of(op).type)
        cdef Operation known = self.constants.get(key)
        if known is not None and known.node != NULL and (<OpData*>known.node).parent == entry:
            if known.node == op:
                return False
            self.arena.replace_uses(results_of(op), results_of(<OpData*>known.node))
            self.arena.erase_op(op)
            return True
        self.constants[key] = op_handle(self.arena, op)
        if op.parent != entry or not (op.previous == NULL or self.is_gathered(op.previous)):
            self.arena.unlink_op(op)
            self.arena.link_op(op, entry, entry.first)
        return False

    cdef bint is_gathered(self, OpData* op) except -1:
        if not holds_constant(op) or op.handle == NULL:
            return False
        key = (<size_t>op.parent, <object>op.info, <object>attributes_of(op)[0], <object>results_of(op).type)
        return self.constants.get(key) is <object>op.handle

    cdef bint fold(self, OpData* op, OpInfo info) except -1:
        cdef uint32_t i
        cdef ValueData* first
        if info.traits & COMMUTATIVE and op.operand_count == 2:
            first = op.operands[0].value
            if is_constant(first) and not is_constant(op.operands[1].value):
                self.arena.set_use(op.operands, op.operands[1].value)
                self.arena.set_use(op.operands + 1, first)
        if info.fold is None:
            return False
        for i in range(op.operand_count):
            if not is_constant(op.operands[i].value):
                return False
        handle = op_handle(self.arena, op)
        folded = info.fold(
            handle, *[<object>attributes_of(defining_op(op.operands[i].value))[0] for i in range(op.operand_count)]
        )
        if folded is None:
            return False
        point_before(self.arena, op_in(self.arena, handle))
        constants = [
            self.builder.constant(attribute, type, info.dialect)
            for attribute, type in zip(folded if isinstance(folded, tuple) else (folded,), handle.result_types)
        ]
        if self.tracer is not None:
            self.tracer.folded(info.name, handle.location)
        replace_op(self.arena, op_in(self.arena, handle), constants)
        return True

    cdef int visit(self, OpData* op) except -1:
        cdef OpInfo info = <OpInfo>op.info
        cdef Pattern pattern
        if is_dead(op):
            return erase_checked(self.arena, op)
        if self.folds and (self.share_constant(op) if holds_constant(op) else self.fold(op, info)):
            return 0
        cdef list patterns = self.patterns.get(info)
        if patterns is None:
            patterns = self.patterns[info] = self.patterns_for(info)
        cdef Operation handle = None
        cdef void* bound[MAX_VARIABLES]
        for pattern in patterns:
            if not pattern.matches(op, bound):
                if self.tracer is not None:
                    self.tell(self.tracer.mismatched, pattern.origin, pattern.mismatched_term(), op)
                continue
            handle = op_handle(self.arena, op)
            place = handle.location if self.tracer is not None else None
            if pattern.apply(self.builder, handle, bound):
                if self.tracer is not None:
                    self.tracer.fired(pattern.origin, info.name, place)
                self.spend(pattern)
                return self.arena.enqueue(<OpData*>handle.node)
            if handle.node == NULL:
                raise RuntimeError(f"the pattern at {pattern.origin} erased its op, so it must return True")
            if self.tracer is not None:
                self.tell(self.tracer.declined, pattern.origin, pattern.refusal, op)
        return 0

    cdef int tell(self, object listener, str origin, object reason, OpData* op) except -1:
        listener(origin, reason, (<OpInfo>op.info).name, resolve_location(self.arena, op.location))
        return 0

    cdef int spend(self, Pattern pattern) except -1:
        self.budget -= 1
        if self.budget < LAST_REWRITES:
            self.last_rules[pattern.origin] = None
        if self.budget == 0:
            error = op_error(self.arena, <OpData*>node_of(self.root), "is rewritten without end")
            for origin in self.last_rules:
                error.with_note(f"this rule keeps firing: {described_rule(origin)}")
            raise error
        return 0

    cdef bint erase_unreachable(self) except -1:
        cdef OpData* op = <OpData*>node_of(self.root)
        cdef bint erased = False
        cdef uint32_t i
        while op != NULL:
            for i in range(op.region_count):
                if regions_of(op)[i].first != regions_of(op)[i].last:
                    erased |= self.erase_unreachable_in(regions_of(op)[i])
            op = self.following(op)
        return erased

    cdef bint erase_unreachable_in(self, RegionData* region) except -1:
        cdef list dead = []
        cdef BlockData* block = region.first
        number_dominator_tree(region)
        while block != NULL:
            if not block.tree_first:
                dead.append(<size_t>block)
            block = block.next
        return len(dead) != 0 and erase_blocks(self.arena, dead)


cdef list isolated_children(Operation root):
    cdef OpData* owner = <OpData*>node_of(root)
    cdef OpData* op = next_in_preorder(owner, owner)
    cdef list children = []
    while op != NULL:
        if traits_of(op) & ISOLATED:
            children.append(op_handle(root.arena, op))
        op = next_outside(op, owner)
    return children


def rewrite_greedily(Operation root not None, patterns_for, bint folds=True):
    cdef Driver driver = Driver.__new__(Driver)
    cdef Arena arena = root.arena
    check_nesting(arena, <OpData*>node_of(root))
    driver.arena = arena
    driver.builder = builder_for(arena)
    driver.patterns_for = patterns_for
    driver.patterns = {}
    driver.folds = folds
    driver.tracer = current_tracer.get()
    start_listening(arena, ALL_CHANGES)
    try:
        driver.run(root)
    finally:
        stop_listening(arena)
