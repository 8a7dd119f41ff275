"""Compiles an op's format (see formats.lark) into steps, on the op's first use."""

from __future__ import annotations

import marshal
import os
from collections.abc import Callable
from functools import cache
from typing import Any

from mlirc.ir.diagnostics import suggestion
from mlirc.ir.fields import ATTRIBUTE, ONE, OPERAND, REGION, SUCCESSOR
from mlirc.ir.kinds import SymbolName, Unit
from mlirc.ir.schema import Field, OpInfo
from mlirc.syntax.steps import Format, Step

PARSED_PATH = os.path.join(os.path.dirname(__file__), "formats.marshal")


class Code:
    (LITERAL, WHITE_SPACE, NEW_LINE, OPERANDS, ATTRIBUTE_VALUE, IMPLIED_UNIT, TYPES, RESULT_LIST, FUNCTION_TYPE) = (
        range(9)
    )
    (REGIONS, SUCCESSORS, DICTIONARY, ARGUMENT, BINDINGS, OPTIONAL_GROUP, ANY_ORDER, CUSTOM) = range(9, 17)
    (ALL_OPERAND_TYPES, ALL_RESULT_TYPES, ARROW_LIST, ENTRIES, SIGNATURE, SYMBOL_NAME) = range(17, 23)


_FIELD_CODES = {
    OPERAND: Code.OPERANDS,
    ATTRIBUTE: Code.ATTRIBUTE_VALUE,
    REGION: Code.REGIONS,
    SUCCESSOR: Code.SUCCESSORS,
}


class Directive:
    """What `custom<name>(...)` calls.

    `print(p, *values)` gets each parameter as the op's accessors give it, and `type($x)` as a type or tuple.
    `parse(p, *references)` gets the `ref` parameters and returns the others, a tuple if there are several:
    names for operands, Python values for attributes, types, regions and blocks, with lists for variadic
    fields and None for absent ones. At the start of an optional group it returns None to skip the group.

    A `remembered` directive has only operands and attributes for parameters, and looks at nothing of an operand but
    which one it is. It then runs once for each distinct text, names aside, and the core repeats what it did.
    """

    known: dict[str, Directive] = {}

    def __init__(
        self, name: str, parse: Callable[..., Any], print: Callable[..., None], remembered: bool = False
    ) -> None:
        self.parse = parse
        self.print = print
        self.remembered = remembered
        self.known[name] = self


@cache
def _parsed_at_build() -> dict[str, bytes]:
    if not os.path.exists(PARSED_PATH):
        return {}
    with open(PARSED_PATH, "rb") as file:
        return marshal.loads(file.read())


def _parsed(text: str) -> Any:
    if text in _parsed_at_build():
        return marshal.loads(_parsed_at_build()[text])
    from mlirc.syntax.grammars import parse_with

    return parse_with("formats.lark", text)


def format_of(info: OpInfo) -> Format | bool:
    """The op's format; True if its syntax is Python methods, False if it has only the generic form."""
    if info.format is None:
        text = info.cls.syntax
        try:
            info.format = hasattr(info.cls, "print") if text is None else _Compiler(info).compile(_parsed(text))
        except ValueError as problem:
            raise TypeError(f"in the syntax of '{info.name}': {problem}") from None
    return info.format


class _Compiler:
    """Spacing follows MLIR's rules, which depend on the element before in the format, printed or not."""

    def __init__(self, info: OpInfo) -> None:
        self.info = info
        self.wants_space = True
        self.after_punctuation = False
        self.listed: set[Field | None] = {info.segments}
        self.typed: set[Field | None] = set()
        self.bound_regions: dict[Field, int] = {}  # the code of the step that names the arguments
        self.calls_python = self.has_dictionary = False
        self.last_anchor: Step | None = None

    def compile(self, tree: Any) -> Format:
        steps, fields = self.sequence(tree), self.info.fields
        equals: list[list[Field]] = [[] for _ in fields]
        for field in fields:
            if field.derivation and not field.derivation.function:
                equals[field.derivation.sources[0].index].append(field)
        if not self.calls_python and not self.info.cls.__module__.startswith("mlirc."):
            self.check_complete(equals)
        unlisted = tuple(field for field in self.info.attributes if field not in self.listed)
        format = Format(steps, tuple(map(tuple, equals)), unlisted)
        format.calls_python = self.calls_python
        return format

    def check_complete(self, equals: list[list[Field]]) -> None:
        info = self.info
        for field in (*info.operands, *info.regions, *info.successors):
            if field not in self.listed and not self.bound_regions:
                raise ValueError(f"${field.name} is missing")
        for field in (*info.operands, *info.results):
            if not (field.fixed_type or field.derivation or not self.typed.isdisjoint([field, *equals[field.index]])):
                raise ValueError(f"nothing gives the type of '{field.name}'; write type(${field.name}), or `like=`")
        if not self.has_dictionary:
            raise ValueError("attr-dict is missing")

    def sequence(self, tree: Any) -> list[Step]:
        return [self.element(child) for child in tree[1:]]

    def element(self, tree: Any) -> Step:
        rule, *children = tree
        if rule in ("anchor", "literal", "dictionary", "group", "any_order"):
            return getattr(self, rule)(*children)
        step = self.value(tree)
        if step.field and step.field.attribute_kind is SymbolName and step.field.arity == ONE:
            step = Step(Code.SYMBOL_NAME, step.field)  # each is different, so remembering would not help
        step.space = b" " if self.wants_space or not self.after_punctuation else b""
        self.wants_space, self.after_punctuation = True, False
        return step

    def named(self, tree: Any) -> Field:
        if tree[1] not in self.info.by_name:
            raise ValueError(f"there is no field '{tree[1]}'{suggestion(tree[1], list(self.info.by_name))}")
        return self.info.by_name[tree[1]]

    def value(self, tree: Any) -> Step:
        rule, *children = tree
        if rule == "field":
            field = self.named(tree)
            if field.kind not in _FIELD_CODES:
                raise ValueError(f"a result can stand only in type(${field.name})")
            self.listed.add(field)
            step = Step(_FIELD_CODES[field.kind], field)
            step.flag, step.detail = field in self.bound_regions, self.bound_regions.get(field)
        elif rule in ("types", "result_list", "arrow_list"):
            step = Step(getattr(Code, rule.upper()), self.named(children[0]))
            self.typed.add(step.field)
        elif rule in ("operand_types", "all_operands", "result_types", "all_results"):
            step = Step(Code.ALL_OPERAND_TYPES if "operand" in rule else Code.ALL_RESULT_TYPES)
            self.typed.update(self.info.operands if "operand" in rule else self.info.results)
        elif rule == "function_type":
            step = Step(Code.FUNCTION_TYPE)
            step.steps = [self.value(("types", child) if child[0] == "field" else child) for child in children]
        elif rule in ("argument", "bindings"):
            step = Step(Code.ARGUMENT if rule == "argument" else Code.BINDINGS, self.named(children[-1]))
            step.detail = self.named(children[0])
            self.bound_regions[step.detail] = step.code
        elif rule == "signature":
            step = Step(Code.SIGNATURE, self.named(children[-1]))
            step.steps = [self.value(child) for child in children[:-1]]
            self.bound_regions[self.named(children[-1])] = step.code
        elif rule == "reference":
            step = self.value(children[0])
            step.flag = True
        else:
            step = Step(getattr(Code, rule.upper()))
            if children[0] not in Directive.known:
                raise ValueError(f"no Directive '{children[0]}' has been declared")
            step.detail = Directive.known[children[0]]
            step.steps = [self.value(child) for child in children[1:]]
            plain = (each.code in (Code.OPERANDS, Code.ATTRIBUTE_VALUE) and not each.flag for each in step.steps)
            step.flag = step.detail.remembered and all(plain)
            self.calls_python = True
        return step

    def anchor(self, tree: Any) -> Step:
        self.last_anchor = self.element(tree)
        return self.last_anchor

    def literal(self, token: str) -> Step:
        text = token[1:-1]
        if text in ("", " ", "\\n"):
            step = Step(Code.NEW_LINE if text == "\\n" else Code.WHITE_SPACE)
            step.space = b" " * (text == " ")
            self.wants_space, self.after_punctuation = False, text != " "
            return step
        step = Step(Code.LITERAL)
        step.literal = text.encode()
        hugs = text in (">)}]," if self.after_punctuation else "<>(){}[],") and len(text) == 1
        step.space = b" " if self.wants_space and not hugs else b""
        self.wants_space = text not in ("<", "(", "{", "[")
        self.after_punctuation = not (text[0].isalpha() or text[0] == "_")
        return step

    def dictionary(self, token: str) -> Step:
        step, self.has_dictionary = Step(Code.DICTIONARY), True
        step.flag = token != "attr-dict"
        self.after_punctuation = False
        return step

    def group(self, then: Any, otherwise: Any = ("sequence",)) -> Step:
        outer_anchor, self.last_anchor = self.last_anchor, None
        step = Step(Code.OPTIONAL_GROUP)
        step.steps = self._implying_units(then)
        if self.last_anchor is None:
            raise ValueError("an optional group needs an anchor, marked with ^")
        step.anchor = self.last_anchor
        step.otherwise = self.sequence(otherwise)
        self.last_anchor = outer_anchor
        return step

    def any_order(self, *clauses: Any) -> Step:
        """Each clause is an optional group, which is there if any of its fields is."""
        step = Step(Code.ANY_ORDER)
        step.steps = []
        for clause in clauses:
            self.wants_space, self.after_punctuation = True, False
            group = Step(Code.OPTIONAL_GROUP)
            group.steps, group.otherwise = self._implying_units(clause), []
            group.anchor = next(each for each in group.steps if each.code > Code.NEW_LINE)
            step.steps.append(group)
        return step

    def _implying_units(self, sequence: Any) -> list[Step]:
        """In a group, a unit attribute has no text of its own: the group's presence is its value."""
        steps: list[Step] = []
        for child in sequence[1:]:
            inner = child[1] if child[0] == "anchor" else child
            if steps and inner[0] == "field" and self.named(inner).attribute_kind is Unit:
                self.listed.add(self.named(inner))
                steps.append(Step(Code.IMPLIED_UNIT, self.named(inner)))
                self.last_anchor = steps[-1] if child[0] == "anchor" else self.last_anchor
            else:
                steps.append(self.element(child))
        return steps
