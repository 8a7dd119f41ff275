"""A store of the last few lanes writes those lanes alone, however its value and its mask were made."""

import numpy as np
import pytest

import mlirc

DTYPES = {"i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "f32": "f4", "f64": "f8"}
CASTS = [
    *(("trunci", *pair.split()) for pair in ("i16 i8", "i32 i8", "i32 i16", "i64 i8", "i64 i16", "i64 i32")),
    *(("fptosi", *pair.split()) for pair in ("f32 i8", "f32 i16", "f64 i16")),
]


def scheduled(cast, source, target, count):
    a, b = (f"memref<{count}x{each}, strided<[1]>>" for each in (source, target))
    return f"""%a = memref.subview %in[0] [{count}] [1] : !in to {a}
      %b = memref.subview %out[0] [{count}] [1] : !out to {b}
      linalg.map ins(%a : {a}) outs(%b : {b}) (%x: {source}, %old: {target}) {{
        %y = arith.{cast} %x : {source} to {target}
        linalg.yield %y : {target}
      }}"""


def by_hand(cast, source, target, count):
    return f"""%count = arith.constant {count} : index
      %mask = vector.create_mask %count : vector<70xi1>
      %x = vector.load %in[%first] : !in, vector<70x{source}>
      %y = arith.{cast} %x : vector<70x{source}> to vector<70x{target}>
      vector.maskedstore %out[%first], %mask, %y : !out, vector<70xi1>, vector<70x{target}>"""


def by_the_optimiser(cast, source, target, count):
    return f"""%count = arith.constant {count} : index
      affine.for %i = 0 to 80 {{
        %x = memref.load %in[%i] : !in
        %y = arith.{cast} %x : {source} to {target}
        %is_wanted = arith.cmpi ult, %i, %count : index
        scf.if %is_wanted {{ memref.store %y, %out[%i] : !out }}
      }}"""


def check(body, cast, source, target, level, counts=(1, 2, 9, 17, 33, 65)):
    text = f"!in = memref<80x{source}>\n!out = memref<80x{target}>\n" + "".join(
        f"""func.func @f{count}(%in: !in, %out: !out, %first: index) {{
          {body(cast, source, target, count)}
          return
        }}"""
        for count in counts
    )
    library = mlirc.compile(text, opt_level=level)
    for count in counts:
        library[f"f{count}"](np.arange(80, dtype=DTYPES[source]), out := np.full(80, -1, DTYPES[target]), 0)
        assert out.tolist() == [*range(count), *[-1] * (80 - count)], count


@pytest.mark.parametrize("level", [0, 3])
@pytest.mark.parametrize(("cast", "source", "target"), CASTS)
@pytest.mark.parametrize("body", [scheduled, by_hand, by_the_optimiser])
def test_narrowed_lanes_leave_their_neighbours_alone(body, cast, source, target, level):
    check(body, cast, source, target, level)
