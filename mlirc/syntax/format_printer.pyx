# cython: boundscheck=False, wraparound=False
"""Prints an op by interpreting its format."""

from cpython.ref cimport PyObject
from libc.string cimport strlen

from mlirc.ir.access cimport held_by
from mlirc.ir.handles cimport op_handle
from mlirc.ir.interned cimport Interned, mix
from mlirc.ir.schema cimport ONE, OPERAND, Field
from mlirc.ir.storage cimport BlockData, Range, attributes_of, field_range, regions_of, results_of, successor
from mlirc.syntax.memo cimport recall
from mlirc.syntax.steps cimport (
    ALL_OPERAND_TYPES, ALL_RESULT_TYPES, ANY_ORDER, ARGUMENT, ARROW_LIST, ATTRIBUTE_VALUE, BINDINGS, CUSTOM, DICTIONARY,
    ENTRIES, FUNCTION_TYPE, IMPLIED_UNIT, LITERAL, NEW_LINE, OPERANDS, OPTIONAL_GROUP, REGIONS, RESULT_LIST, SIGNATURE,
    SUCCESSORS, SYMBOL_NAME, TYPES,
)
from mlirc.syntax.writer cimport put, put_attribute, put_bytes

from mlirc.ir.spelling import keyword_or_quoted
from mlirc.ir.types import FunctionType


cdef inline bint is_stated(OpData* op, Field field) noexcept:
    cdef PyObject* attribute = attributes_of(op)[field.position]
    return attribute != NULL and attribute != <PyObject*>field.default


cdef int span_of(OpData* op, Step step, Range* span) except -1:
    if step.field is not None:
        return field_range(op, step.field, span)
    span.start = 0
    span.count = op.operand_count if step.code == ALL_OPERAND_TYPES else op.result_count
    return 0


cdef bint is_present(OpData* op, Step anchor) except -1:
    cdef Range span
    cdef Step parameter
    if anchor.code == DICTIONARY:
        return op.discardable != NULL
    if anchor.code == ATTRIBUTE_VALUE or anchor.code == IMPLIED_UNIT:
        return is_stated(op, anchor.field)
    if anchor.code == CUSTOM or anchor.code == FUNCTION_TYPE:
        for parameter in anchor.steps:
            if not parameter.flag and is_present(op, parameter):
                return True
        return False
    span_of(op, anchor, &span)
    if span.count and anchor.code == REGIONS:
        return regions_of(op)[span.start].first != NULL
    if anchor.code == TYPES and anchor.field.arity == ONE:
        return held_by(op, anchor.field) is not anchor.field.default_type
    return span.count != 0


cdef class FormatPrinter(Writer):
    cdef int put_region(self, RegionData* region, bint arguments, bint terminator, bint empty_block) except -1:
        raise NotImplementedError

    cdef int run(self, OpData* op, Format format, list steps, size_t* next_argument) except -1:
        cdef Step step
        cdef Range span
        cdef Py_ssize_t i, index
        for index in range(len(steps)):
            step = <Step>steps[index]
            put_bytes(self, step.space)
            if step.code == LITERAL:
                put_bytes(self, step.literal)
            elif step.code == OPERANDS:
                field_range(op, step.field, &span)
                self.put_operands(op.operands + span.start, span.count)
            elif step.code in (TYPES, ALL_OPERAND_TYPES, ALL_RESULT_TYPES):
                self.put_types(op, step, False)
            elif step.code == OPTIONAL_GROUP:
                self.run(op, format, step.steps if is_present(op, step.anchor) else step.otherwise, next_argument)
            elif step.code == DICTIONARY:
                self.put_unlisted(op, format, step.flag)
            elif step.code == ATTRIBUTE_VALUE:
                self.put_field_attribute(op, step)
            elif step.code == ARROW_LIST:
                self.put_types(op, step, True)
            elif step.code == RESULT_LIST or step.code == FUNCTION_TYPE:
                put(self, "(", 1)
                self.put_types(op, step if step.code == RESULT_LIST else step.steps[0], False)
                put(self, ")", 1)
                if step.code == FUNCTION_TYPE:
                    put(self, " -> ", 4)
                    self.put_types(op, step.steps[1], True)
            elif step.code == REGIONS:
                self.put_regions(op, step)
            elif step.code == SUCCESSORS:
                field_range(op, step.field, &span)
                for i in range(span.count):
                    put(self, ", ", 2 if i else 0)
                    self.put_label(successor(op, span.start + i))
            elif step.code == ARGUMENT or step.code == BINDINGS:
                self.put_bindings(op, step, next_argument)
            elif step.code == ANY_ORDER:
                self.run(op, format, step.steps, next_argument)
            elif step.code == SYMBOL_NAME:
                put(self, "@", 1)
                self.put_text(keyword_or_quoted(held_by(op, step.field).value))
            elif step.code == SIGNATURE:
                handle = op_handle(self.arena, op)
                signature, inputs, results = [getattr(handle, each.field.name) for each in step.steps]
                self.signature(signature, getattr(handle, step.field.name), inputs, results)
            elif step.code == NEW_LINE:
                self.newline()
            elif step.code in (CUSTOM, ENTRIES):
                self.put_remembered(op, step) if step.flag and self.blanks is None else self.call_directive(op, step)
        return 0

    cdef int call_directive(self, OpData* op, Step step) except -1:
        cdef Step parameter
        handle = op_handle(self.arena, op)
        step.detail.print(self, *[
            held_by(op, parameter.field) if parameter.code == TYPES else getattr(handle, parameter.field.name)
            for parameter in step.steps
        ])
        return 0

    cdef int put_remembered(self, OpData* op, Step step) except -1:
        cdef Step parameter
        cdef Range span
        cdef size_t start = self.size
        cdef uint64_t key = mix(0, <size_t><void*>step)
        cdef list positions = []
        for parameter in step.steps:
            if parameter.code == OPERANDS:
                field_range(op, parameter.field, &span)
                key = mix(key, span.start << 32 | span.count)
            else:
                key = mix(key, <size_t>attributes_of(op)[parameter.field.position])
        template = recall(self.templates, key)
        if template is not None:
            return self.put_template(op, template)
        for parameter in step.steps:
            if parameter.code == OPERANDS:
                field_range(op, parameter.field, &span)
                positions += range(span.start, span.start + span.count)
        self.start_template(op, positions)
        self.call_directive(op, step)
        return self.finish_template(op, key, start)

    cdef int start_template(self, OpData* op, object positions) except -1:
        """From now on these operands print as a NUL and a byte that is their position plus 1."""
        cdef Py_ssize_t i
        self.blanks = {<size_t>op.operands[i].value: i + 1 for i in positions}
        if len(self.blanks) < len(positions) or op.operand_count > 254:  # or no telling which use of a value is which
            self.blanks = None
        return 0

    cdef int finish_template(self, OpData* op, uint64_t key, size_t start) except -1:
        """Remembers what was printed since `start`, and fills in its blanks."""
        if self.blanks is None:
            return 0
        cdef bytes template = self.buffer[start:self.size]
        if b"\n" not in template:  # the indentation would differ
            self.templates.store(key, template)
        self.blanks = None
        self.size = start
        return self.put_template(op, template)

    cdef int put_template(self, OpData* op, bytes template) except -1:
        cdef const char* text = template
        cdef const char* end = text + len(template)
        cdef size_t length
        while True:
            length = strlen(text)
            put(self, text, length)
            text += length + 2
            if text > end:
                return 0
            if not 0 < <unsigned char>(text - 1)[0] <= op.operand_count:
                raise ValueError("an op printed a NUL")
            self.put_value(op.operands[<unsigned char>(text - 1)[0] - 1].value)

    cdef int put_types(self, OpData* op, Step step, bint as_results) except -1:
        cdef Range span
        cdef Py_ssize_t i
        cdef PyObject* type
        span_of(op, step, &span)
        cdef bint of_operands = step.code == ALL_OPERAND_TYPES if step.field is None else step.field.kind == OPERAND
        cdef bint enclosed = as_results and (
            span.count != 1 or (not of_operands and isinstance(<object>results_of(op)[span.start].type, FunctionType))
        )
        put(self, "(", enclosed)
        for i in range(span.start, span.start + span.count):
            if i > span.start:
                put(self, ", ", 2)
            type = op.operands[i].value.type if of_operands else results_of(op)[i].type
            put_attribute(self, <Interned>type)
        return put(self, ")", enclosed)

    cdef int put_field_attribute(self, OpData* op, Step step) except -1:
        attribute = held_by(op, step.field)
        if attribute is None:
            return 0
        kind = step.field.attribute_kind
        if step.keywords is None and not kind.has_own_syntax:
            return put_attribute(self, attribute)
        cdef dict texts = self.spelled.get(kind)
        if texts is None:
            texts = self.spelled[kind] = {value: word.encode() for word, value in (step.keywords or {}).items()}
        text = texts.get(attribute)
        if text is None:
            text = texts[attribute] = kind.spell(attribute, self.aliases.show).encode("utf-8", "surrogateescape")
        return put_bytes(self, text)

    cdef int put_unlisted(self, OpData* op, Format format, bint keyword) except -1:
        cdef dict entries = None if op.discardable == NULL else dict((<object>op.discardable).entries)
        cdef Field field
        for field in format.unlisted:
            if is_stated(op, field):
                entries = {} if entries is None else entries
                entries[field.attribute_name] = <object>attributes_of(op)[field.position]
        if entries is not None:
            self.dictionary(entries, keyword)
        return 0

    cdef int put_regions(self, OpData* op, Step step) except -1:
        cdef Range span
        cdef Py_ssize_t i
        cdef BlockData* block
        cdef bint implied
        field_range(op, step.field, &span)
        for i in range(span.count):
            put(self, ", ", 2 if i else 0)
            block = regions_of(op)[span.start + i].first
            implied = step.field.implicit_terminator and block != NULL and block.last != NULL and (
                block.last.operand_count == 0 and block.last.discardable == NULL
            )
            self.put_region(regions_of(op)[span.start + i], not step.flag, not implied, False)
        return 0

    cdef int put_bindings(self, OpData* op, Step step, size_t* next_argument) except -1:
        cdef Range span
        cdef Py_ssize_t i
        field_range(op, <Field>step.detail, &span)
        cdef BlockData* block = regions_of(op)[span.start].first
        field_range(op, step.field, &span)
        if block == NULL or next_argument[0] + span.count > block.argument_count:
            raise ValueError("lacks the arguments of its region")
        for i in range(span.count):
            put(self, ", ", 2 if i else 0)
            self.put_value(block.arguments[next_argument[0]])
            next_argument[0] += 1
            if step.code == BINDINGS:
                put(self, " = ", 3)
                self.put_value(op.operands[span.start + i].value)
        return 0
