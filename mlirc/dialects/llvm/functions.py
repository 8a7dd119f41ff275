"""Functions, and the attributes of their parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from mlirc.dialects.functions import FunctionLike, parse_body, parse_signature, print_body, print_signature
from mlirc.dialects.llvm.attributes import ALIGNMENT, CONVENTION, AnyArray, Rare, Signature
from mlirc.dialects.llvm.symbols import COMDAT, Linked, parse_comdat
from mlirc.dialects.llvm.types import AnyLLVM, FunctionType, Pointer, is_compatible, void
from mlirc.ir import Attr, Attribute, Body, Builder, Derived, Op, OptionalOperand, Type, registry
from mlirc.ir.attributes import IntegerAttr
from mlirc.ir.constraints import AnyInteger, Constraint
from mlirc.ir.kinds import I32, I64, AnyType, Bool, I32Array, Kind, Symbol, Text, Unit
from mlirc.ir.traits import PURE, TERMINATOR
from mlirc.ir.types import i32

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer

_Count = Kind("an integer", IntegerAttr)
_PARAMETER_ROWS: list[tuple[str, Kind, Constraint]] = [
    ("noalias readonly readnone writeonly nest nocapture nofree nonnull", Unit, Pointer),
    ("sret byval byref elementtype inalloca preallocated", AnyType, Pointer),
    ("align dereferenceable dereferenceable_or_null", _Count, Pointer),
    ("signext zeroext", Unit, AnyInteger),
    ("noundef inreg returned allocalign allocptr", Unit, AnyLLVM),
    ("alignstack", _Count, AnyLLVM),
    ("range", Rare("constant_range"), AnyLLVM),
]
PARAMETER_ATTRIBUTES = {f"llvm.{name}": (kind, on) for names, kind, on in _PARAMETER_ROWS for name in names.split()}
"""What each holds, and what type of parameter it may be on."""
_RESULT_ATTRIBUTES = "noalias nonnull align dereferenceable dereferenceable_or_null signext zeroext noundef inreg range"


def _check_parameter(function: Op, name: str, value: Attribute, type: Type, is_result: bool) -> None:
    kind, allowed = PARAMETER_ATTRIBUTES[name]
    if not kind.accepts(value):
        raise function.error(f"'{name}' must be {kind.description}")
    if not allowed.accepts(type):
        raise function.error(f"'{name}' is for {allowed.description} types, not '{type}'")
    if is_result and name.removeprefix("llvm.") not in _RESULT_ATTRIBUTES.split():
        raise function.error(f"'{name}' cannot be on a result")


_OPTION_ROWS = {
    Unit: """convergent no_inline always_inline inline_hint no_unwind will_return optimize_none arm_streaming
        arm_locally_streaming arm_streaming_compatible arm_new_za arm_in_za arm_out_za arm_inout_za arm_preserves_za""",
    Text: """target_cpu tune_cpu reciprocal_estimates prefer_vector_width denormal_fp_math denormal_fp_math_f32
        fp_contract instrument_function_entry instrument_function_exit""",
    Bool: "no_infs_fp_math no_nans_fp_math no_signed_zeros_fp_math",
    I32: "intel_reqd_sub_group_size",
    I64: "function_entry_count",
    I32Array: "work_group_size_hint reqd_work_group_size",
    Rare("memory_effects"): "memory_effects",
    Rare("target_features"): "target_features",
    Rare("vec_type_hint"): "vec_type_hint",
    Rare("framePointerKind"): "frame_pointer",
    Rare("uwtableKind"): "uwtable_kind",
}
OPTIONS = {name: kind for kind, names in _OPTION_ROWS.items() for name in names.split()}
"""What a function may tell the code generator. They are too many, and too seldom there, to be fields."""


BODY_CHECKS: list[Callable[[Func], None]] = []
"""Of what rare ops must agree on across a function."""


class Func(Linked, FunctionLike, name="llvm.func"):
    """A function, or with no body the declaration of one that is defined elsewhere."""

    function_type = Attr(Signature)
    c_conv = CONVENTION
    comdat = COMDAT
    alignment = ALIGNMENT
    personality = Attr(Symbol, optional=True)
    garbage_collector = Attr(Text, name="garbageCollector", optional=True)
    passthrough = Attr(AnyArray, optional=True)
    section = Attr(Text, optional=True)
    vscale_range = Attr(Rare("vscale_range"), optional=True)
    body = Body(
        arguments=(Derived(lambda signature: signature.inputs, "function_type"),),
        terminator="llvm.return",
        yields=Derived(lambda signature: signature.results, "function_type"),
        any_blocks=True,
        optional=True,
    )

    @classmethod
    def parse(cls, p: Parser) -> Op:
        fields, signature = cls.parse_heading(p), parse_signature(p, allow_variadic=True)
        if len(signature.results) > 1:
            raise ValueError("an LLVM function has at most one result")
        for type in (*signature.inputs, *signature.results):
            if not is_compatible(type):
                raise ValueError(f"an LLVM function cannot take or give '{type}'")
        if p.accept("vscale_range"):
            limits = [IntegerAttr(each, i32) for each in p.list_of(p.integer, "(", ")")]
            if len(limits) != 2:
                raise ValueError("vscale_range takes a least and a greatest value")
            range_class: Any = registry.find_attribute("#llvm.vscale_range")
            fields["vscale_range"] = range_class.of(minRange=limits[0], maxRange=limits[1])
        return p.create(
            cls,
            function_type=signature_of(signature.inputs, signature.results, signature.is_variadic),
            comdat=parse_comdat(p),
            attributes=p.attributes_with_keyword(),
            regions=[parse_body(p, signature)],
            **signature.attribute_fields,
            **fields,
        )

    def print(self, p: Printer) -> None:
        self.print_heading(p, unspoken=("external", "ccc"))
        print_signature(p, self, self.function_type.is_variadic)
        if limits := self.vscale_range:
            p.write(" vscale_range(", [limits["minRange"].value, limits["maxRange"].value], ")")
        if self.comdat:
            p.write(" comdat(", self.comdat, ")")
        print_body(p, self, [*self.keywords, "vscale_range", "comdat"])

    def verify_signature(self) -> None:
        super().verify_signature()
        signature = self.function_type
        for dictionaries, types, is_result in (
            (self.arg_attrs, signature.inputs, False),
            (self.res_attrs, signature.results, True),
        ):
            for dictionary, type in zip(dictionaries or (), types, strict=False):
                for name, value in dictionary.entries:
                    if name in PARAMETER_ATTRIBUTES:
                        _check_parameter(self, name, value, type, is_result)
        if self.linkage == "common":
            raise self.error("cannot have 'common' linkage")

    def verify(self) -> None:
        self.check_comdat()
        options = self.discardable_attributes
        for name, value in options.items():
            if name in OPTIONS and not OPTIONS[name].accepts(value):
                raise self.error(f"'{name}' must be {OPTIONS[name].description}")
        if self.is_external:
            if self.linkage not in ("external", "extern_weak"):
                raise self.error("has no body, so its linkage must be 'external' or 'extern_weak'")
        elif "no_inline" in options and "always_inline" in options:
            raise self.error("cannot be both no_inline and always_inline")
        elif "optimize_none" in options and "no_inline" not in options:
            raise self.error("with optimize_none must also be no_inline")
        for check in BODY_CHECKS:
            check(self)


class Return(Op, name="llvm.return", traits=PURE | TERMINATOR):
    arg = OptionalOperand(AnyLLVM)
    syntax = "attr-dict ($arg^ `:` type($arg))?"


def signature_of(inputs: Sequence[Type], results: Sequence[Type], is_variadic: bool = False) -> FunctionType:
    (result,) = results or (void,)
    return FunctionType(result, tuple(inputs), is_variadic)


def define(b: Builder, name: str, inputs: Sequence[Type], results: Sequence[Type], **fields: Any) -> Func:
    """A function with an entry block that is still empty."""
    function = b.op(Func, sym_name=name, function_type=signature_of(inputs, results), **fields)
    function.body.add_block(inputs)
    return function
