from collections.abc import Collection
from typing import Any

from mlirc.ir import Op, Region, Value
from mlirc.syntax.format_printer import FormatPrinter
from mlirc.syntax.spellings import Spelling

class Printer(FormatPrinter):
    """What an op's `print` is given, just past the op's name."""

    def argument(self, value: Value, attributes: dict[str, Any] | None = None) -> None:
        """`%name: type`."""
    def signature(
        self, signature: Any, body: Region, input_attributes: Any, result_attributes: Any, is_variadic: bool = False
    ) -> None:
        """`signature` has `inputs` and `results`. The arguments have names if `body` has a block."""
    def region(
        self, region: Region, *, arguments: bool = True, terminator: bool = True, empty_block: bool = False
    ) -> None:
        """The options say whether to show the entry block's arguments, its terminator, and its label if empty."""
    def attributes(self, op: Op, elide: Collection[str] = (), *, keyword: bool = False) -> None:
        """The op's dictionary, less the fields named in `elide` and those at their default.

        The field of `operandSegmentSizes` is `segment_sizes`.
        """
    def body(self, op: Op) -> None:
        """The op in its own syntax, from just past its name."""

def to_bytes(
    root: Op,
    *,
    generic: bool = False,
    local_scope: bool = False,
    debug_info: bool = False,
    spelling: Spelling | None = None,
) -> bytearray:
    """The text of a verified op, ending in a newline."""

def to_text(root: Op, **options: Any) -> str:
    """The same for any op, with no final newline: one that does not verify is in the generic form."""
