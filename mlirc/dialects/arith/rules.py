"""Canonical forms of arithmetic. Constants move to the right of commutative ops before any of these is tried."""

from mlirc.dialects.arith import (
    AddF,
    AddI,
    AndI,
    Bitcast,
    CeilDivSI,
    CeilDivUI,
    CmpI,
    DivF,
    DivSI,
    DivUI,
    ExtSI,
    ExtUI,
    FloorDivSI,
    IndexCast,
    MaximumF,
    MaxNumF,
    MaxSI,
    MaxUI,
    MinimumF,
    MinNumF,
    MinSI,
    MinUI,
    MulF,
    MulI,
    NegF,
    OrI,
    RemSI,
    RemUI,
    Select,
    ShLI,
    ShRSI,
    ShRUI,
    SubF,
    SubI,
    TruncI,
    XOrI,
)
from mlirc.ir.types import element_of, i1
from mlirc.rewrite import ConstantVariable, Rules, Variable

x, y, z = Variable("x"), Variable("y"), Variable("z")
a, b = ConstantVariable("a"), ConstantVariable("b")

sums = Rules(
    AddI(x, 0) >> x,
    SubI(x, 0) >> x,
    SubI(x, x) >> 0,
    AddI(SubI(x, y), y) >> x,
    SubI(AddI(x, y), y) >> x,
    SubI(x, SubI(x, y)) >> y,
    AddI(AddI(x, a), b) >> AddI(x, AddI(a, b)),
    AddI(SubI(x, a), b) >> AddI(x, SubI(b, a)),
    AddI(SubI(a, x), b) >> SubI(AddI(a, b), x),
    SubI(AddI(x, a), b) >> AddI(x, SubI(a, b)),
    SubI(SubI(x, a), b) >> SubI(x, AddI(a, b)),
    AddI(x, MulI(y, -1)) >> SubI(x, y),
)

products = Rules(
    MulI(x, 0) >> 0,
    MulI(x, 1) >> x,
    MulI(MulI(x, a), b) >> MulI(x, MulI(a, b)),
    *[divide(x, 1) >> x for divide in (DivSI, DivUI, CeilDivSI, CeilDivUI, FloorDivSI)],
    *[remainder(x, 1) >> 0 for remainder in (RemSI, RemUI)],
)

bits = Rules(
    *[op(x, 0) >> x for op in (OrI, XOrI, ShLI, ShRSI, ShRUI)],
    *[op(x, x) >> x for op in (AndI, OrI, MaxSI, MaxUI, MinSI, MinUI)],
    AndI(x, 0) >> 0,
    AndI(x, -1) >> x,
    (AndI(x, 1) >> x).when(lambda x: element_of(x.type) is i1),
    OrI(x, -1) >> -1,
    (OrI(x, 1) >> 1).when(lambda x: element_of(x.type) is i1),
    XOrI(x, x) >> 0,
    XOrI(XOrI(x, y), y) >> x,
)

floats = Rules(
    AddF(x, -0.0) >> x,  # not +0.0: that would keep the sign of -0.0
    SubF(x, 0.0) >> x,
    MulF(x, 1.0) >> x,
    DivF(x, 1.0) >> x,
    NegF(NegF(x)) >> x,
    *[op(x, x) >> x for op in (MaximumF, MinimumF, MaxNumF, MinNumF)],
)

# A rule whose replacement has another type than the root does not apply.
casts = Rules(
    Bitcast(x) >> x,
    Bitcast(Bitcast(x)) >> Bitcast(x),
    *[TruncI(extend(x)) >> x for extend in (ExtSI, ExtUI)],
    *[cast(cast(x)) >> cast(x) for cast in (ExtSI, ExtUI, TruncI)],
    (IndexCast(IndexCast(x)) >> x).when(lambda op, x: element_of(op.source.type).width >= element_of(x.type).width),
)

choices = Rules(
    *[CmpI(x, x, predicate=predicate) >> 1 for predicate in ("eq", "sle", "sge", "ule", "uge")],
    *[CmpI(x, x, predicate=predicate) >> 0 for predicate in ("ne", "slt", "sgt", "ult", "ugt")],
    Select(1, x, y) >> x,
    Select(0, x, y) >> y,
    Select(z, x, x) >> x,
    Select(z, 1, 0) >> z,
    Select(CmpI(x, y, predicate="eq"), x, y) >> y,
    Select(CmpI(x, y, predicate="ne"), x, y) >> x,
)

canonical = sums + products + bits + floats + casts + choices
