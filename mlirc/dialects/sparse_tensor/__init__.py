"""Tensors that store only some of their elements."""

# ruff: noqa: F403

from mlirc.dialects.sparse_tensor.buffers import *
from mlirc.dialects.sparse_tensor.encoding import *
from mlirc.dialects.sparse_tensor.iteration import *
from mlirc.dialects.sparse_tensor.storage import *
from mlirc.ir import Dialect

Dialect("sparse_tensor", rare="mlirc.dialects.sparse_tensor.legacy")
