"""The attributes that ordinary code has, and the kinds of the ops' attribute fields."""

from __future__ import annotations

from typing import Any, ClassVar

from mlirc.dialects.llvm.types import FunctionType
from mlirc.ir import Attr, Attribute, Op, Show, registry
from mlirc.ir.attributes import ArrayAttr, IntegerAttr
from mlirc.ir.kinds import ArrayOf, DialectKind, Dictionary, EnumAttr, Enumeration, FlagsAttr, Kind, Number
from mlirc.ir.types import i32, i64


class FastMathAttr(FlagsAttr, name="llvm.fastmath"):
    flags: ClassVar[tuple[str, ...]] = ("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc")
    every: ClassVar[str] = "fast"


class OverflowAttr(FlagsAttr, name="llvm.overflow"):
    flags: ClassVar[tuple[str, ...]] = ("nsw", "nuw")


_LINKAGES = """external available_externally linkonce linkonce_odr weak weak_odr appending internal private extern_weak
    common"""


class LinkageAttr(EnumAttr, name="llvm.linkage"):
    cases: ClassVar[tuple[str, ...]] = tuple(_LINKAGES.split())


# Each run of consecutive numbers that LLVM gives its calling conventions, by its first.
_CONVENTION_RUNS = {
    0: "ccc",
    8: "fastcc coldcc cc_10 cc_11",
    13: "anyregcc preserve_mostcc preserve_allcc swiftcc cxx_fast_tlscc tailcc cfguard_checkcc swifttailcc",
    64: """x86_stdcallcc x86_fastcallcc arm_apcscc arm_aapcscc arm_aapcs_vfpcc msp430_intrcc x86_thiscallcc
        ptx_kernelcc ptx_devicecc""",
    75: """spir_funccc spir_kernelcc intel_ocl_bicc x86_64_sysvcc win64cc x86_vectorcallcc hhvmcc hhvm_ccc x86_intrcc
        avr_intrcc avr_signalcc avr_builtincc amdgpu_vscc amdgpu_gscc amdgpu_pscc amdgpu_cscc amdgpu_kernelcc
        x86_regcallcc amdgpu_hscc msp430_builtincc amdgpu_lscc amdgpu_escc aarch64_vectorcallcc
        aarch64_sve_vectorcallcc wasm_emscripten_invokecc amdgpu_gfxcc m68k_intrcc""",
}
CONVENTIONS = {name: n for first, run in _CONVENTION_RUNS.items() for n, name in enumerate(run.split(), first)}


class CConvAttr(EnumAttr, name="llvm.cconv"):
    cases: ClassVar[tuple[str, ...]] = tuple(CONVENTIONS)


class TailCallKindAttr(EnumAttr, name="llvm.tailcallkind"):
    cases: ClassVar[tuple[str, ...]] = ("none", "tail", "musttail", "notail")


class UndefAttr(Attribute, name="llvm.undef"):
    pass


class PoisonAttr(Attribute, name="llvm.poison"):
    pass


class ZeroAttr(Attribute, name="llvm.zero"):
    pass


class _Bits(Kind):
    """Flags that are stored as the bits of an i32, and seen as a tuple of their names."""

    has_own_syntax = True

    def __init__(self, masks: dict[str, int]) -> None:
        super().__init__(f"a set of {', '.join(masks)}", IntegerAttr, test=lambda bits: bits.type is i32)
        self.masks = masks

    def encode(self, value: Any) -> Attribute:
        bits = 0
        for flag in (value,) if isinstance(value, str) else value:
            if flag not in self.masks and flag != "none":
                raise ValueError(f"'{flag}' is not one of {', '.join(self.masks)}")
            bits |= self.masks.get(flag, 0)
        return IntegerAttr(bits, i32)

    def decode(self, attribute: Any) -> tuple[str, ...]:
        bits, flags = attribute.value, []
        for flag, mask in self.masks.items():
            if bits & mask == mask:
                bits ^= mask
                flags.append(flag)
        return tuple(flags)


class _Overflow(_Bits):
    def accepts(self, attribute: Any) -> bool:
        return isinstance(attribute, OverflowAttr) or super().accepts(attribute)

    def decode(self, attribute: Any) -> tuple[str, ...]:
        return attribute.value if isinstance(attribute, OverflowAttr) else super().decode(attribute)

    def parse(self, p: Any) -> Attribute:
        return self.encode(OverflowAttr.parse_body(p).value)

    def spell(self, attribute: Any, show: Show) -> str:
        return OverflowAttr(self.decode(attribute)).spell_body(show)


class _NoWrap(_Bits):
    def starts(self, p: Any) -> bool:
        return not p.peek("%")

    def parse(self, p: Any) -> Attribute:
        flags = [p.keyword()]
        while p.accept("|"):
            flags.append(p.keyword())
        return self.encode(flags)

    def spell(self, attribute: Any, show: Show) -> str:
        return "|".join(self.decode(attribute))


class QuotedEnumeration(Enumeration):
    """Its cases are written as strings."""

    def __init__(self, cases: str) -> None:
        super().__init__(cases)
        # Of two words for one case, the later is printed.
        self.keywords = {form.format(case): held for form in ("{}", '"{}"') for held, case in self.names.items()}


class Rare(Kind):
    """The attribute `#llvm.<mnemonic>`, whose class is loaded only if it is met. A `stripped` one omits its name."""

    def __init__(self, mnemonic: str, stripped: bool = False) -> None:
        self.name = f"#llvm.{mnemonic}"
        super().__init__(f"a {self.name}", Attribute, test=lambda attribute: attribute.full_name == self.name)
        self.has_own_syntax = stripped

    def parse(self, p: Any) -> Attribute:
        cls: Any = registry.find_attribute(self.name)
        attribute: Attribute = p.attribute() if p.peek("#") else cls.parse_body(p)
        return attribute

    def spell(self, attribute: Any, show: Show) -> str:
        return show(attribute).removeprefix(self.name)


Overflow = _Overflow({"nsw": 1, "nuw": 2})
NoWrap = _NoWrap({"inbounds": 3, "nusw": 2, "nuw": 4})
Signature = Kind("an LLVM function type", FunctionType)
AnyArray = Kind("an array", ArrayAttr)
Alignment = Number(i64, "a power of two", lambda value: value >= 0 and not value & value - 1)
Ordering = Enumeration(
    {"not_atomic": 0, "unordered": 1, "monotonic": 2, "acquire": 4, "release": 5, "acq_rel": 6, "seq_cst": 7}
)
Visibility = Enumeration({"": 0, "hidden": 1, "protected": 2})
UnnamedAddr = Enumeration({"": 0, "local_unnamed_addr": 1, "unnamed_addr": 2})

FASTMATH = Attr(DialectKind(FastMathAttr), name="fastmathFlags", default=())
OVERFLOW = Attr(Overflow, name="overflowFlags", default=())
CONVENTION = Attr(DialectKind(CConvAttr), name="CConv", default="ccc")
LINKAGE = Attr(DialectKind(LinkageAttr), default="external")
ALIGNMENT = Attr(Alignment, default=0, optional=True)
DEREFERENCEABLE = Attr(Rare("dereferenceable", stripped=True), optional=True)
DICTIONARIES = Attr(ArrayOf(Dictionary), optional=True)


class Accessing(Op):
    """Touches memory, and may say what else can touch the same."""

    access_groups = Attr(ArrayOf(Rare("access_group")), optional=True)
    alias_scopes = Attr(ArrayOf(Rare("alias_scope")), optional=True)
    noalias_scopes = Attr(ArrayOf(Rare("alias_scope")), optional=True)
    tbaa = Attr(ArrayOf(Rare("tbaa_tag")), optional=True)


ALIASING = {name: each for name, each in vars(Accessing).items() if isinstance(each, Attr)}
