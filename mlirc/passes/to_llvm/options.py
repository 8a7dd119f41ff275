"""The options that all the passes to the llvm dialect take."""

from __future__ import annotations

from collections.abc import Callable

from mlirc import catalog
from mlirc.ir import CompileError, Op
from mlirc.passes.to_llvm.conventions import BarePointers
from mlirc.passes.to_llvm.converter import LLVMConverter
from mlirc.syntax.spellings import find_spelling


def llvm_pass(lower: Callable[[Op, LLVMConverter], None]) -> Callable[..., None]:
    """Make a pass of `lower(root, converter)`.

    - `min-alignment`: every `memref.alloc` is aligned at least to this many bytes.
    - `recoverable`: a failed assertion calls the runtime's `mlirc_fail`, and a size that overflows cannot be allocated.
    - `spelling`: use the pointer types and the calling convention of another spelling.
    """

    def run(
        root: Op,
        *,
        min_alignment: int = 0,
        recoverable: bool = False,
        spelling: str = "",
        use_bare_ptr_memref_call_conv: bool = False,
        use_opaque_pointers: bool = True,
        index_bitwidth: int = 64,
    ) -> None:
        for is_wrong, problem in (
            (min_alignment < 0 or min_alignment.bit_count() > 1, "min-alignment must be a power of two"),
            (spelling and spelling not in catalog.SPELLINGS, f"there is no spelling '{spelling}'"),
            (not (use_opaque_pointers or spelling), "MLIR 22 has only opaque pointers"),
            (index_bitwidth not in (0, 64), "an index is 64 bits wide on every target"),
        ):
            if is_wrong:
                raise CompileError(problem, root.location)
        cls = catalog.load(find_spelling(spelling).llvm_converter) if spelling else LLVMConverter
        converter = cls(root, min_alignment=min_alignment, recoverable=recoverable)
        if use_bare_ptr_memref_call_conv:
            converter.convention = BarePointers
        lower(root, converter)

    run.__doc__ = lower.__doc__
    return run
