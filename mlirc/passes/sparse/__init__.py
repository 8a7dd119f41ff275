"""From sparse tensors to loops over the buffers that store them."""

from typing import Any


def is_sparse(type: Any) -> bool:
    """Does not load the dialect."""
    return getattr(getattr(type, "encoding", None), "full_name", None) == "#sparse_tensor.encoding"
