"""Gives values and blocks the names that upstream's printer gives them."""

from cpython.ref cimport PyObject

from mlirc.ir.handles cimport op_handle, region_handle
from mlirc.ir.schema cimport ISOLATED, OpInfo
from mlirc.ir.storage cimport BlockData, attributes_of, defining_op, parent_op, regions_of, results_of, traits_of


cdef bytes sanitized(str name):
    cdef bytearray kept = bytearray(b"_" if name[0].isdigit() else b"")
    for character in name:
        if character.isascii() and (character.isalnum() or character in "$._-"):
            kept.append(ord(character))
        else:
            kept += b"_" if character == " " else character.encode("utf-8", "surrogateescape").hex().upper().encode()
    return bytes(kept)


cdef class Namer:
    cdef int name_all(self, OpData* root, bint defers) except -1:
        """With `defers`, what is inside the isolated ops of `root` is left to `name_inside`, for when it is needed."""
        self.names = []
        self.in_use = {}
        self.remembered = {}
        self.deferring = root if defers and not self.generic and root.region_count == 1 else NULL
        self.name_results(root)
        return self.name_inside(root)

    cdef int name_inside(self, OpData* op) except -1:
        cdef uint32_t i
        for i in range(op.region_count, 0, -1):
            self.name_region(regions_of(op)[i - 1])
        return 0

    cdef bint is_deferred(self, OpData* op) noexcept:
        return traits_of(op) & ISOLATED and self.deferring != NULL and parent_op(op) == self.deferring

    cdef int name_region(self, RegionData* region) except -1:
        """Nested regions are named after this one, last first. Siblings reuse names, except in the generic form."""
        cdef uint32_t value = self.next_value, argument = self.next_argument, conflict = self.next_conflict
        cdef Py_ssize_t first_name = len(self.names), number = 0
        cdef BlockData* block = region.first
        cdef OpData* op
        cdef uint32_t i
        if block == NULL:
            return 0
        hook = None if self.generic else (<OpInfo>region.parent.info).argument_names
        cdef tuple hints = ()
        if hook is not None:
            names = tuple(hook(op_handle(self.arena, region.parent), region_handle(self.arena, region)))
            hints = self.remembered.get(names) or self.remembered.setdefault(names, encoded(names))
        while block != NULL:
            block.label.scratch = number
            for i in range(block.argument_count):
                if number:
                    block.arguments[i].scratch = self.next_value << 2 | NUMBERED
                    self.next_value += 1
                elif i < len(hints) and hints[i]:
                    block.arguments[i].scratch = self.unique(hints[i])
                else:
                    block.arguments[i].scratch = self.next_argument << 2 | ARGUMENT_NUMBER
                    self.next_argument += 1
            op = block.first
            while op != NULL:
                if op.result_count:
                    self.name_results(op)
                op = op.next
            block = block.next
            number += 1
        cdef Py_ssize_t last_name = len(self.names)
        block = region.last
        while block != NULL:
            op = block.last
            while op != NULL:
                if op.region_count and not self.is_deferred(op):
                    self.name_inside(op)
                op = op.previous
            block = block.previous
        if not self.generic and region.parent != self.deferring:
            self.next_value, self.next_argument, self.next_conflict = value, argument, conflict
            for number in range(first_name, last_name):
                del self.in_use[self.names[number]]
        return 0

    cdef int name_results(self, OpData* op) except -1:
        cdef OpInfo info = <OpInfo>op.info
        cdef tuple hints = () if self.generic or info.result_names is None else hints_for(self, op, info)
        cdef ValueData* results = results_of(op)
        cdef uint32_t i, head = 0
        cdef size_t name = 0
        for i in range(op.result_count):
            if i < len(hints) and hints[i] is not None:
                head, name = i, self.unique(hints[i])
            elif i == 0:
                name = self.next_value << 2 | NUMBERED
                self.next_value += 1
            results[i].scratch = name
            if i != head:
                results[head].scratch = name | <size_t>1 << 32
                results[i].scratch = name | <size_t>(i - head + 1) << 32
        return 0

    cdef size_t unique(self, bytes name) except 0:
        cdef bytes candidate = name
        while candidate in self.in_use:
            candidate = b"%b_%d" % (name, self.next_conflict)
            self.next_conflict += 1
        self.in_use[candidate] = None
        self.names.append(candidate)
        return (len(self.names) - 1) << 2 | NAMED


cdef bint has_operand_from(OpData* op, str name) except -1:
    cdef uint32_t i
    for i in range(op.operand_count):
        if defining_op(op.operands[i].value) != NULL and (<OpInfo>defining_op(op.operands[i].value).info).name == name:
            return True
    return False


cdef tuple hints_for(Namer namer, OpData* op, OpInfo info):
    cdef PyObject* attribute
    if info.named_near is not None and not has_operand_from(op, info.named_near):
        return ()
    key = hook = info.result_names
    if callable(hook):
        attribute = NULL if info.named_after is None else attributes_of(op)[info.named_after.position]
        if attribute == NULL:
            return encoded(hook(op_handle(namer.arena, op)))
        key = (info, <object>attribute)
    hints = namer.remembered.get(key)
    if hints is None:
        hints = namer.remembered[key] = encoded(hook(op_handle(namer.arena, op)) if callable(hook) else hook)
    return hints


cdef tuple encoded(object names):
    return tuple([sanitized(name) if name else None for name in ((names,) if isinstance(names, str) else names or ())])
