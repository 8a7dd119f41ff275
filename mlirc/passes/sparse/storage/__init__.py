"""From sparse tensors to the buffers that store them."""

from typing import Any

from mlirc.ir import Op
from mlirc.passes.bufferize.deallocation import free_buffers
from mlirc.passes.bufferize.one_shot import bufferize
from mlirc.passes.sparse.storage.buffer_rewrite import sparse_buffer_rewrite
from mlirc.passes.sparse.storage.codegen import sparse_tensor_codegen
from mlirc.passes.sparse.storage.expansion import expand_storage


def bufferize_and_free(root: Op, **options: Any) -> None:
    """Gives sparse and dense tensors their buffers, and frees them all. The options are those of `bufferize`."""
    sparse_tensor_codegen(root, create_sparse_deallocs=False)
    buffers = bufferize(root, **options)
    expand_storage(root, buffers)
    free_buffers(root, buffers)
    sparse_buffer_rewrite(root)
