"""From tensors to buffers, and the freeing of those."""

from typing import Any

from mlirc.ir import Op
from mlirc.passes.bufferize.deallocation import free_buffers
from mlirc.passes.bufferize.one_shot import bufferize


def bufferize_and_free(root: Op, **options: Any) -> None:
    """Bufferizes, and frees exactly the buffers which that made. The options are those of `bufferize`."""
    free_buffers(root, bufferize(root, **options))
