"""Addresses, and reading and writing through them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mlirc.dialects.llvm.attributes import ALIGNMENT, DEREFERENCEABLE, Accessing, NoWrap, Ordering
from mlirc.dialects.llvm.types import (
    ArrayType,
    Float,
    Floats,
    Integers,
    Pointer,
    Pointers,
    Storable,
    StructType,
    TargetType,
    lanes,
    member_type,
    ptr,
)
from mlirc.dialects.llvm.values import constant
from mlirc.ir import Attr, Builder, Derived, Op, Operand, Operands, Result, Type, Value
from mlirc.ir.constraints import SignlessInteger
from mlirc.ir.kinds import AnyType, Enumeration, I32Array, Text, Unit
from mlirc.ir.traits import ALLOCATES, PURE
from mlirc.ir.types import VectorType, i1, i64
from mlirc.syntax.formats import Directive

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer

DYNAMIC = -(1 << 31)
"""Among the constant indices of a GEP, the place of an operand."""
_CONSTANT_INDICES = range(-(1 << 28), 1 << 28)


class Alloca(Op, name="llvm.alloca", traits=ALLOCATES):
    array_size = Operand(SignlessInteger)
    alignment = ALIGNMENT
    elem_type = Attr(AnyType)
    inalloca = Attr(Unit)
    res = Result(Pointer, default_type=ptr)
    syntax = "(`inalloca` $inalloca^)? $array_size `x` $elem_type attr-dict `:` functional-type(operands, results)"

    def verify_signature(self) -> None:
        if isinstance(self.elem_type, TargetType) and not self.elem_type.is_storable:
            raise self.error(f"cannot allocate '{self.elem_type}'")


def _merged(dynamic: Sequence[Any], raw: Sequence[int]) -> list[Any]:
    remaining = iter(dynamic)
    return [next(remaining) if each == DYNAMIC else each for each in raw]


def _separated(indices: Sequence[Any]) -> tuple[list[Any], list[int]]:
    dynamic = [each for each in indices if not isinstance(each, int)]
    return dynamic, [each if isinstance(each, int) else DYNAMIC for each in indices]


def _parse_index(p: Parser) -> Any:
    if p.peek("%"):
        return p.operand()
    start, index = p.position, p.integer()
    if not DYNAMIC < index < -DYNAMIC:
        raise p.error("a constant index must fit in 32 bits", start)
    return index


def _parse_indices(p: Parser) -> tuple[list[Any], list[int]]:
    return _separated(p.list_of(lambda: _parse_index(p), "[", "]"))


def _print_indices(p: Printer, dynamic: Sequence[Value], raw: Sequence[int]) -> None:
    p.write("[", _merged(dynamic, raw), "]")


Directive("GEPIndices", _parse_indices, _print_indices, remembered=True)


class GEP(Op, name="llvm.getelementptr", traits=PURE):
    """The first index steps over whole values of `elem_type`; each further one goes a level into it."""

    base = Operand(Pointers)
    dynamic_indices = Operands(Integers)
    raw_constant_indices = Attr(I32Array, name="rawConstantIndices")
    elem_type = Attr(AnyType)
    no_wrap_flags = Attr(NoWrap, name="noWrapFlags", default=())
    res = Result(Pointers, default_type=ptr)
    syntax = """($no_wrap_flags^)? $base `` custom<GEPIndices>($dynamic_indices, $raw_constant_indices) attr-dict
        `:` functional-type(operands, results) `,` $elem_type"""

    @property
    def indices(self) -> list[Any]:
        """Integers and values."""
        return _merged(self.dynamic_indices, self.raw_constant_indices)

    def verify_signature(self) -> None:
        raw, reached = self.raw_constant_indices, self.elem_type
        if raw.count(DYNAMIC) != len(self.dynamic_indices):
            raise self.error(f"has {len(self.dynamic_indices)} dynamic indices, but places for {raw.count(DYNAMIC)}")
        for number, index in enumerate(raw[1:], 1):
            if isinstance(reached, ArrayType | VectorType):
                reached = reached.element
            elif not isinstance(reached, StructType):
                raise self.error(f"index {number} goes into '{reached}', which has no parts")
            elif 0 <= index < len(reached.members):
                reached = member_type(reached, (index,))
            else:
                raise self.error(f"index {number} goes into a struct, so it must be a constant within its bounds")


def gep(b: Builder, base: Value, element_type: Type, indices: Sequence[Value | int], **fields: Any) -> Value:
    """The result has the type of `base` unless `type=` gives another."""
    dynamic, raw = _separated(
        [constant(b, i, i64) if isinstance(i, int) and i not in _CONSTANT_INDICES else i for i in indices]
    )
    fields.setdefault("type", base.type)
    return b(GEP, base, dynamic, raw_constant_indices=raw, elem_type=element_type, **fields)


def _is_atomic(type: Type) -> bool:
    if Pointer.accepts(type):
        return True
    return bool((SignlessInteger | Float).accepts(type)) and type.width >= 8 and type.width.bit_count() == 1


class _Access(Accessing):
    alignment = ALIGNMENT
    volatile = Attr(Unit, name="volatile_")
    syncscope = Attr(Text, optional=True)


class _Transfer(_Access):
    nontemporal = Attr(Unit)
    invariant_group = Attr(Unit, name="invariantGroup")
    ordering = Attr(Ordering, default="not_atomic")

    def check_atomic(self, type: Type, unsupported: str) -> None:
        if self.ordering == "not_atomic":
            if self.syncscope is not None:
                raise self.error("has a syncscope, but is not atomic")
        elif not _is_atomic(type):
            raise self.error(f"cannot access '{type}' atomically")
        elif self.ordering in (unsupported, "acq_rel"):
            raise self.error(f"cannot have the ordering '{self.ordering}'")
        elif not self.alignment:
            raise self.error("needs an alignment to be atomic")


_VOLATILE = "(`volatile` $volatile^)?"
SCOPE_SYNTAX = "(`syncscope` `(` $syncscope^ `)`)?"
_ATOMIC = f"(`atomic` {SCOPE_SYNTAX} $ordering^)?"
_GROUP = "(`invariant_group` $invariant_group^)?"


class Load(_Transfer, name="llvm.load"):
    addr = Operand(Pointer)
    invariant = Attr(Unit)
    dereferenceable = DEREFERENCEABLE
    res = Result(Storable)
    syntax = f"""{_VOLATILE} $addr {_ATOMIC} (`invariant` $invariant^)? {_GROUP}
        (`dereferenceable` `` $dereferenceable^)? attr-dict `:` type($addr) `->` type($res)"""

    def verify_signature(self) -> None:
        self.check_atomic(self.res.type, "release")
        if self.dereferenceable and not Pointer.accepts(self.res.type):
            raise self.error("is dereferenceable, so it must give a pointer")


class Store(_Transfer, name="llvm.store"):
    value = Operand(Storable)
    addr = Operand(Pointer)
    syntax = f"{_VOLATILE} $value `,` $addr {_ATOMIC} {_GROUP} attr-dict `:` type($value) `,` type($addr)"

    def verify_signature(self) -> None:
        self.check_atomic(self.value.type, "acquire")


def _check_ordered(op: Op, *orderings: str) -> None:
    if not {"not_atomic", "unordered"}.isdisjoint(orderings):
        raise op.error("ordering must be at least 'monotonic'")


_UPDATES = """xchg add sub _and nand _or _xor max min umax umin fadd fsub fmax fmin uinc_wrap udec_wrap usub_cond
    usub_sat fmaximum fminimum"""


class AtomicRMW(_Access, name="llvm.atomicrmw"):
    """Combine `val` into memory, and give what was there."""

    bin_op = Attr(Enumeration(_UPDATES))
    ptr = Operand(Pointer)
    val = Operand()
    ordering = Attr(Ordering)
    res = Result(like="val")
    syntax = f"{_VOLATILE} $bin_op $ptr `,` $val {SCOPE_SYNTAX} $ordering attr-dict `:` type($ptr) `,` type($val)"

    def verify_signature(self) -> None:
        type, update = self.val.type, self.bin_op
        if update.startswith("f"):
            fits = Floats.accepts(type) and not (lanes(type) and type.scalable)
        else:
            fits = _is_atomic(type) and (update == "xchg" or (SignlessInteger.accepts(type) and type.width <= 64))
        if not fits:
            raise self.error(f"cannot apply '{update}' to '{type}'")
        _check_ordered(self, self.ordering)


class AtomicCmpXchg(_Access, name="llvm.cmpxchg"):
    """Store `val` if memory holds `cmp`. Gives what was there, and whether it stored."""

    ptr = Operand(Pointer)
    cmp = Operand(like="val")
    val = Operand((SignlessInteger | Pointer).where("a pointer, or an integer of 2^n bytes", _is_atomic))
    success_ordering = Attr(Ordering)
    failure_ordering = Attr(Ordering)
    weak = Attr(Unit)
    res = Result(like=Derived(lambda type: StructType((type, i1)), "val"))
    syntax = f"""(`weak` $weak^)? {_VOLATILE} $ptr `,` $cmp `,` $val {SCOPE_SYNTAX} $success_ordering $failure_ordering
        attr-dict `:` type($ptr) `,` type($val)"""

    def verify_signature(self) -> None:
        _check_ordered(self, self.success_ordering, self.failure_ordering)
        if self.failure_ordering in ("release", "acq_rel"):
            raise self.error(f"cannot have the failure ordering '{self.failure_ordering}'")
