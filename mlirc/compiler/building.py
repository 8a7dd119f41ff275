"""Takes a module down the road, and notes what its entry functions looked like on the way."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from mlirc.dialects.functions import FunctionLike
from mlirc.ir import CompileError, Op
from mlirc.ir.diagnostics import Place, suggestion
from mlirc.passes.pipeline import Options, lower


class Signature(NamedTuple):
    """A function as its callers see it, tensors and all."""

    name: str
    inputs: tuple[Any, ...]
    results: tuple[Any, ...]
    input_names: tuple[str | None, ...]
    result_names: tuple[str | None, ...]
    place: Place | None

    def label(self, number: int) -> str:
        """What messages call an input, or past those a result."""
        name = (*self.input_names, *self.result_names)[number]
        return f"input '{name}'" if name else f"argument {number + 1} of '{self.name}'"


def _names(dictionaries: Any, count: int) -> tuple[str | None, ...]:
    return (
        tuple(getattr(each.get("onnx.name"), "value", None) for each in dictionaries)
        if dictionaries
        else (None,) * count
    )


def _signature(function: FunctionLike) -> Signature:
    inputs, results = function.function_type.inputs, function.function_type.results
    names = _names(function.arg_attrs, len(inputs)), _names(function.res_attrs, len(results))
    return Signature(function.sym_name, inputs, results, *names, function.location)


def defined_functions(module: Op) -> dict[str, FunctionLike]:
    return {
        op.sym_name: op for op in module.regions[0].entry.ops if isinstance(op, FunctionLike) and not op.is_external
    }


def make_internal(functions: Iterable[Any]) -> None:
    """Keeps lowered functions out of the symbol table, and lets LLVM drop each once it is inlined."""
    for function in functions:
        if function.linkage == "external" and not function.attribute("comdat"):
            function.linkage = "internal"
            function.set_attribute("visibility_", None)


def _is_exported(function: FunctionLike) -> bool:
    is_internal = getattr(function, "linkage", None) in ("internal", "private")
    return function.is_public and not is_internal and not getattr(function.function_type, "is_variadic", False)


def build(
    module: Op, options: Options, entries: Collection[str] | None, prepare: Callable[[FunctionLike], None]
) -> tuple[list[Signature], bool]:
    """Lower `module` in place; gives the entries' signatures, and whether LLVM's optimiser is needed.

    `entries` defaults to the public functions. `prepare` may set the attributes that decide how each is called.
    """
    lower(module, options, stop_after="linalg")
    defined = defined_functions(module)
    for name in entries or ():
        if name not in defined:
            raise CompileError(
                f"the module defines no function '{name}'{suggestion(name, list(defined))}", module.location
            )
    functions = [each for name, each in defined.items() if (_is_exported(each) if entries is None else name in entries)]
    for function in functions:
        function.sym_visibility = None  # so that no pass takes it for unused
        prepare(function)
    signatures = list(map(_signature, functions))
    return signatures, lower(module, options, start_after="linalg").has_unscheduled_loops
