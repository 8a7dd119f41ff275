"""The `llvm.intr.*` ops. Each is a row of a table, and becomes a class when it is first asked for."""

from __future__ import annotations

from functools import cache
from typing import Any, ClassVar

from mlirc.dialects.llvm import types
from mlirc.dialects.llvm.attributes import ALIASING, DICTIONARIES, FASTMATH
from mlirc.dialects.llvm.intrinsic_table import ROWS
from mlirc.dialects.llvm.types import StructType, Vector, lanes
from mlirc.ir import Attr, Derived, Op, Operand, OptionalOperand, Result, define
from mlirc.ir.attributes import IntegerAttr
from mlirc.ir.constraints import SignlessInteger
from mlirc.ir.kinds import I32, I64, Bool, Enumeration, Kind, Number, Unit
from mlirc.ir.traits import PURE, READS_ONLY
from mlirc.ir.types import element_of, f64, i1, i8, i32, with_element

_TYPES: dict[str, Any] = {
    "any": types.AnyLLVM,
    "i1": i1,
    "i8": i8,
    "i32": i32,
    "token": types.token,
    "ptr0": types.ptr,
    "int": SignlessInteger,
    "float": types.Float,
    "ptr": types.Pointer,
    "ints": types.Integers,
    "floats": types.Floats,
    "ptrs": types.Pointers,
    "vector": Vector,
    "mask": Vector.of(i1),
    "int_vector": Vector.of(SignlessInteger),
    "float_vector": Vector.of(types.Float),
    "ptr_vector": Vector.of(types.Pointer),
}
_ROUNDINGS = {"towardzero": 0, "tonearest": 1, "upward": 2, "downward": 3, "tonearestaway": 4, "dynamic": 7}
_KINDS: dict[str, Kind] = {
    "Bool": Bool,
    "I8": Number(i8),
    "I32": I32,
    "I64": I64,
    "F64": Number(f64),
    "Integer": Kind("an integer", IntegerAttr),
    "Rounding": Enumeration(_ROUNDINGS),
    "Exceptions": Enumeration("ignore maytrap strict"),
}
_DERIVATIONS = {
    "": None,
    "element": element_of,
    "pair": lambda type: StructType((type, type)),
    "carried": lambda type: StructType((type, with_element(type, i1))),
    "doubled": lambda type: type.replace(shape=(2 * type.size,)),
}
_EXTRAS: dict[str, dict[str, Attr]] = {
    "fast": {"fastmath_flags": FASTMATH},
    "nontemporal": {"nontemporal": Attr(Unit)},
    "parameters": {"arg_attrs": DICTIONARIES, "res_attrs": DICTIONARIES},
    "aliasing": ALIASING,
}
_TRAITS = {"pure": PURE, "reads": READS_ONLY}
_MOST_VECTOR_BITS = 1 << 17


class Intrinsic(Op):
    """A call of the LLVM intrinsic of the same name."""

    parameters: ClassVar[tuple[str, ...]]
    """The operands and attributes that are its arguments, in order."""
    overloads: ClassVar[tuple[str, ...]]
    """The fields whose types complete its name."""


def _check_lanes(op: Op) -> None:
    if len({lanes(each) for each in (*op.operand_types, *op.result_types)}) > 1:
        raise op.error("operands and result must have one number of lanes")


def _check_subvector(op: Op) -> None:
    part, whole = (op.srcvec.type, op.res.type) if len(op.operands) == 2 else (op.res.type, op.srcvec.type)
    if any(each.size * getattr(each.element, "width", 0) > _MOST_VECTOR_BITS for each in (part, whole)):
        raise op.error(f"vectors are limited to {_MOST_VECTOR_BITS} bits")
    if part.scalable and not whole.scalable:
        raise op.error("a scalable vector cannot be part of a fixed one")


_CHECKS = {"lanes": _check_lanes, "subvector": _check_subvector}


def _snake_case(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)


def _declaration(name: str, holds: str) -> Any:
    if holds in _KINDS:
        return Attr(_KINDS[holds], name=name)
    cls = Result if name == "res" else OptionalOperand if holds.endswith("?") else Operand
    function, is_derived, source = holds.rstrip("?").partition("=")
    if is_derived:
        return cls(like=Derived(_DERIVATIONS[function], source))
    return cls(_TYPES[function], default_type=types.ptr if (name, holds) == ("res", "ptr") else None)


@cache
def intrinsic(name: str) -> Any:
    """The class of `llvm.intr.<name>`."""
    signature, syntax = ROWS[name]
    body: dict[str, Any] = {"syntax": syntax}
    parameters, overloads, traits = [], [], 0
    for word in signature.split():
        mlir_name, is_field, holds = word.rstrip("*").partition(":")
        if is_field:
            field = _snake_case(mlir_name)
            body[field] = _declaration(mlir_name, holds)
            parameters += [field] * (field != "res")
            overloads += [field] * word.endswith("*")
        elif word in _CHECKS:
            body["verify_signature"] = _CHECKS[word]
        elif word in _TRAITS:
            traits |= _TRAITS[word]
        else:
            body |= _EXTRAS[word]
    body |= {"parameters": tuple(parameters), "overloads": tuple(sorted(overloads, key=lambda field: field != "res"))}
    return define(name.title().replace(".", ""), Intrinsic, f"llvm.intr.{name}", traits, **body)
