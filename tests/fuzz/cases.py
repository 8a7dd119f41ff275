"""What the fuzzer starts from, how it changes a case, and what must hold for every case."""

import re
from pathlib import Path

import mlirc
from mlirc.compiler.files import compile_to
from mlirc.compiler.outputs import settings_for
from mlirc.ir.diagnostics import InternalError, Source
from mlirc.ir.types import VectorType
from mlirc.syntax.printer import to_bytes
from mlirc.syntax.reading import parse_source
from tests.differential.programs import Program, module_text

LONGEST = 6000
TOKEN = re.compile(rb'"[^"\n]*"|[%@^#!]?[a-zA-Z_][\w.$]*|%\w+|-?\d+(?:\.\d+)?|->|\s+|.', re.DOTALL)
NUMBERS = b"0 1 -1 2 3 7 64 ? 0.0 4294967296 9223372036854775807 -9223372036854775808".split()
ELEMENTS = (
    b"i0 i1 i7 i8 i32 i64 i128 si32 ui8 index f16 bf16 f32 f64 f80 f128 f8E4M3FN complex<f32> !llvm.ptr none".split()
)
ELEMENT = re.compile(rb"(?<![a-wyz%_])(?:[if]\d+|index)\b")


def seeds():
    """Each piece and each function of the tests' own MLIR, and some random programs."""
    found = {module_text([Program(seed)]).encode() for seed in range(300)}
    for path in Path(__file__).parents[1].rglob("*.mlir"):
        for piece in path.read_bytes().split(b"// -----"):
            piece = re.sub(rb"\s*//.*", b"", piece)
            aliases = b"".join(re.findall(rb"^[#!].*\n", piece, re.MULTILINE))
            found |= {piece, *(aliases + each for each in re.findall(rb"(?ms)^\w+\.func .*?^}", piece))}
    return sorted(each for each in found if len(each) <= LONGEST)


def _kind(token):
    return token.partition(b".")[0] if b"." in token[1:] and token[:1].isalpha() else re.sub(rb"\w+", b"a", token)


def mutated(text, chooser, donors):
    """Most changes keep the syntax, so that they reach the verifier and the passes."""
    tokens, lines, choice = TOKEN.findall(text) or [b""], text.split(b"\n"), chooser.randrange(10)
    at, line = chooser.randrange(len(tokens)), chooser.randrange(len(lines))
    numbers = [match.span() for match in re.finditer(rb"(?<![a-wyz%\d])\d+|\?", text)]
    if choice < 2 and (elements := ELEMENT.findall(text)):
        old, new = chooser.choice(elements), chooser.choice(ELEMENTS)
        return ELEMENT.sub(lambda match: new if match[0] == old else match[0], text)
    if choice == 2 and numbers:
        start, end = chooser.choice(numbers)
        return text[:start] + chooser.choice(NUMBERS) + text[end:]
    if choice == 3 and (sizes := re.findall(rb"(?<=[<x])(?:\d+|\?)x", text)):
        size = re.escape(chooser.choice(sizes))
        return re.sub(rb"(?<=[<x])" + size, chooser.choice((b"0x", b"1x", b"?x", b"", b"2x3x", b"[4]x", b"*x")), text)
    if choice < 7:
        at = chooser.choice([n for n, token in enumerate(tokens) if len(token.strip()) > 1] or [at])
        others = tokens if tokens[at][:1] in b"%@^" else TOKEN.findall(chooser.choice(donors)) + tokens
        tokens[at] = chooser.choice([each for each in others if _kind(each) == _kind(tokens[at])])
    elif choice == 7:
        tokens[at : at + chooser.randint(1, 4)] = chooser.choice(([], [chooser.choice(tokens)]))
    else:
        moved = lines.pop(line) if choice == 8 else chooser.choice(chooser.choice((text, *donors)).split(b"\n"))
        lines.insert(chooser.randint(0, len(lines)), moved) if chooser.random() < 0.6 else None
        return b"\n".join(lines)
    return b"".join(tokens)


def reraise(text, problem):
    raise problem.__cause__


def check(text, on_internal_error=reraise):
    """Whatever verifies prints, reads back, and then compiles or gets a diagnostic."""
    try:
        module = parse_source(Source("<case>", text))
    except mlirc.CompileError as problem:
        assert problem.place and str(problem)
        return
    for generic in (True, False):
        printed = bytes(to_bytes(module, generic=generic))
        again = to_bytes(parse_source(Source("<printed>", printed)), generic=generic)
        assert again == printed or b"affine" in printed  # as upstream, `a + (b - 1)` prints flat and then simplifies
    is_quick = all(type.size <= 256 for type in module.value_types() if isinstance(type, VectorType))  # for LLVM
    try:
        compile_to(module, settings_for("obj" if is_quick else "llvm", level=len(text) % 2 * 3))
    except mlirc.CompileError as problem:
        if isinstance(problem, InternalError):  # it is a diagnostic, but shows a pass to mend
            on_internal_error(text, problem)
