"""Matches the terms of a rule against an op, and builds its replacement."""

from cpython.ref cimport PyObject
from libc.math cimport signbit
from libc.string cimport memset

from mlirc.ir.access cimport encode, held_by
from mlirc.ir.builder cimport insert, make_op, point_before
from mlirc.ir.handles cimport op_in, replace_op, value_handle
from mlirc.ir.schema cimport ONE, Field, OpInfo
from mlirc.ir.storage cimport ValueData, attributes_of, defining_op, results_of, holds_constant

from mlirc.ir.terms import ConstantVariable, Formula, Term, Variable

cdef enum:
    ANY_VALUE
    ANY_CONSTANT
    NUMBER
    OPERATION
    FIXED_ATTRIBUTE
    ANY_ATTRIBUTE
    FORMULA

cdef PyObject* mismatch = NULL  # the innermost node that did not match
cdef dict numbers = {}  # the `number` of the constants seen lately


cdef class Node:
    pass


cdef Node compile_term(object term, list variables, list is_attribute, bint binds, Field field=None):
    cdef Node node = Node.__new__(Node)
    cdef OpInfo info
    node.term = term
    if isinstance(term, Variable):
        if term not in variables:
            if not binds or len(variables) == MAX_VARIABLES:
                raise TypeError(f"'{term.name}' is not in the rule's pattern, or the pattern has too many variables")
            variables.append(term)
            is_attribute.append(field)
        node.slot = variables.index(term)
        node.kind = ANY_ATTRIBUTE if field else ANY_CONSTANT if isinstance(term, ConstantVariable) else ANY_VALUE
    elif isinstance(term, Formula):
        node.kind, node.payload = FORMULA, {each: (slot, is_attribute[slot]) for slot, each in enumerate(variables)}
    elif field is not None:
        node.kind, node.payload = FIXED_ATTRIBUTE, encode(field, term)
    elif isinstance(term, Term):
        info = term.cls.info
        node.kind, node.payload = OPERATION, info
        node.operands = tuple([compile_term(each, variables, is_attribute, binds) for each in term.operands])
        node.attributes = tuple([
            (info.by_name[name], compile_term(each, variables, is_attribute, binds, info.by_name[name]))
            for name, each in term.attributes.items()
        ])
    elif isinstance(term, (int, float)):
        node.kind, node.payload = NUMBER, term
    else:
        raise TypeError(f"{term!r} cannot stand in a rule")
    return node


cdef bint equals_number(object attribute, object wanted) except -1:
    number = numbers.get(attribute, numbers)
    if number is numbers:
        if len(numbers) > 4096:
            numbers.clear()
        number = attribute.number
        if number is not None:
            numbers[attribute] = number
    if type(wanted) is float:
        return type(number) is float and number == wanted and bool(signbit(number)) == bool(signbit(wanted))
    return type(number) is int and number == wanted


cdef inline bint bind(void** bound, int slot, void* found) noexcept:
    if bound[slot] == NULL:
        bound[slot] = found
    return bound[slot] == found


cdef bint matches_value(Node node, ValueData* value, void** bound) except -1:
    cdef OpData* op = defining_op(value)
    if node.kind == ANY_VALUE:
        return bind(bound, node.slot, value)
    if op == NULL:
        return False
    if node.kind == OPERATION:
        return op.info == <PyObject*>node.payload and op.result_count == 1 and matches_op(node, op, bound)
    if not holds_constant(op):
        return False
    if node.kind == ANY_CONSTANT:
        return bind(bound, node.slot, value)
    return equals_number(<object>attributes_of(op)[0], node.payload)


cdef inline bint refuse(Node node) noexcept:
    global mismatch
    if mismatch == NULL:
        mismatch = <PyObject*>node
    return False


cdef bint matches_op(Node node, OpData* op, void** bound) except -1:
    cdef Py_ssize_t i
    cdef Node child
    if len(node.operands) != op.operand_count:
        return refuse(node)
    for i in range(op.operand_count):
        if not matches_value(<Node>node.operands[i], op.operands[i].value, bound):
            return refuse(<Node>node.operands[i])
    for field, child in node.attributes:
        attribute = held_by(op, field)
        if child.kind == FIXED_ATTRIBUTE and attribute is not child.payload:
            return refuse(child)
        if child.kind == ANY_ATTRIBUTE and not bind(bound, child.slot, <void*>attribute):
            return refuse(child)
    return True


cdef object evaluate(object term, dict places, void** bound):
    if isinstance(term, Formula):
        return term.function(*[evaluate(each, places, bound) for each in term.operands])
    if not isinstance(term, Variable):
        return term
    slot, field = places[term]
    return field.attribute_kind.decode(<object>bound[<int>slot])


cdef object build(Node node, Builder builder, void** bound, object type):
    """`type` is that of the root's result: the type of the outermost op, and of any that cannot derive its own."""
    cdef Node child
    if node.kind == ANY_VALUE or node.kind == ANY_CONSTANT:
        return value_handle(builder.arena, <ValueData*>bound[node.slot])
    if node.kind == FORMULA:
        return evaluate(node.term, node.payload, bound)
    if node.kind != OPERATION:
        return <object>bound[node.slot] if node.kind == ANY_ATTRIBUTE else node.payload
    cdef OpInfo info = <OpInfo>node.payload
    cdef dict named = {field.name: build(child, builder, bound, type) for field, child in node.attributes}
    cdef Field result = info.results[0]
    if result.arity != ONE or (result.derivation is None and result.fixed_type is None):
        named["type"] = type
    operands = tuple([build(child, builder, bound, type) for child in node.operands])
    cdef OpData* op = make_op(builder, info, operands, named)
    insert(builder.arena, op)
    return value_handle(builder.arena, results_of(op))


cdef class Pattern:
    def __init__(self, match, replacement, guard, str origin):
        cdef list variables = []
        self.is_attribute = []
        self.origin = origin
        if match is not None:
            self.match = compile_term(match, variables, self.is_attribute, True)
        if callable(replacement):
            self.function = replacement
        else:
            self.build = compile_term(replacement, variables, self.is_attribute, False)
        self.guard = guard
        if guard is not None:
            names = [variable.name for variable in variables]
            parameters = guard.__code__.co_varnames[:guard.__code__.co_argcount]
            self.guard_slots = tuple([-1 if name == "op" else names.index(name) for name in parameters])

    cdef bint matches(self, OpData* op, void** bound) except -1:
        global mismatch
        if self.match is None:
            return True
        mismatch = NULL
        memset(bound, 0, len(self.is_attribute) * sizeof(void*))
        return matches_op(self.match, op, bound)

    cdef object mismatched_term(self):
        """Just after `matches` has failed."""
        return (<Node>mismatch).term

    cdef bint apply(self, Builder builder, Operation handle, void** bound) except -1:
        """After `matches`. False if the guard or the function declines."""
        cdef int slot
        arena = builder.arena
        cdef OpData* op = op_in(arena, handle)
        if self.guard is not None:
            arguments = []
            for slot in self.guard_slots:
                if slot < 0:
                    arguments.append(handle)
                elif self.is_attribute[slot] is None:
                    arguments.append(value_handle(arena, <ValueData*>bound[slot]))
                else:
                    arguments.append(self.is_attribute[slot].attribute_kind.decode(<object>bound[slot]))
            arena.readers += 1
            try:
                if not self.guard(*arguments):
                    self.refusal = "its guard does not hold"
                    return False
            finally:
                arena.readers -= 1
        point_before(arena, op)
        if self.function is not None:
            replacement = self.function(handle, builder)
            if replacement is None or replacement is True or replacement is False:
                self.refusal = "its function declined"
                return replacement is True
        else:
            type = <object>results_of(op).type
            self.refusal = "its replacement cannot have the type of the result"
            replacement = build(self.build, builder, bound, type)
            if self.build.kind == NUMBER:
                if not getattr(type, "is_static", True):
                    return False
                replacement = builder.constant(replacement, type, (<OpInfo>op.info).dialect)
            elif replacement.type is not type:
                return False
        replace_op(arena, op_in(arena, handle), replacement)
        return True
