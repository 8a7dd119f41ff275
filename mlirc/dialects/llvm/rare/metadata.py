"""Attributes for the optimiser and the linker: about loops, aliasing, targets and profiles."""

from __future__ import annotations

from typing import Any, ClassVar

from mlirc.dialects.llvm.rare.records import HOLDERS, Holder, attribute, declare, in_role, keyword
from mlirc.ir import Attribute, Show
from mlirc.ir.attributes import ArrayAttr, DistinctAttr, IntegerAttr, StringAttr, wrap
from mlirc.ir.kinds import EnumAttr
from mlirc.ir.spelling import quoted
from mlirc.ir.types import IntegerType


def _parse_member(p: Any) -> tuple[Attribute, int]:
    p.expect("<")
    type = in_role("tbaa").parse(p)
    p.expect(",")
    offset = p.integer()
    p.expect(">")
    return type, offset


def _followups(names: str) -> str:
    return " ".join(f"followup{name}:loop_annotation?" for name in [*names.split(), "All"])


_HOLDERS = {
    "access": keyword(("none", "read", "write", "readwrite")),
    "identity": attribute("a string or a distinct attribute", lambda id: isinstance(id, StringAttr | DistinctAttr)),
    "members": Holder(
        lambda p: tuple(p.list_of(lambda: _parse_member(p), "{", "}")),
        lambda members, show: f"{{{', '.join(f'<{show(type)}, {offset}>' for type, offset in members)}}}",
    ),
    "profile": keyword(("SampleProfile", "InstrProf", "CSInstrProf")),
}

_ROWS = {
    "loop_vectorize": f"""alias disable:Bool? predicateEnable:Bool? scalableEnable:Bool? width:Integer?
        {_followups("Vectorized Epilogue")}""",
    "loop_interleave": "alias count:Integer",
    "loop_unroll": f"""alias disable:Bool? count:Integer? runtimeDisable:Bool? full:Bool?
        {_followups("Unrolled Remainder")}""",
    "loop_unroll_and_jam": f"""alias disable:Bool? count:Integer?
        {_followups("Outer Inner RemainderOuter RemainderInner")}""",
    "loop_licm": "alias disable:Bool? versioningDisable:Bool?",
    "loop_distribute": f"alias disable:Bool? {_followups('Coincident Sequential Fallback')}",
    "loop_pipeline": "alias disable:Bool? initiationinterval:Integer?",
    "loop_peeled": "alias count:Integer?",
    "loop_unswitch": "alias partialDisable:Bool?",
    "loop_annotation": """alias disableNonforced:Bool? vectorize:loop_vectorize? interleave:loop_interleave?
        unroll:loop_unroll? unrollAndJam:loop_unroll_and_jam? licm:loop_licm? distribute:loop_distribute?
        pipeline:loop_pipeline? peeled:loop_peeled? unswitch:loop_unswitch? mustProgress:Bool? isVectorized:Bool?
        startLoc:Location? endLoc:Location? parallelAccesses:access_group[]?""",
    "access_group": "alias id:Distinct",
    "alias_scope_domain": "alias id:Any description:text?",
    "alias_scope": "alias id:identity domain:alias_scope_domain description:text?",
    "tbaa_root": "alias tbaa bare id:text?",
    "tbaa_type_desc": "alias tbaa id:text members:members",
    "tbaa_tag": "alias base_type:tbaa_type_desc access_type:tbaa_type_desc offset:int constant:bool?",
    "memory_effects": """other:access argMem:access inaccessibleMem:access errnoMem:access targetMem0:access
        targetMem1:access""",
    "dereferenceable": "bytes:int mayBeNull:bool?",
    "vscale_range": "minRange:Integer maxRange:Integer",
    "vec_type_hint": "hint:Type is_signed:bool?",
    "target": "triple:text chip:text features:target_features?",
    "blocktag": "id:int",
    "blockaddress": "function:Symbol tag:blocktag",
    "cgprofile_entry": "from:Symbol? to:Symbol? count:int",
    "profile_summary_detailed": "cut_off:int min_count:int num_counts:int",
    "profile_summary": """format:profile total_count:int max_count:int max_internal_count:int max_function_count:int
        num_counts:int num_functions:int is_partial_profile:stated_int? partial_profile_ratio:Float?
        detailed_summary:profile_summary_detailed[]""",
}
declare(_ROWS, _HOLDERS)


class FramePointerKindAttr(EnumAttr, name="llvm.framePointerKind"):
    cases: ClassVar[tuple[str, ...]] = ("none", "non-leaf", "all", "reserved", "non-leaf-no-reserve")

    def spell_body(self, show: Show) -> str:
        return f"<{quoted(self.value) if '-' in self.value else self.value}>"

    @classmethod
    def parse_body(cls, p: Any) -> Attribute:
        p.expect("<")
        value = p.keyword_or_string()
        p.expect(">")
        return cls(value)


class UWTableKindAttr(EnumAttr, name="llvm.uwtableKind"):
    cases: ClassVar[tuple[str, ...]] = ("none", "sync", "async")


class _Positional(Attribute):
    """Written `<a, b>`, with a holder for each parameter."""

    holders: ClassVar[tuple[Holder, ...]]
    separator: ClassVar[str] = ", "

    def spell_body(self, show: Show) -> str:
        texts = [holder.spell(value, show) for holder, value in zip(self.holders, self.params, strict=True)]
        return f"<{self.separator.join(texts)}>"

    @classmethod
    def parse_body(cls, p: Any) -> Attribute:
        values = []
        for position, holder in enumerate(cls.holders):
            p.expect(cls.separator.strip() if position else "<")
            values.append(holder.parse(p))
        p.expect(">")
        return cls(*values)


def _strings(opening: str = "", closing: str = "") -> Holder:
    return Holder(
        lambda p: tuple(p.list_of(p.string, opening or None, closing or None)),
        lambda texts, show: opening + ", ".join(map(quoted, texts)) + closing,
    )


class AddressSpaceAttr(_Positional, name="llvm.address_space"):
    holders: ClassVar[tuple[Holder, ...]] = (HOLDERS["int"],)
    address_space: int


class DependentLibrariesAttr(_Positional, name="llvm.dependent_libraries"):
    holders: ClassVar[tuple[Holder, ...]] = (_strings(),)
    libraries: tuple[str, ...]


class WorkgroupAttributionAttr(_Positional, name="llvm.mlir.workgroup_attribution"):
    holders: ClassVar[tuple[Holder, ...]] = (HOLDERS["Integer"], HOLDERS["Type"])
    count: Attribute
    element: Attribute


class MMRATagAttr(_Positional, name="llvm.mmra_tag"):
    holders: ClassVar[tuple[Holder, ...]] = (HOLDERS["text"], HOLDERS["text"])
    separator: ClassVar[str] = ":"
    prefix: str
    suffix: str

    def alias(self) -> str:
        return "mmra_tag"


class TargetFeaturesAttr(_Positional, name="llvm.target_features"):
    holders: ClassVar[tuple[Holder, ...]] = (_strings("[", "]"),)
    features: tuple[str, ...]

    def canonical(self) -> Attribute:
        if any(not each.startswith(("+", "-")) or "," in each for each in self.features):
            raise ValueError("a target feature starts with '+' or '-', and has no comma")
        return self


class ConstantRangeAttr(_Positional, name="llvm.constant_range"):
    """The integers from `lower` up to but not including `upper`, which may wrap around."""

    holders: ClassVar[tuple[Holder, ...]] = (
        attribute("an integer type", lambda type: isinstance(type, IntegerType)),
        HOLDERS["int"],
        HOLDERS["int"],
    )
    type: IntegerType
    lower: int
    upper: int

    def canonical(self) -> Attribute:
        bounds = tuple(wrap(each, IntegerType(self.type.width, "s")) for each in (self.lower, self.upper))
        return self if bounds == (self.lower, self.upper) else ConstantRangeAttr(self.type, *bounds)


class ModuleFlagAttr(_Positional, name="llvm.mlir.module_flag"):
    behaviors: ClassVar[list[str]] = "error warning require override append append_unique max min".split()
    holders: ClassVar[tuple[Holder, ...]] = (keyword(behaviors), HOLDERS["text"], HOLDERS["Any"])
    behavior: str
    key: str
    value: Attribute

    def canonical(self) -> Attribute:
        value = self.value
        if self.key == "CG Profile":
            fits = isinstance(value, ArrayAttr) and all(i.full_name == "#llvm.cgprofile_entry" for i in value.items)
        elif self.key == "ProfileSummary":
            fits = value.full_name == "#llvm.profile_summary"
        else:
            fits = isinstance(value, IntegerAttr | StringAttr)
        if not fits:
            raise ValueError(f"the module flag '{self.key}' cannot be {value}")
        return self
