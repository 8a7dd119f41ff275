"""Finding passes by name, giving them options, and running them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from mlirc import catalog, plugins
from mlirc.ir import CompileError, Op, verify
from mlirc.ir.diagnostics import LimitError, suggestion
from mlirc.rewrite.rules import Function

_TRUTH = {"1": True, "true": True, "": True, "0": False, "false": False}


class PipelineError(ValueError):
    """An unknown pass or option, or a pipeline that does not parse."""


class Pass(NamedTuple):
    name: str
    function: Callable[..., None]
    options: dict[str, Any]


class Nested(NamedTuple):
    """Steps for each op of that name (or `any`) directly inside the current one."""

    anchor: str
    steps: Sequence[Pass | Nested]


Step = Pass | Nested
Observer = Callable[[Pass, Op, bool], None]
"""Told of each pass before it runs, and again, with True, after."""


def register_pass(function: Function) -> Function:
    """Makes `function(root, *, option=default)` the pass of its name, with `-` for `_`."""
    name, code = function.__name__.replace("_", "-"), function.__code__
    if isinstance(catalog.PASSES.get(name), str):
        raise TypeError(f"there is a built-in pass called '{name}'")
    defaults = (function.__kwdefaults__ or {}).values()
    if code.co_argcount != 1 or sum(isinstance(each, int | str) for each in defaults) != code.co_kwonlyargcount:
        raise TypeError("a pass takes the op that it runs on, and keyword-only options with int, bool or str defaults")
    plugins.note_extension()
    catalog.PASSES[name] = function
    return function


def is_pass(name: str) -> bool:
    if name not in catalog.PASSES:
        plugins.load_installed()
    return name in catalog.PASSES


def find_pass(name: str, options: str = "", /, **values: Any) -> Pass:
    """`options` is text such as `a=1 b`; `values` are options as Python values, which the text overrides."""
    if not is_pass(name):
        raise PipelineError(f"unknown pass '{name}'{suggestion(name, list(catalog.PASSES))}")
    function = catalog.pass_function(name)
    defaults = getattr(function, "__kwdefaults__", None) or {}
    for option in options.split():
        key, _, text = option.partition("=")
        parameter = key.replace("-", "_")
        if parameter not in defaults:
            known = [each.replace("_", "-") for each in defaults]
            raise PipelineError(f"pass '{name}' has no option '{key}'{suggestion(key, known)}")
        try:
            values[parameter] = _option_value(text.strip("'\"{}"), defaults[parameter])
        except (ValueError, KeyError):
            raise PipelineError(f"'{text}' is not a value for option '{key}' of pass '{name}'") from None
    return Pass(name, function, values)


def _option_value(text: str, default: Any) -> Any:
    if isinstance(default, bool):
        return _TRUTH[text.lower()]
    return int(text) if isinstance(default, int) else text


def parse_pipeline(text: str, defaults: Callable[[str], dict[str, Any]] = lambda name: {}) -> list[Step]:
    """The steps for a module, with or without its name around them. `defaults` gives options by pass name."""
    from mlirc.syntax.grammars import parse_with

    def steps_of(sequence: Any) -> list[Step]:
        return [
            Nested(name, steps_of(rest[0]))
            if rule == "nested"
            else find_pass(name, "".join(rest)[1:-1], **defaults(name))
            for rule, name, *rest in sequence[1:]
        ]

    try:
        steps = steps_of(parse_with("pipelines.lark", text))
    except ValueError as problem:
        raise PipelineError(f"in the pass pipeline: {problem}") from None
    if len(steps) == 1 and isinstance(steps[0], Nested) and steps[0].anchor in ("builtin.module", "any"):
        return list(steps[0].steps)
    return steps


def run_passes(root: Op, steps: Iterable[Step], *, verify_each: bool = True, observer: Observer | None = None) -> None:
    for step in steps:
        if isinstance(step, Nested):
            for op in [op for region in root.regions for block in region.blocks for op in block.ops]:
                if op.name == step.anchor or (step.anchor == "any" and op.regions):
                    run_passes(op, step.steps, verify_each=verify_each, observer=observer)
            continue
        if observer:
            observer(step, root, False)
        try:
            step.function(root, **step.options)
        except RecursionError:
            raise CompileError(f"the IR is nested too deeply for pass '{step.name}'", root.location) from None
        except LimitError as problem:
            raise CompileError(f"in pass '{step.name}': {problem}", root.location) from None
        if verify_each:
            try:
                verify(root)
            except CompileError as problem:
                raise problem.with_note(f"the IR was valid before pass '{step.name}'") from None
        if observer:
            observer(step, root, True)
