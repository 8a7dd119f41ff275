"""The intrinsics: for each family its names, signature and format.

A signature lists the arguments in LLVM's order as `name:holds`, and the result as `res:holds`. A field holds a type
or, with a capital, an attribute; `=x` is the type of field x, and `f=x` a function of it. `?` makes an operand
optional, and `*` puts its type in the intrinsic's name. Other words add traits, attributes and checks. intrinsics.py
has the meaning of each word.
"""

_TYPES = "attr-dict `:` functional-type(operands, results)"
_RESULT = "attr-dict `:` type($res)"
_GENERIC = None


def _list(names: str) -> str:
    return " `,` ".join(f"${name}" for name in names.split())


def _call(names: str) -> str:
    return f"`(` {_list(names)} `)` {_TYPES}"


def _typed(name: str, others: str = "") -> str:
    return f"{_list(f'{name} {others}')} attr-dict `:` type(${name})"


def _under(prefix: str, names: str) -> str:
    return " ".join(f"{prefix}.{name}" for name in names.split())


_MATH = [
    (
        """exp exp2 exp10 log log2 log10 fabs sqrt ceil floor trunc round roundeven rint nearbyint sin cos tan asin acos
        atan sinh cosh tanh""",
        "operand:floats* res:=operand pure fast",
        _call("operand"),
    ),
    ("copysign pow atan2 maxnum minnum maximum minimum", "a:floats* b:=a res:=a pure fast", _call("a b")),
    ("fma fmuladd", "a:floats* b:=a c:=a res:=a pure fast", _call("a b c")),
    ("powi ldexp", "val:floats* power:int* res:=val pure fast", _call("val power")),
    ("frexp", "val:floats res:any* pure fast", _call("val")),
    ("sincos", "val:floats* res:pair=val pure fast", _call("val")),
    ("lround lrint llrint", "val:floats* res:any* pure", _call("val")),
    ("llround", "val:float* res:any* pure", _call("val")),
    ("is.fpclass", "operand:floats* bit:I32 res:any pure", _GENERIC),
    ("bitreverse bswap ctpop", "operand:ints* res:=operand pure", _call("operand")),
    ("ctlz cttz", "operand:ints* is_zero_poison:Bool res:=operand pure", _GENERIC),
    ("abs", "operand:ints* is_int_min_poison:Bool res:=operand pure", _GENERIC),
    (
        "smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat",
        "a:ints* b:=a res:=a pure",
        _call("a b"),
    ),
    ("scmp ucmp", "a:ints* b:=a res:ints* pure", _call("a b")),
    ("fshl fshr", "a:ints* b:=a c:=a res:=a pure", _call("a b c")),
    (
        " ".join(f"{sign}{name}.with.overflow" for name in ("add", "sub", "mul") for sign in "su"),
        "a:ints* b:=a res:carried=a pure",
        _GENERIC,
    ),
    (
        _under("experimental.constrained", "uitofp sitofp fptrunc"),
        "arg_0:any* roundingmode:Rounding fpExceptionBehavior:Exceptions res:any* pure",
        "$arg_0 $roundingmode $fp_exception_behavior attr-dict `:` type($arg_0) `to` type($res)",
    ),
    (
        "experimental.constrained.fpext",
        "arg_0:any* fpExceptionBehavior:Exceptions res:any* pure",
        "$arg_0 $fp_exception_behavior attr-dict `:` type($arg_0) `to` type($res)",
    ),
]

_MEMORY = [
    ("memcpy memmove", "dst:ptr* src:ptr* len:int* isVolatile:Bool aliasing parameters", _GENERIC),
    ("memcpy.inline", "dst:ptr* src:ptr* len:Integer* isVolatile:Bool aliasing parameters", _GENERIC),
    ("memset", "dst:ptr* val:i8 len:int* isVolatile:Bool aliasing parameters", _GENERIC),
    ("memset.inline", "dst:ptr* val:i8 len:Integer* isVolatile:Bool aliasing parameters", _GENERIC),
    ("prefetch", "addr:ptr* rw:I32 hint:I32 cache:I32", _GENERIC),
    ("ptrmask", "ptr:ptrs* mask:ints* res:=ptr pure", f"$ptr `,` $mask {_TYPES}"),
    ("lifetime.start lifetime.end stackrestore", "ptr:ptr*", _typed("ptr")),
    ("stacksave", "res:ptr*", _RESULT),
    ("invariant.start", "size:I64 ptr:ptr* res:ptr0", f"$size `,` {_typed('ptr')}"),
    ("invariant.end", "start:ptr0 size:I64 ptr:ptr*", f"$start `,` $size `,` {_typed('ptr')}"),
    ("launder.invariant.group strip.invariant.group", "ptr:ptr* res:=ptr", _typed("ptr")),
    ("threadlocal.address", "variable:ptr* res:any pure", _GENERIC),
    ("vastart vaend", "arg_list:ptr*", _typed("arg_list")),
    ("vacopy", "dest_list:ptr* src_list:ptr", "$src_list `to` $dest_list attr-dict `:` type(operands)"),
]

_HINTS = [
    ("ssa.copy", "operand:any* res:=operand pure", _typed("operand")),
    ("is.constant", "val:any* res:i1 pure", _GENERIC),
    ("expect", "val:int* expected:=val res:=val pure", _typed("val", "expected")),
    ("expect.with.probability", "val:int* expected:=val prob:F64 res:=val pure", _typed("val", "expected prob")),
    ("var.annotation", "val:ptr* annotation:ptr* fileName:=annotation line:i32 attr:=annotation", _GENERIC),
    ("ptr.annotation", "ptr:ptr* annotation:ptr* fileName:=annotation line:i32 attr:=annotation res:=ptr", _GENERIC),
    ("annotation", "integer:int* annotation:ptr* fileName:=annotation line:i32 res:=integer", _GENERIC),
    ("trap debugtrap", "", "attr-dict"),
    ("ubsantrap", "failureKind:I8", "` ` `<` `{` `failureKind` `=` $failure_kind `:` `i8` `}` `>` attr-dict"),
    ("eh.typeid.for", "type_info:ptr* res:any", f"$type_info {_TYPES}"),
]

_COROUTINES = [
    (
        "coro.id",
        "align:i32 promise:ptr coroaddr:ptr fnaddrs:ptr res:any",
        f"{_list('align promise coroaddr fnaddrs')} {_TYPES}",
    ),
    ("coro.begin coro.free", "token:token mem:ptr res:any", f"$token `,` $mem {_TYPES}"),
    ("coro.size coro.align", "res:any*", _RESULT),
    ("coro.save", "handle:ptr res:any", f"$handle {_TYPES}"),
    ("coro.suspend", "save:token final:i1 res:any", f"$save `,` $final {_RESULT}"),
    ("coro.end", "handle:ptr unwind:i1 retvals:token res:any", f"{_list('handle unwind retvals')} {_TYPES}"),
    ("coro.resume", "handle:ptr", _typed("handle")),
    ("coro.promise", "handle:ptr align:i32 is_from:i1 res:ptr", f"{_list('handle align is_from')} {_TYPES}"),
]

_INTEGER_REDUCTIONS = "add mul and or xor smax smin umax umin"
_STRIDE = "$data `,` `<` `stride` `=` $stride `>` attr-dict `:`"

_VECTORS = [
    (_under("vector.reduce", _INTEGER_REDUCTIONS), "operand:int_vector* res:element=operand pure", _GENERIC),
    (
        _under("vector.reduce", "fmax fmin fmaximum fminimum"),
        "operand:float_vector* res:element=operand pure fast",
        _call("operand"),
    ),
    (
        _under("vector.reduce", "fadd fmul"),
        "start_value:element=input input:float_vector* res:element=input pure fast",
        _GENERIC,
    ),
    (
        "masked.load",
        "data:ptr* mask:mask pass_thru:vector? alignment:I32 res:vector* nontemporal reads",
        f"$data `,` $mask (`,` $pass_thru^)? {_TYPES}",
    ),
    (
        "masked.store",
        "value:vector* data:ptr* mask:mask alignment:I32",
        f"{_typed('value', 'data mask')} `,` type($mask) `into` type($data)",
    ),
    (
        "masked.gather",
        "ptrs:ptr_vector* mask:mask pass_thru:vector? alignment:I32 res:vector* lanes reads",
        f"$ptrs `,` $mask (`,` $pass_thru^)? {_TYPES}",
    ),
    (
        "masked.scatter",
        "value:vector* ptrs:ptr_vector* mask:mask alignment:I32 lanes",
        f"{_typed('value', 'ptrs mask')} `,` type($mask) `into` type($ptrs)",
    ),
    ("masked.expandload", "ptr:ptr mask:mask passthru:vector res:=passthru* parameters reads", _GENERIC),
    ("masked.compressstore", "value:vector* ptr:ptr mask:mask parameters", _GENERIC),
    (
        "get.active.lane.mask",
        "base:int* n:int res:any* pure",
        f"{_typed('base', 'n')} `,` type($n) `to` type($res)",
    ),
    ("vscale", "res:any*", _GENERIC),
    ("stepvector", "res:int_vector* pure", _RESULT),
    (
        "vector.insert",
        "dstvec:vector srcvec:vector* pos:I64 res:=dstvec* pure subvector",
        "$srcvec `,` $dstvec `[` $pos `]` attr-dict `:` type($srcvec) `into` type($res)",
    ),
    (
        "vector.extract",
        "srcvec:vector* pos:I64 res:vector* pure subvector",
        f"$srcvec `[` $pos `]` {_RESULT} `from` type($srcvec)",
    ),
    ("vector.interleave2", "vec1:vector vec2:=vec1 res:doubled=vec1* pure", _GENERIC),
    ("vector.deinterleave2", "vec:vector* res:any pure", _GENERIC),
    (
        "matrix.column.major.load",
        "data:ptr stride:int* isVolatile:Bool rows:I32 columns:I32 res:vector*",
        f"{_STRIDE} type($res) `from` type($data) `stride` type($stride)",
    ),
    (
        "matrix.column.major.store",
        "matrix:vector* data:ptr stride:int* isVolatile:Bool rows:I32 columns:I32",
        f"$matrix `,` {_STRIDE} type($matrix) `to` type($data) `stride` type($stride)",
    ),
    (
        "matrix.multiply",
        "lhs:vector* rhs:vector* lhs_rows:I32 lhs_columns:I32 rhs_columns:I32 res:vector* pure",
        f"$lhs `,` $rhs {_TYPES}",
    ),
    (
        "matrix.transpose",
        "matrix:vector rows:I32 columns:I32 res:vector* pure",
        f"{_typed('matrix')} `into` type($res)",
    ),
]

# These take a mask and a count of active lanes after the fields listed.
_PREDICATED = [
    ("add sub mul sdiv udiv srem urem ashr lshr shl or and xor smax smin umax umin", "lhs:int_vector* rhs:int_vector"),
    ("fadd fsub fmul fdiv frem", "lhs:float_vector* rhs:float_vector"),
    ("fneg", "op:float_vector*"),
    ("fmuladd fma", "op1:float_vector* op2:float_vector op3:float_vector"),
    (_under("reduce", _INTEGER_REDUCTIONS), "start_value:int val:int_vector*"),
    (_under("reduce", "fadd fmul fmax fmin"), "start_value:float val:float_vector*"),
]
_PREDICATED_CASTS = [
    ("trunc zext sext uitofp sitofp inttoptr", "src:int_vector*"),
    ("fptrunc fpext fptoui fptosi", "src:float_vector*"),
    ("ptrtoint", "src:ptr_vector*"),
]
_ACTIVE = "mask:mask evl:i32"
_VECTOR_PREDICATION = [
    *((_under("vp", names), f"{fields} {_ACTIVE} res:any pure") for names, fields in _PREDICATED),
    *((_under("vp", names), f"{fields} {_ACTIVE} res:any* pure") for names, fields in _PREDICATED_CASTS),
    ("vp.select vp.merge", "cond:mask true_val:vector* false_val:vector evl:i32 res:any pure"),
    ("vp.load", f"ptr:ptr* {_ACTIVE} res:any*"),
    ("vp.store", f"val:vector* ptr:ptr* {_ACTIVE}"),
    ("experimental.vp.strided.load", f"ptr:ptr* stride:int* {_ACTIVE} res:any*"),
    ("experimental.vp.strided.store", f"val:vector* ptr:ptr* stride:int* {_ACTIVE}"),
]

_FAMILIES: list[tuple[str, str, str | None]] = [*_MATH, *_MEMORY, *_HINTS, *_COROUTINES, *_VECTORS]
_FAMILIES += [(names, signature, _GENERIC) for names, signature in _VECTOR_PREDICATION]
ROWS = {name: (signature, syntax) for names, signature, syntax in _FAMILIES for name in names.split()}
