"""The sizes of blocks and of register tiles."""

from __future__ import annotations

from mlirc.dialects.arith.operators import Index, tiles
from mlirc.passes.schedule.kernel import Kernel

MOST_ROWS = 8  # each takes an address register
NEAR_ROW_BYTES = 1024  # rows that are further apart may all fall into one set of the cache
SUMS_IN_FLIGHT = 10  # the latency of a multiply-add, times the units that do them


def even_block(extent: Index, most: int) -> int:
    """The size of the fewest equal blocks of at most `most`."""
    return tiles(extent, tiles(extent, most)) if isinstance(extent, int) and extent else most


def register_tile(kernel: Kernel, rows: int, columns: int, row_bytes: int | None = 0) -> tuple[int, int]:
    """Its height and width: as many accumulators as the registers hold beside a row of the panel and a broadcast."""
    free = kernel.machine.vector_registers - (1 if kernel.machine.has_fma else 2)
    most_vectors = min(free // (min(rows, 6) + 1), 8)
    vectors = even_block(tiles(columns, kernel.lanes), most_vectors)
    are_near = row_bytes is not None and row_bytes < NEAR_ROW_BYTES
    height = min(rows, (free - vectors) // vectors, 2 * MOST_ROWS if vectors == 1 and are_near else MOST_ROWS)
    # The rows that are left over make a lower tile, which has too few sums to keep the processor busy.
    heights = range(height, (height - 1) * 2 // 3, -1)
    return min(heights, key=lambda each: _rows_cost(rows, each, vectors)), vectors * kernel.lanes


def _rows_cost(rows: int, height: int, vectors: int) -> float:
    whole, rest = divmod(rows, height)

    def cost(tile_height: int) -> float:
        return max(tile_height * vectors, SUMS_IN_FLIGHT) + vectors / 4

    return whole * cost(height) + (cost(rest) if rest else 0)
