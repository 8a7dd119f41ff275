"""Ops that write a destination, but are not one loop nest over affine maps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.dialects import views
from mlirc.dialects.arith.operators import known, tiles
from mlirc.dialects.linalg.structured import Array, results_for
from mlirc.dialects.views.shapes import check_same_element
from mlirc.ir import Attr, Derived, Op, Operand, Operands, OptionalOperand, Result, Value
from mlirc.ir.constraints import RankedTensor
from mlirc.ir.kinds import I64, Enumeration, I64Array
from mlirc.ir.traits import PURE, PURE_ON_TENSORS
from mlirc.ir.types import Size, element_of, i32, index, sizes_agree, spell_size

_INS_OUTS = "`ins` `(` $input `:` type($input) `)` `outs` `(` $output `:` type($output) `)`"


def _check_shape(op: Op, what: str, shape: Sequence[Size], expected: Sequence[Size]) -> None:
    if not sizes_agree(shape, expected):
        raise op.error(f"expected {what} to have the shape [{', '.join(map(spell_size, expected))}]")


class _IntoOutput(Op, traits=PURE_ON_TENSORS):
    input = Operand(Array)
    output = Operand(Array)

    def tied_operand(self, result: Value) -> Value:
        return self.output

    def verify_signature(self) -> None:
        check_same_element(self, self.input.type, self.output.type)
        _check_shape(self, "the output", self.output.type.shape, self.output_shape())


class Softmax(_IntoOutput, name="linalg.softmax"):
    dimension = Attr(I64)
    results = results_for("output")
    syntax = f"attr-dict `dimension` `(` $dimension `)` {_INS_OUTS} (`->` type($results)^)?"

    def output_shape(self) -> Sequence[Size]:
        if not 0 <= self.dimension < self.input.type.rank:
            raise self.error("incorrect dimension specified")
        return self.input.type.shape


def _of_rank(rank: int) -> Operand:
    return Operand(RankedTensor.where(f"{rank}D tensor", lambda type: type.rank == rank))


class Winograd(_IntoOutput):
    """A step of the convolution F(m, r), which gives `m` outputs of a filter of size `r` from one tile of input.

    It leaves the height or the width alone where that of the tile is 1.
    """

    fmr = Attr(Enumeration("F_2_3 F_4_3 F_2_5", i32))
    result = Result(like="output")
    syntax = f"attr-dict `fmr` `(` $fmr `)` {_INS_OUTS} `->` type($result)"

    @property
    def m_r_tile(self) -> tuple[int, int, int]:
        m, r = map(int, self.fmr.split("_")[1:])
        return m, r, m + r - 1


class WinogradFilterTransform(Winograd, name="linalg.winograd_filter_transform"):
    input = _of_rank(4)
    output = _of_rank(4)

    def output_shape(self) -> Sequence[Size]:
        (_, r, tile), (filters, *window, channels) = self.m_r_tile, self.input.type.shape
        if window not in ([r, r], [r, 1], [1, r]):
            raise self.error(f"expected the filter's height and width to be {r} or 1, and not both 1")
        return *(tile if size == r else 1 for size in window), channels, filters


class WinogradInputTransform(Winograd, name="linalg.winograd_input_transform"):
    input = _of_rank(4)
    output = _of_rank(6)

    def output_shape(self) -> Sequence[Size]:
        (m, r, tile), (batch, *image, channels) = self.m_r_tile, self.input.type.shape
        window = [1 if size == 1 else tile for size in self.output.type.shape[:2]]
        counts = [n if n is None or size == 1 else (n - r + 1) // m for n, size in zip(image, window, strict=True)]
        return *window, *counts, batch, channels


class WinogradOutputTransform(Winograd, name="linalg.winograd_output_transform"):
    input = _of_rank(6)
    output = _of_rank(4)

    def output_shape(self) -> Sequence[Size]:
        (m, _, tile), (height, width, *counts, batch, filters) = self.m_r_tile, self.input.type.shape
        if not {height, width} <= {1, tile, None}:
            raise self.error(f"expected the input's height and width to be {tile} or 1")
        pairs = zip((height, width), counts, strict=True)
        return batch, *(None if None in (size, n) else n * min(size, m) for size, n in pairs), filters


_TILING = """(`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos
    `inner_tiles` `=` custom<DynamicIndexList>($inner_tiles, $static_inner_tiles)
    `into` $dest attr-dict `:` type($source) `->` type($dest)"""


class Relayout(Op, traits=PURE):
    """Copies between a `plain` tensor and a `packed` one.

    The packed one counts tiles in its outer dimensions, which may be permuted, and has the tile's dimensions last.
    """

    source = Operand(RankedTensor)
    dest = Operand(RankedTensor)
    outer_dims_perm = Attr(I64Array, default=(), optional=True)
    inner_dims_pos = Attr(I64Array)
    static_inner_tiles = Attr(views.StaticIndices)
    result = Result(like="dest")

    def tied_operand(self, result: Value) -> Value:
        return self.dest

    @property
    def tile_sizes(self) -> dict[int, Any]:
        """An `Index` for each tiled dimension of the plain tensor, in the order that the packed one has them."""
        sizes = views.mixed(self.static_inner_tiles, self.inner_tiles)
        return dict(zip(self.inner_dims_pos, map(known, sizes), strict=True))

    @property
    def outer_order(self) -> Sequence[int]:
        return self.outer_dims_perm or range(self.plain.type.rank)

    def packed_sizes(self, plain: Sequence[Any], tile_sizes: dict[int, Any]) -> list[Any]:
        """Of `Index`es, or of `Size`s."""

        def count(size: Any, tile: Any) -> Any:
            return None if size is None or tile is None else tiles(size, tile)

        return [*(count(plain[axis], tile_sizes.get(axis, 1)) for axis in self.outer_order), *tile_sizes.values()]

    def verify_signature(self) -> None:
        plain, packed, positions = self.plain.type, self.packed.type, self.inner_dims_pos
        if len(set(positions) & set(range(plain.rank))) != len(positions):
            raise self.error("invalid inner_dims_pos vector")
        if sorted(self.outer_order) != list(range(plain.rank)):
            raise self.error("outer_dims_perm must be a permutation or empty")
        views.check_list(self, "inner_tiles", len(positions))
        if any(tile is not None and tile <= 0 for tile in self.static_inner_tiles):
            raise self.error("tile sizes must be positive")
        static_tiles = dict(zip(positions, self.static_inner_tiles, strict=True))
        _check_shape(self, "the packed tensor", packed.shape, self.packed_sizes(plain.shape, static_tiles))
        check_same_element(self, plain, packed)

    def verify(self) -> None:
        inner = self.packed.type.shape[self.plain.type.rank :]
        for tile, static, size in zip(self.tile_sizes.values(), self.static_inner_tiles, inner, strict=True):
            if tile == 0:
                raise self.error("tile sizes must be positive")
            if size != static:
                raise self.error("mismatch between the inner tile sizes and the last dimensions of the packed type")


class Pack(Relayout, name="linalg.pack"):
    padding_value = OptionalOperand(like=Derived(element_of, "source"))
    inner_tiles = Operands(index)
    syntax = f"$source (`padding_value` `(` $padding_value^ `:` type($padding_value) `)`)? {_TILING}"
    result_names = "pack"

    @property
    def plain(self) -> Value:
        return self.source

    @property
    def packed(self) -> Value:
        return self.dest

    def verify(self) -> None:
        super().verify()
        for axis, tile in () if self.padding_value else self.tile_sizes.items():
            divisor = tile if isinstance(tile, int) else self.dest.type.shape[self.outer_order.index(axis)]
            if (self.source.type.shape[axis] or 0) % (divisor or 1):
                raise self.error("needs a padding_value, as its tiles do not divide the source")


class UnPack(Relayout, name="linalg.unpack"):
    inner_tiles = Operands(index)
    syntax = f"$source {_TILING}"
    result_names = "unpack"

    @property
    def plain(self) -> Value:
        return self.dest

    @property
    def packed(self) -> Value:
        return self.source
