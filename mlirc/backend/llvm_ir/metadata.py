"""The hints that instructions carry: about aliasing, branches and loops."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from mlirc.ir import Attribute, Op
from mlirc.ir.spelling import quoted

_LISTS = {"access_groups": "llvm.access.group", "alias_scopes": "alias.scope", "noalias_scopes": "noalias"}

# By the path to a parameter of a loop annotation: its name after `llvm.loop.`, and what it holds. A `flag` is there
# if it is true, and `not` is a boolean's opposite.
_LOOP_HINTS = {
    "disableNonforced": ("disable_nonforced", "flag"),
    "mustProgress": ("mustprogress", "flag"),
    "isVectorized": ("isvectorized", "i32"),
    "vectorize disable": ("vectorize.enable", "not"),
    "vectorize predicateEnable": ("vectorize.predicate.enable", "i1"),
    "vectorize scalableEnable": ("vectorize.scalable.enable", "i1"),
    "vectorize width": ("vectorize.width", "i32"),
    "interleave count": ("interleave.count", "i32"),
    "unroll disable": ("unroll.disable", "flag"),
    "unroll count": ("unroll.count", "i32"),
    "unroll runtimeDisable": ("unroll.runtime.disable", "flag"),
    "unroll full": ("unroll.full", "flag"),
    "unrollAndJam disable": ("unroll_and_jam.disable", "flag"),
    "unrollAndJam count": ("unroll_and_jam.count", "i32"),
    "licm versioningDisable": ("licm_versioning.disable", "flag"),
    "distribute disable": ("distribute.enable", "not"),
    "pipeline disable": ("pipeline.disable", "i1"),
    "pipeline initiationinterval": ("pipeline.initiationinterval", "i32"),
    "peeled count": ("peeled.count", "i32"),
    "unswitch partialDisable": ("unswitch.partial.disable", "flag"),
}


def string(text: str) -> str:
    return "!" + quoted(text)


def node(items: Iterable[str]) -> str:
    return f"!{{{', '.join(items)}}}"


def _loop_hints(annotation: Attribute) -> Iterator[str]:
    for path, (name, holds) in _LOOP_HINTS.items():
        value: Any = annotation
        for key in path.split():
            value = value and value[key]
        if value is None or (holds == "flag" and not value.value):
            continue
        operands = {"flag": [], "not": [f"i1 {1 - value.value}"]}.get(holds, [f"{holds} {value.value}"])
        yield node([string(f"llvm.loop.{name}"), *operands])


class Metadata:
    def __init__(self) -> None:
        self.named: dict[str, list[str]] = {}
        self._references: dict[Attribute | str, str] = {}
        self._definitions: list[str] = []

    def reference(self, described: Any) -> str:
        """`!n` for an attribute, or for the text of a node."""
        if described not in self._references:
            own = self._references[described] = f"!{len(self._references)}"
            text = described if isinstance(described, str) else self._describe(described, own)
            self._definitions.append(f"{own} = {text}")
        return self._references[described]

    def _describe(self, attribute: Any, own: str) -> str:
        kind = attribute.full_name.removeprefix("#llvm.")
        if kind == "access_group":
            return "distinct !{}"
        if kind == "loop_annotation":
            groups = [self.reference(each) for each in attribute["parallelAccesses"] or ()]
            parallel = [node([string("llvm.loop.parallel_accesses"), *groups])] if groups else []
            return "distinct " + node([own, *_loop_hints(attribute), *parallel])
        if kind == "tbaa_tag":
            types = [self.reference(attribute[key]) for key in ("base_type", "access_type")]
            return node([*types, f"i64 {attribute['offset']}", *["i64 1"] * bool(attribute["constant"])])
        if kind == "tbaa_type_desc":
            members = [f"{self.reference(type)}, i64 {offset}" for type, offset in attribute["members"]]
            return node([string(attribute["id"]), *members])
        if kind == "tbaa_root" and attribute["id"] is not None:
            return node([string(attribute["id"])])
        return "distinct " + node([own, self.reference(attribute["domain"])] if kind == "alias_scope" else [own])

    def listed(self, attributes: Iterable[Attribute]) -> str:
        return node([self.reference(each) for each in attributes])

    def of_access(self, op: Op) -> str:
        """What follows an instruction that touches memory."""
        if not (op.access_groups or op.alias_scopes or op.noalias_scopes or op.tbaa):
            return ""
        text = "".join(f", !{kind} {self.listed(getattr(op, key))}" for key, kind in _LISTS.items() if getattr(op, key))
        # LLVM has room for one tag, and to leave tags out is always safe.
        return f"{text}, !tbaa {self.reference(op.tbaa[0])}" if len(op.tbaa or ()) == 1 else text

    def of_loop(self, op: Op) -> str:
        return f", !llvm.loop {self.reference(op.loop_annotation)}" if op.loop_annotation else ""

    def of_weights(self, op: Op) -> str:
        weights = op.branch_weights
        return ", !prof " + node([string("branch_weights"), *(f"i32 {each}" for each in weights)]) if weights else ""

    def lines(self) -> list[str]:
        named = [f"!{name} = {node(map(self.reference, nodes))}" for name, nodes in self.named.items()]
        return named + self._definitions
