"""Integer division is exact for all operands, and by zero raises."""

import numpy as np
import pytest

import mlirc

SIGNED = {
    "divsi": lambda a, b: int(a / b),
    "remsi": lambda a, b: a - b * int(a / b),
    "floordivsi": lambda a, b: a // b,
    "ceildivsi": lambda a, b: -(-a // b),
}
UNSIGNED = {"divui": lambda a, b: a // b, "remui": lambda a, b: a % b, "ceildivui": lambda a, b: -(-a // b)}
EDGES = [-128, -127, -8, -3, -1, 0, 1, 2, 3, 8, 126, 127]


def compiled(arguments, result, body):
    return mlirc.compile(mlirc.parse(f"func.func @f({arguments}) -> {result} {{ {body} \n return %r : {result} }}"))[
        "f"
    ]


def expected(name, a, b):
    exact = SIGNED[name](a, b) if name in SIGNED else UNSIGNED[name](a % 256, b % 256)
    return (exact + 128) % 256 - 128


@pytest.mark.parametrize("name", SIGNED | UNSIGNED)
def test_scalars(name):
    divide = compiled("%a: i8, %b: i8", "i8", f"%r = arith.{name} %a, %b : i8")
    pairs = [(a, b) for a in EDGES for b in EDGES if b]
    assert [divide(a, b) for a, b in pairs] == [expected(name, a, b) for a, b in pairs]
    with pytest.raises(RuntimeError, match="division by zero"):
        divide(1, 0)


@pytest.mark.parametrize("name", ["floordivsi", "ceildivsi"])
@pytest.mark.parametrize("divisor", [-3, -1, 3, 8])
def test_constant_divisors(name, divisor):
    divide = compiled("%a: i8", "i8", f"%b = arith.constant {divisor} : i8 \n %r = arith.{name} %a, %b : i8")
    assert [divide(a) for a in EDGES] == [expected(name, a, divisor) for a in EDGES]


@pytest.mark.parametrize(
    ("arguments", "result", "body"),
    [
        ("%a: index, %b: index", "index", "%r = index.floordivs %a, %b"),
        ("%a: index, %b: index", "index", "%r = affine.apply affine_map<(a)[b] -> (a floordiv b)>(%a)[%b]"),
        (
            "%a: i32, %b: i32",
            "i32",
            """%dividends = vector.broadcast %a : i32 to vector<2x2xi32>
            %divisors = vector.insert %b, %dividends[1, 0] : i32 into vector<2x2xi32>
            %quotients = arith.divsi %dividends, %divisors : vector<2x2xi32>
            %r = vector.extract %quotients[1, 0] : i32 from vector<2x2xi32>""",
        ),
    ],
)
def test_other_divisions_by_zero_raise(arguments, result, body):
    divide = compiled(arguments, result, body)
    assert divide(7, 2) == 3
    with pytest.raises(RuntimeError, match="division by zero"):
        divide(7, 0)


def test_tensors():
    type = "tensor<?xi32>"
    divide = compiled(f"%a: {type}, %b: {type}", type, f"%r = arith.divsi %a, %b : {type}")
    dividends, divisors = np.arange(37, dtype=np.int32), np.full(37, 3, np.int32)
    np.testing.assert_array_equal(divide(dividends, divisors), dividends // 3)
    divisors[20] = 0
    with pytest.raises(RuntimeError, match="division by zero"):
        divide(dividends, divisors)
