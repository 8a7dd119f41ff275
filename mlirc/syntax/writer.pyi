from typing import Any

class Writer:
    def write(self, *items: Any) -> None:
        """Strings, integers, values, blocks, types and attributes. A sequence of them gets commas between."""
    def show(self, item: Any) -> str:
        """The text that `write` would give."""
    def dictionary(self, entries: dict[str, Any], keyword: bool = False) -> None:
        """` {a = 1}` or ` attributes {a = 1}`, unless there are no entries."""
    def indent(self, levels: int) -> None: ...
    def newline(self, indent: int = 0) -> None:
        """Start a line, `indent` levels deeper from now on."""
