"""Run by the build: parses the format of every built-in op, as importing lark costs more than most commands."""

import marshal

from mlirc.ir import registry
from mlirc.syntax.formats import PARSED_PATH, format_of
from mlirc.syntax.grammars import parse_with


def main() -> None:
    registry.load_everything()
    formats = {info.cls.syntax for info in registry.ops.values()}
    with open(PARSED_PATH, "wb") as file:
        marshal.dump(
            {text: marshal.dumps(parse_with("formats.lark", text)) for text in sorted(filter(None, formats))}, file
        )
    for info in registry.ops.values():
        format_of(info)


if __name__ == "__main__":
    main()
