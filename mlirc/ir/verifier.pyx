"""Checks that IR is what its declarations say: types, traits, terminators, dominance and symbols."""

from cpython.ref cimport PyObject
from libc.stdint cimport uint32_t, uint64_t

from mlirc.ir.access cimport as_types, derive, held_by, signature_of, violation
from mlirc.ir.dominance cimport block_dominates, number_dominator_tree
from mlirc.ir.handles cimport Operation, find_symbol, node_of, op_error, op_handle, resolve_location
from mlirc.ir.interned cimport Interned, mix
from mlirc.ir.schema cimport (
    GRAPH_REGIONS, ISOLATED, MANY, NO_TERMINATOR, OPTIONAL, SYMBOL, SYMBOL_TABLE, TERMINATOR, UNREGISTERED,
    Derivation, Field, OpInfo,
)
from mlirc.ir.storage cimport (
    MAX_NESTING, Arena, BlockData, OpData, Range, RegionData, Use, ValueData, attributes_of, defining_block,
    defining_op, field_range, parent_op, regions_of, successor, symbol_name, traits_of,
)

from mlirc.ir.diagnostics import CompileError

# Most ops repeat the name, types and attributes of an earlier one, so what depends on those alone is checked once.
cdef enum:
    REMEMBERED = 1 << 14
cdef uint64_t good_signatures[REMEMBERED]


cdef inline bint has_passed(uint64_t signature) noexcept:
    return good_signatures[signature % REMEMBERED] == signature


cdef inline void note_passed(uint64_t signature) noexcept:
    good_signatures[signature % REMEMBERED] = signature


cdef uint64_t with_region_outlines(uint64_t state, OpData* op) noexcept:
    """Adds what the regions take, whether they have several blocks, and how each block ends."""
    cdef uint32_t i, j
    cdef BlockData* block
    for i in range(op.region_count):
        block = regions_of(op)[i].first
        state = mix(state, 0 if block == NULL else 1 + (block.next != NULL))
        for j in range(block.argument_count if block != NULL else 0):
            state = mix(state, (<Interned>block.arguments[j].type).serial)
        while block != NULL:
            if block.last == NULL or not block.last.successor_count or block.previous == NULL:
                state = mix(state, 3 if block.last == NULL else signature_of(block.last))
            block = block.next
    return state


cdef uint64_t with_origins(uint64_t state, OpData* op) noexcept:
    """Adds the kind of op that defines each operand, or for an argument the kind that owns its block."""
    cdef uint32_t i
    cdef ValueData* value
    cdef OpData* origin
    for i in range(op.operand_count):
        value = op.operands[i].value
        origin = defining_op(value) if value.index >= 0 else defining_block(value).parent.parent
        state = mix(mix(state, (<OpInfo>origin.info).serial), <uint32_t>min(value.index, 0))
    return mix(state, 4)


cdef str listed(object types):
    return f"({', '.join([str(type) for type in types])})"


cdef int check_counts(OpData* op, tuple fields, Py_ssize_t total, str what) except -1:
    cdef Range span
    cdef Field field
    cdef Py_ssize_t covered = 0
    for field in fields:
        field_range(op, field, &span)
        if field.arity == OPTIONAL and span.count > 1:
            raise ValueError(f"takes at most one '{field.name}'")
        covered += span.count
    if covered != total:
        raise ValueError(f"has {total} {what}, but its declaration accounts for {covered}")
    return 0


cdef int check_declaration(OpData* op, OpInfo info) except -1:
    """Raises ValueError with the message."""
    cdef Field field
    check_counts(op, info.operands, op.operand_count, "operands")
    check_counts(op, info.results, op.result_count, "results")
    check_counts(op, info.regions, op.region_count, "regions")
    check_counts(op, info.successors, op.successor_count, "successors")
    for field in info.attributes + info.operands + info.results:
        problem = violation(field, held_by(op, field))
        if problem is not None:
            raise ValueError(problem)
    for field in info.fields:
        if field.derivation is not None:
            check_derived(op, field)
    return 0


cdef int check_derived(OpData* op, Field field) except -1:
    held = held_by(op, field)
    if held is None:
        return 0
    wanted = derive(op, field.derivation)
    if field.arity == MANY and type(wanted) is not tuple:
        wanted = (wanted,) * len(held)
    if held != wanted:
        sources = " and ".join([f"'{source.name}'" for source in field.derivation.sources])
        raise ValueError(
            f"'{field.name}' has type {listed(as_types(held))}, but {sources} calls for {listed(as_types(wanted))}"
        )
    return 0


cdef class Verifier:
    cdef Arena arena
    cdef uint32_t visited, isolation, depth
    cdef OpData* root
    cdef list hooked  # addresses of ops with a `verify` method, which runs once all else is known to be sound

    cdef int check_op(self, OpData* op) except -1:
        cdef OpInfo info = <OpInfo>op.info
        cdef uint32_t i
        cdef uint64_t signature = 0
        for i in range(op.operand_count):
            self.check_visible(op, i)
        if not info.traits & UNREGISTERED:
            signature = signature_of(op, info.symbol_name)
            if not has_passed(signature):
                self.check_signature(op, info)
                note_passed(signature)
            if info.parents is not None:
                self.check_parent(op, info)
            if info.traits & TERMINATOR and op.next != NULL:
                raise op_error(self.arena, op, "must be the last operation in the parent block")
        if op.successor_count:
            self.check_successors(op, info)
        if op.region_count:
            self.check_regions(op, info, signature)
        if info.verify is not None or info.refers_to is not None:
            self.hooked.append(<size_t>op)
        op.mark = self.visited
        return 0

    cdef int call_hooks(self, OpData* op, OpInfo info) except -1:
        cdef OpData* target
        cdef uint64_t signature
        if info.refers_to is not None and attributes_of(op)[info.refers_to.position] != NULL:
            target = find_symbol(self.arena, op, (<Interned>attributes_of(op)[info.refers_to.position]).params[0])
            signature = signature_of(op, info.refers_to)
            if target != NULL:
                signature = mix(signature, signature_of(target, (<OpInfo>target.info).symbol_name))
            if target == NULL or not has_passed(signature):
                op_handle(self.arena, op).verify_target(op_handle(self.arena, target))
                note_passed(signature)
        if info.verify is not None and not (info.is_plainly_valid is not None and self.is_plainly_valid(op, info)):
            info.verify(op_handle(self.arena, op))
        return 0

    cdef bint is_plainly_valid(self, OpData* op, OpInfo info) except -1:
        cdef uint64_t origins = with_origins(signature_of(op), op)
        if not has_passed(origins) and not has_passed(~origins):
            note_passed(origins if info.is_plainly_valid(op_handle(self.arena, op)) else ~origins)
        return has_passed(origins)

    cdef int check_signature(self, OpData* op, OpInfo info) except -1:
        try:
            check_declaration(op, info)
        except ValueError as problem:
            raise op_error(self.arena, op, str(problem)) from None
        if info.verify_signature is not None:
            info.verify_signature(op_handle(self.arena, op))
        return 0

    cdef int check_parent(self, OpData* op, OpInfo info) except -1:
        cdef OpData* parent = parent_op(op)
        if parent == NULL or (<OpInfo>parent.info).name not in info.parents:
            raise op_error(self.arena, op, f"expects parent op {' or '.join(map(repr, info.parents))}")
        return 0

    cdef int check_visible(self, OpData* op, uint32_t index) except -1:
        cdef ValueData* value = op.operands[index].value
        cdef BlockData* block = defining_block(value)
        cdef RegionData* region = block.parent if block != NULL else NULL
        if region != NULL and region.active != NULL:
            if region.isolation != self.isolation:
                raise op_error(self.arena, op, "using value defined outside the region")
            if region.active != block:
                if block_dominates(block, region.active):
                    return 0
            elif value.index < 0 or defining_op(value).mark == self.visited or block.tree_first == 0:
                return 0
            elif traits_of(region.parent) & (GRAPH_REGIONS | UNREGISTERED) and region.first == region.last:
                return 0
        elif region != NULL and self.encloses_root(region):
            return 0
        raise CompileError(
            f"operand #{index} does not dominate this use", resolve_location(self.arena, op.location)
        ).with_note(
            "operand defined here",
            resolve_location(self.arena, defining_op(value).location if value.index >= 0 else value.location),
        )

    cdef bint encloses_root(self, RegionData* region) noexcept:
        cdef OpData* op = self.root
        while op != NULL and op.parent != NULL and op.parent.parent != region:
            op = parent_op(op)
        return op != NULL and op.parent != NULL

    cdef int check_successors(self, OpData* op, OpInfo info) except -1:
        cdef Py_ssize_t i
        cdef Field field
        cdef Range span
        cdef BlockData* target
        if op.next != NULL:
            raise op_error(self.arena, op, "has successors, so it must terminate its block")
        for i in range(op.successor_count):
            target = successor(op, i)
            if op.parent == NULL or target.parent != op.parent.parent:
                raise op_error(self.arena, op, "refers to a block of another region")
            if target.previous == NULL:
                raise op_error(self.arena, op, "branches to the entry block, which may not have predecessors")
        for field in info.successors:
            if field.forwarded is not None:
                field_range(op, field, &span)
                target = successor(op, span.start)
                field_range(op, field.forwarded, &span)
                if not accepts(target, op.operands + span.start, span.count):
                    passed, wanted = listed(held_by(op, field.forwarded)), listed(argument_types(target))
                    raise op_error(self.arena, op, f"passes {passed} to a block that takes {wanted}")
        return 0

    cdef int check_regions(self, OpData* op, OpInfo info, uint64_t signature) except -1:
        cdef Py_ssize_t i
        cdef uint32_t outer = self.isolation
        cdef Field field
        cdef Range span
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise op_error(self.arena, op, f"is nested more than {MAX_NESTING} regions deep")
        if info.traits & ISOLATED:
            self.isolation = self.depth
        for i in range(op.region_count):
            self.check_region(op, regions_of(op)[i])
        self.isolation = outer
        self.depth -= 1
        signature = with_region_outlines(signature, op)
        if not has_passed(signature):
            for field in info.regions:
                field_range(op, field, &span)
                for i in range(span.start, span.start + span.count):
                    self.check_declared_region(op, field, regions_of(op)[i])
            note_passed(signature)
        if info.traits & SYMBOL_TABLE:
            self.check_symbols(op)
        return 0

    cdef int check_region(self, OpData* owner, RegionData* region) except -1:
        cdef BlockData* block = region.first
        cdef OpData* op
        cdef bint single = region.first == region.last
        if block == NULL:
            return 0
        number_dominator_tree(region)
        region.isolation = self.isolation
        try:
            while block != NULL:
                region.active = block
                op = block.first
                while op != NULL:
                    self.check_op(op)
                    op = op.next
                if not (single and traits_of(owner) & (NO_TERMINATOR | UNREGISTERED)):
                    if block.last == NULL:
                        raise op_error(self.arena, owner, "has an empty block: expected at least a terminator")
                    if not traits_of(block.last) & (TERMINATOR | UNREGISTERED):
                        raise op_error(self.arena, block.last, "ends a block, but is no terminator")
                block = block.next
        finally:
            region.active = NULL
        return 0

    cdef int check_declared_region(self, OpData* op, Field field, RegionData* region) except -1:
        cdef BlockData* block = region.first
        cdef tuple wanted = ()
        if block == NULL:
            if not field.may_be_empty:
                raise op_error(self.arena, op, f"region '{field.name}' must have a block")
            return 0
        if field.single_block and block.next != NULL:
            raise op_error(self.arena, op, f"region '{field.name}' must have just one block")
        if field.argument_types is not None:
            for source in field.argument_types:
                wanted += as_types(derive(op, source) if isinstance(source, Derivation) else source)
            if not takes(block, wanted):
                raise op_error(
                    self.arena, op,
                    f"region '{field.name}' takes {listed(argument_types(block))}, but must take {listed(wanted)}",
                )
        while field.terminator is not None and block != NULL:
            if block.last != NULL and (<OpInfo>block.last.info).name == field.terminator:
                if field.yielded_types is not None:
                    self.check_yield(op, field, block.last)
            elif field.single_block:
                raise op_error(self.arena, op, f"region '{field.name}' must end with '{field.terminator}'")
            block = block.next
        return 0

    cdef int check_yield(self, OpData* op, Field field, OpData* terminator) except -1:
        cdef Py_ssize_t i
        cdef tuple wanted = as_types(derive(op, field.yielded_types)) if field.yielded_types else ()
        cdef bint same = len(wanted) == terminator.operand_count
        for i in range(terminator.operand_count):
            same = same and terminator.operands[i].value.type == <PyObject*>wanted[i]
        if not same:
            given = listed(op_handle(self.arena, terminator).operand_types)
            raise op_error(
                self.arena, terminator, f"gives {given}, but its '{(<OpInfo>op.info).name}' needs {listed(wanted)}"
            )
        return 0

    cdef int check_symbols(self, OpData* op) except -1:
        cdef dict table = self.arena.symbol_table(op)
        cdef OpData* child = regions_of(op)[0].first.first if regions_of(op)[0].first != NULL else NULL
        cdef OpData* first
        while child != NULL:
            name = symbol_name(child) if traits_of(child) & SYMBOL else None
            if name is not None:
                first = <OpData*><size_t>table[name][0]
                if first != child:
                    raise CompileError(
                        f"redefinition of symbol named '{name}'", resolve_location(self.arena, child.location)
                    ).with_note("see existing symbol definition here", resolve_location(self.arena, first.location))
            child = child.next
        return 0


cdef bint takes(BlockData* block, tuple types) except -1:
    cdef Py_ssize_t i
    if len(types) != block.argument_count:
        return False
    for i in range(block.argument_count):
        if block.arguments[i].type != <PyObject*>types[i]:
            return False
    return True


cdef bint accepts(BlockData* block, Use* operands, size_t count) noexcept:
    cdef size_t i
    if count != block.argument_count:
        return False
    for i in range(count):
        if block.arguments[i].type != operands[i].value.type:
            return False
    return True


cdef list argument_types(BlockData* block):
    cdef Py_ssize_t i
    return [<object>block.arguments[i].type for i in range(block.argument_count)]


def verify(Operation root not None):
    cdef Verifier verifier = Verifier.__new__(Verifier)
    cdef Arena arena = root.arena
    cdef OpData* op
    verifier.root = <OpData*>node_of(root)
    if arena.verified == verifier.root:
        return
    verifier.arena = arena
    verifier.hooked = []
    arena.last_mark += 1
    verifier.visited = arena.last_mark
    arena.readers += 1
    try:
        verifier.check_op(verifier.root)
        for address in verifier.hooked:
            op = <OpData*><size_t>address
            verifier.call_hooks(op, <OpInfo>op.info)
        arena.verified = verifier.root
    finally:
        arena.readers -= 1
