"""`mlirc opt`: mlir-opt's command line. Flags take one dash or two and passes are flags, so argparse cannot read it."""

from __future__ import annotations

import gc
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from mlirc import catalog, plugins
from mlirc.cli import LOAD_HELP, TRACE_HELP, UsageError, report
from mlirc.ir import CompileError, Op, registry
from mlirc.ir.diagnostics import Source, suggestion
from mlirc.output import write_output
from mlirc.syntax.printer import to_bytes
from mlirc.syntax.reading import parse_source, read_source
from mlirc.syntax.spellings import find_spelling

if TYPE_CHECKING:
    from mlirc.rewrite.passes import Pass, Step

SPLIT_MARKER = b"// -----"

# Each flag's default, and its help. One whose default is a string takes a value.
FLAGS: dict[str, tuple[Any, str]] = {
    "o": ("-", "the output file"),
    "pass-pipeline": ("", "passes with nesting and options, such as 'builtin.module(func.func(cse))'"),
    "load": ("", LOAD_HELP),
    "trace-rewrites": (False, TRACE_HELP),
    "allow-unregistered-dialect": (False, "let ops, types and attributes of unknown dialects through"),
    "split-input-file": (False, "take each piece between lines of '// -----' on its own"),
    "verify-diagnostics": (False, "succeed if the errors are those that '// expected-error {{text}}' comments name"),
    "verify-roundtrip": (False, "check that the input prints, reads back, and prints the same"),
    "verify-each": (True, "verify after each pass"),
    "print-syntax": ("", f"print in another spelling: {', '.join(catalog.SPELLINGS)}"),
    "mlir-print-op-generic": (False, "print every op in the generic form"),
    "mlir-print-local-scope": (False, "print no aliases"),
    "mlir-print-debuginfo": (False, "print locations"),
    "mlir-print-ir-before": ("", "print the IR to standard error before these passes"),
    "mlir-print-ir-after": ("", "the same after these passes"),
    "mlir-print-ir-before-all": (False, "the same before every pass"),
    "mlir-print-ir-after-all": (False, "the same after every pass"),
    "mlir-timing": (False, "print the time of each pass to standard error"),
    "mlir-disable-threading": (False, "accepted; passes always run on one thread"),
    "show-dialects": (False, "list the dialects"),
    "help": (False, "show this"),
}


class Invocation:
    def __init__(self, arguments: list[str]) -> None:
        self.flags = {name: default for name, (default, _) in FLAGS.items()}
        self.passes: list[tuple[str, str]] = []
        self.seconds: dict[str, float] = {}
        inputs = []
        remaining = iter(arguments)
        for argument in remaining:
            if argument.startswith("-") and argument != "-":
                self._read_flag(argument, remaining)
            else:
                inputs.append(argument)
        if len(inputs) > 1:
            raise UsageError(f"takes one input file, but got {', '.join(inputs)}")
        self.input = inputs[0] if inputs else "-"
        spelling = self.flags["print-syntax"]
        if spelling and spelling not in catalog.SPELLINGS:
            raise UsageError(f"--print-syntax must be one of {', '.join(catalog.SPELLINGS)}")
        self.spelling = find_spelling(spelling) if spelling else None

    def _read_flag(self, argument: str, remaining: Iterator[str]) -> None:
        name, has_value, value = argument.lstrip("-").partition("=")
        name = {"h": "help", "p": "pass-pipeline"}.get(name, name)
        if name not in FLAGS and name not in catalog.PASSES:
            plugins.load_installed()
        if name in catalog.PASSES:
            self.passes.append((name, value))
        elif name not in FLAGS:
            raise UsageError(f"unknown pass or flag '{name}'{suggestion(name, [*FLAGS, *catalog.PASSES])}")
        elif isinstance(FLAGS[name][0], bool):
            self.flags[name] = value.lower() not in ("0", "false")
        else:
            self.flags[name] = value if has_value else next(remaining, None)
            if self.flags[name] is None:
                raise UsageError(f"'{argument}' needs a value")

    def steps(self) -> list[Step]:
        if not self.passes and not self.flags["pass-pipeline"]:
            return []
        from mlirc.rewrite.passes import PipelineError, find_pass, parse_pipeline

        if self.passes and self.flags["pass-pipeline"]:
            raise UsageError("--pass-pipeline cannot be combined with passes as flags")
        defaults = self.spelling.pass_options if self.spelling else lambda name: {}
        try:
            if self.passes:
                return [find_pass(name, options, **defaults(name)) for name, options in self.passes]
            return parse_pipeline(self.flags["pass-pipeline"], defaults)
        except PipelineError as problem:
            raise UsageError(problem) from None

    def printed(self, op: Op) -> bytearray:
        return to_bytes(
            op,
            generic=self.flags["mlir-print-op-generic"],
            local_scope=self.flags["mlir-print-local-scope"],
            debug_info=self.flags["mlir-print-debuginfo"],
            spelling=self.spelling,
        )

    def observe(self, step: Pass, op: Op, is_done: bool) -> None:
        self.seconds[step.name] = self.seconds.get(step.name, 0.0) + (1 if is_done else -1) * time.perf_counter()
        moment = "after" if is_done else "before"
        if self.flags[f"mlir-print-ir-{moment}-all"] or step.name in self.flags[f"mlir-print-ir-{moment}"].split(","):
            heading = f"// -----// IR Dump {moment.title()} {step.name} //----- //\n"
            sys.stderr.buffer.write(heading.encode() + self.printed(op) + b"\n")

    def process(self, source: Source, steps: list[Step]) -> bytearray:
        module = parse_source(source, self.flags["allow-unregistered-dialect"])
        if self.flags["verify-roundtrip"]:
            self.check_round_trip(module)
        if steps:
            from mlirc.rewrite.passes import run_passes

            run_passes(module, steps, verify_each=self.flags["verify-each"], observer=self.observe)
        output = self.printed(module)
        output += b"" if self.flags["mlir-print-local-scope"] else b"\n"
        return output

    def check_round_trip(self, module: Op) -> None:
        expected = to_bytes(module, generic=True)
        for text in (to_bytes(module), expected):
            again = parse_source(Source("<round trip>", bytes(text)), self.flags["allow-unregistered-dialect"])
            if to_bytes(again, generic=True) != expected:
                raise module.error("changes when it is printed and read back")

    def outcome(self, source: Source, steps: list[Step]) -> tuple[bytearray, list[CompileError]]:
        try:
            output, errors = self.process(source, steps), []
        except CompileError as problem:
            output, errors = bytearray(), [problem]
        if self.flags["verify-diagnostics"]:
            from mlirc.cli.expectations import surprises

            errors = surprises(source, errors)
        return output, errors


def _pieces(source: Source) -> Iterator[Source]:
    line = 1
    pieces: list[bytes] = []
    for text in source.text.split(SPLIT_MARKER):
        if pieces and text.startswith(b"-"):  # a longer rule is only a comment
            pieces[-1] += SPLIT_MARKER + text
        else:
            pieces.append(text)
    for text in pieces:
        yield Source(source.name, text, line)
        line += text.count(b"\n")


def _help() -> str:
    rows = [(name + "=VALUE" * isinstance(default, str), summary) for name, (default, summary) in FLAGS.items()]
    lines = ["usage: mlirc opt [FILE|-] [FLAG ...] [PASS[=OPTIONS] ...]", "", "flags:"]
    lines += [f"  --{name:38} {summary}" for name, summary in rows] + ["", "passes:"]
    for name in sorted(catalog.PASSES):
        function = catalog.pass_function(name)
        lines.append(f"  --{name:38} {(function.__doc__ or ' ').splitlines()[0]}")
        options = getattr(function, "__kwdefaults__", None) or {}
        lines += [f"      {key.replace('_', '-')}={default}" for key, default in options.items()]
    return "\n".join(lines)


def main(arguments: list[str]) -> int:
    invocation = Invocation(arguments)
    flags = invocation.flags
    if flags["help"] or flags["show-dialects"]:
        plugins.load_installed()
        dialects = sorted({*catalog.DIALECTS, *registry.dialects})
        print(_help() if flags["help"] else f"Available Dialects: {','.join(dialects)}")
        return 0
    gc.set_threshold(1_000_000)  # little of what a command makes is cyclic garbage
    steps, source = invocation.steps(), read_source(invocation.input)
    outputs, failed = [], False
    for piece in _pieces(source) if flags["split-input-file"] else [source]:
        output, errors = invocation.outcome(piece, steps)
        outputs.append(output)
        failed = failed or bool(errors)
        for error in errors:
            report(error)
    if len(outputs) > 1 or not failed:
        write_output(flags["o"], outputs[0] if len(outputs) == 1 else (SPLIT_MARKER + b"\n").join(outputs))
    if flags["mlir-timing"]:
        for name, seconds in invocation.seconds.items():
            print(f"{seconds:10.4f} s  {name}", file=sys.stderr)
    return int(failed)
