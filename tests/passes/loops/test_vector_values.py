"""Runs each op that computes on vectors against NumPy."""

import itertools

import numpy as np
import pytest

import mlirc

ELEMENTS = {"f32": np.float32, "f64": np.float64, "i8": np.int8, "i32": np.int32, "i1": np.bool_}
CASES = {}


def case(name, inputs, output, body, expected):
    """`body` computes %r from vectors %a, %b... of the `inputs`. `$a` is the type of %a."""
    CASES[name] = inputs.split(), output, body, expected


def contraction(spec, kind="add"):
    operands = spec.replace("->", ",").split(",")
    dims = sorted(set("".join(operands)))
    maps = ", ".join(f"affine_map<({', '.join(dims)}) -> ({', '.join(each)})>" for each in operands)
    iterators = ", ".join('"parallel"' if dim in operands[2] else '"reduction"' for dim in dims)
    return f"vector.contract {{indexing_maps = [{maps}], iterator_types = [{iterators}], kind = #vector.kind<{kind}>}}"


def scalar(text, element="f32"):
    """`text` has a scalar result and accumulator %z, which is the first lane of %c."""
    return f"%z = vector.extract %c[0] : {element} from $c\n%s = {text}\n%r = vector.broadcast %s : {element} to $r"


def updated(array, index, value):
    array = array.copy()
    array[index] = value
    return array


for order in itertools.permutations(range(3)):
    shape = "".join(f"{(2, 3, 5)[axis]}x" for axis in order)
    body = f"%r = vector.transpose %a, {list(order)} : $a to $r"
    case(f"transpose{shape}", "2x3x5xi32", f"{shape}i32", body, lambda a, order=order: a.transpose(order))
for source in ("", "5x", "1x", "3x1x", "2x1x5x"):
    body = "%r = vector.broadcast %a : $a to $r"
    case(f"broadcast{source}", f"{source}f32", "2x3x5xf32", body, lambda a: np.broadcast_to(a, (2, 3, 5)))
for source, result in (("3x4x", "2x6x"), ("12x", "2x2x3x"), ("6x1x", "6x"), ("1x1x", ""), ("", "1x1x")):
    case(f"reshape{source}_{result}", f"{source}i32", f"{result}i32", "%r = vector.shape_cast %a : $a to $r", np.ravel)
case("bitcast", "2x3xi32", "2x12xi8", "%r = vector.bitcast %a : $a to $r", lambda a: a.view(np.int8))
for name, rows in (("flat", ""), ("rows", "2x")):
    types, body = f"3x{rows}f32 5x{rows}f32", "%r = vector.shuffle %a, %b [7, 0, 3, 2] : $a, $b"
    case(f"shuffle_{name}", types, f"4x{rows}f32", body, lambda a, b: np.concatenate([a, b])[[7, 0, 3, 2]])
case("shuffle_0d", "f32 f32", "3xf32", "%r = vector.shuffle %a, %b [1, 0, 1] : $a, $b", lambda a, b: [b, a, b])
case("interleave", "2x3xi8 2x3xi8", "2x6xi8", "%r = vector.interleave %a, %b : $a -> $r", lambda *ab: np.stack(ab, -1))
case("deinterleave", "2x6xi8", "2x3xi8", "%e, %r = vector.deinterleave %a : $a -> $r", lambda a: a[:, 1::2])
case(
    "extract_slice",
    "4x7xf32",
    "2x3xf32",
    "%r = vector.extract_strided_slice %a {offsets = [1, 2], sizes = [2, 3], strides = [1, 1]} : $a to $r",
    lambda a: a[1:3, 2:5],
)
case(
    "insert_slice",
    "2x3xf32 2x4x7xf32",
    "2x4x7xf32",
    "%r = vector.insert_strided_slice %a, %b {offsets = [1, 2, 3], strides = [1, 1]} : $a into $b",
    lambda a, b: updated(b, np.s_[1, 2:4, 3:6], a),
)
case(
    "elements",
    "2x2xi32",
    "3x1xi32",
    "%e:4 = vector.to_elements %a : $a\n%r = vector.from_elements %e#3, %e#0, %e#2 : $r",
    lambda a: a.ravel()[[3, 0, 2]],
)
case("extract_row", "2x4x3xf32", "3xf32", "%r = vector.extract %a[1, %two] : $r from $a", lambda a: a[1, 2])
case("extract_lane", "3x4xf32", "1xf32", "%r = vector.extract %a[%two, %two] : $r from $a", lambda a: a[2, 2])
case(
    "insert_row",
    "3xf32 4x2x3xf32",
    "4x2x3xf32",
    "%r = vector.insert %a, %b[%two, 1] : $a into $b",
    lambda a, b: updated(b, (2, 1), a),
)
for name, text in (("create", "%two, %two"), ("constant", "[2, 2]")):
    body = f"%r = vector.{name}_mask {text} : $r"
    case(f"{name}_mask", "", "3x5xi1", body, lambda: updated(np.zeros((3, 5)), np.s_[:2, :2], 1))
case("fma", "2x3xf64 2x3xf64 2x3xf64", "2x3xf64", "%r = vector.fma %a, %b, %c : $a", lambda a, b, c: a * b + c)


def unsigned(function):
    return lambda values: function(values.view(np.uint32))


REDUCERS = {
    "f32": {"add": np.sum, "mul": np.prod, "minnumf": min, "maxnumf": max, "minimumf": min, "maximumf": max},
    "i32": {"add": np.sum, "mul": np.prod, "minsi": min, "maxsi": max, "minui": unsigned(min), "maxui": unsigned(max)}
    | {kind: getattr(np, f"bitwise_{kind}").reduce for kind in ("and", "or", "xor")},
}
for element, reducers in REDUCERS.items():
    for kind, reducer in reducers.items():
        body = f"vector.mask %b {{ vector.reduction <{kind}>, %a, %z : $a into {element} }} : $b -> {element}"
        types, body = f"7x{element} 7xi1 1x{element}", scalar(body, element)
        case(f"{kind}_{element}", types, f"1x{element}", body, lambda a, b, c, f=reducer: f(np.append(a[b], c)))
for dims, kept in (((0,), "3x5x"), ((2,), "2x3x"), ((0, 2), "3x"), ((0, 1), "5x"), ((), "2x3x5x")):
    text = f"vector.multi_reduction <add>, %a, %c {list(dims)} : $a to $c"
    types, result, body = f"2x3x5xf32 2x3x5xi1 {kept}f32", f"{kept}f32", f"%r = vector.mask %b {{ {text} }} : $b -> $r"
    case(f"sum{kept}", types, result, f"%r = {text}", lambda a, b, c, dims=dims: a.sum(dims) + c)
    case(f"masked_sum{kept}", types, result, body, lambda a, b, c, dims=dims: (a * b).sum(dims) + c)
for spec in ("ik,kj->ij", "ki,jk->ji", "ik,k->i", "bik,bkj->bij", "ikl,lkj->ij"):
    shapes = ["".join(f"{'..bijkl'.index(dim)}x" for dim in each) for each in spec.replace("->", ",").split(",")]
    types, body = " ".join(f"{each}f32" for each in shapes), f"%r = {contraction(spec)} %a, %b, %c : $a, $b into $c"
    name = "contract_" + "_".join(shapes)
    case(name, types, f"{shapes[2]}f32", body, lambda a, b, c, spec=spec: np.einsum(spec, a, b) + c)
case(
    "contract_to_scalar",
    "2x3xi8 3x2xi8 1xi32",
    "1xi32",
    scalar(f"{contraction('ij,ji->')} %a, %b, %z : $a, $b into i32", "i32"),
    lambda a, b, c: (a.astype(int) * b.T).sum() + c,
)
case(
    "masked_contract",
    "2x4xi32 4x3xi32 2x3xi32 2x3x4xi1",
    "2x3xi32",
    f"%r = vector.mask %d {{ {contraction('ik,kj->ij', 'maxsi')} %a, %b, %c : $a, $b into $c }} : $d -> $r",
    lambda a, b, c, d: np.maximum((a[:, None] * b.T).max(-1, where=d, initial=-999), c),
)
case("outer", "2xi32 3xi32", "2x3xi32", "%r = vector.outerproduct %a, %b : $a, $b", np.outer)
case(
    "masked_outer",
    "2xf32 3xf32 2x3xf32 2x3xi1",
    "2x3xf32",
    "%r = vector.mask %d { vector.outerproduct %a, %b, %c : $a, $b } : $d -> $r",
    lambda a, b, c, d: np.outer(a, b) * d + c,
)
SCAN = "vector.scan <add>, %a, %b {{inclusive = {}, reduction_dim = {}}} : $a, $b"
case("scan", "3x4xi32 3xi32", "3x4xi32", "%r, %t = " + SCAN.format("true", 1), lambda a, b: a.cumsum(1))
case("scan_exclusive", "5xi32 i32", "5xi32", "%r, %t = " + SCAN.format("false", 0), lambda a, b: a.cumsum() - a + b)
case("scan_total", "3x4xi32 4xi32", "4xi32", "%t, %r = " + SCAN.format("true", 0), lambda a, b: a.sum(0))


def function(name, inputs, output, body, _):
    types = dict(zip("abcd", inputs, strict=False)) | {"r": output}
    lines = [f"func.func @{name}({''.join(f'%m{v}: memref<{t}>, ' for v, t in types.items())}%two: index) {{"]
    lines.append("%o = arith.constant 0 : index")
    for value, type in types.items():
        body = body.replace(f"${value}", f"vector<{type}>")
        place = f"%m{value}[{', '.join(['%o'] * type.count('x'))}] : memref<{type}>, vector<{type}>"
        lines.append(f"{body}\nvector.store %r, {place}" if value == "r" else f"%{value} = vector.load {place}")
    return "\n".join([*lines, "return }"])


def random_array(generator, type):
    *shape, element = type.split("x")
    choices = [0, 1] if element == "i1" else [*range(-9, 0), *range(1, 10)]
    return np.array(generator.choice(choices, tuple(map(int, shape))), ELEMENTS[element])


@pytest.fixture(scope="module")
def library():
    return mlirc.compile(mlirc.parse("\n".join(function(name, *parts) for name, parts in CASES.items())))


@pytest.mark.parametrize("name", CASES)
def test_matches_numpy(library, name):
    inputs, output, _, expected = CASES[name]
    generator = np.random.default_rng(0)
    for _ in range(4):
        *arrays, result = (random_array(generator, type) for type in (*inputs, output))
        library[name](*arrays, result, 2)
        np.testing.assert_array_equal(result.ravel(), np.ravel(expected(*arrays)).astype(result.dtype))
