"""Replaces calls with the bodies of their functions, callees first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from mlirc.dialects import cf, func
from mlirc.dialects.structured import inline_block
from mlirc.ir import Builder, Op
from mlirc.ir.traits import AFFINE_SCOPE, SYMBOL_TABLE
from mlirc.passes.cleanup.symbols import SymbolUses, visibility
from mlirc.rewrite.passes import find_pass, parse_pipeline, run_passes

MOST_COPIED_OPS = 10_000  # or functions that each call the next twice would grow exponentially


def _callees_first(functions: list[func.Func]) -> Iterator[Any]:
    """Each function with its calls, less those that close a cycle."""
    entered, finished = set(), set()
    pending: list[tuple[Any, Any]] = [(function, None) for function in reversed(functions)]
    while pending:
        function, calls = pending.pop()
        if calls is not None:
            yield function, [(call, callee) for call, callee in calls if callee in finished]
            if all(callee is not function for _, callee in calls):
                finished.add(function)
        elif function not in entered:
            entered.add(function)
            calls = [(call, call.lookup(call.callee)) for call in function.walk(func.Call)]
            pending += [(function, calls), *[(callee, None) for _, callee in calls]]


def _is_straight(function: func.Func) -> bool:
    entry = function.body.entry
    return entry.next is None and isinstance(entry.terminator, func.Return)


def _fits(call: func.Call, callee: func.Func, names: set[str]) -> bool:
    """Whether the body, which has ops of these names, is valid and means the same in the place of the call."""
    parent = call.block.parent
    at_top = parent.has_trait(AFFINE_SCOPE)
    if not at_top and any(name.startswith("affine.") for name in names):
        return False  # its symbols might become values that vary
    if not names.isdisjoint(("memref.alloca", "llvm.alloca")) and not (
        at_top and call.block is call.block.region.entry
    ):
        return False  # in a loop, the stack would grow
    return _is_straight(callee) or parent.name in ("func.func", "scf.execute_region")


def _take_body(call: func.Call, callee: func.Func, b: Builder) -> None:
    """`callee` is used up."""
    if _is_straight(callee):
        call.replace(inline_block(callee.body.entry, call, call.operands))
    else:
        head, blocks = call.block, callee.body.blocks
        tail = head.split_before(call)
        tail.region.take_blocks(callee.body, tail)
        with b.located(call), b.at_end(head):
            cf.jump(b, blocks[0], call.operands)
        for ending in [block.terminator for block in blocks]:
            if isinstance(ending, func.Return):
                with b.before(ending):
                    cf.jump(b, tail, ending.operands)
                ending.erase()
        call.replace([tail.add_argument(type) for type in call.result_types])
    callee.erase()


def _inline_calls(root: Op, threshold: int) -> None:
    b, uses = Builder(root), SymbolUses()
    counts = Counter(symbol for op in [root, *root.walk()] for symbol in uses.of(op))
    names: dict[Op, set[str]] = {}
    sizes: dict[Op, int] = {}
    for function, calls in _callees_first(root.walk(func.Func)):
        own = function.walk()
        names[function], sizes[function] = {op.name for op in own}, len(own)
        for call, callee in reversed(calls):
            if callee.is_external or callee.no_inline or call.no_inline or not _fits(call, callee, names[callee]):
                continue
            is_last_use = counts[callee] == 1 and visibility(callee) == "private"
            if 0 <= threshold * len(own) < 100 * sizes[callee] or (not is_last_use and sizes[callee] > MOST_COPIED_OPS):
                continue
            names[function] |= names[callee]
            sizes[function] += sizes[callee]
            counts[callee] -= 1
            if not is_last_use:
                counts.update(symbol for op in callee.walk() for symbol in uses.of(op))
                with b.before(call):
                    callee = b.clone(callee)
            _take_body(call, callee, b)
    for function in sizes:
        if (
            not function.is_erased
            and not counts[function]
            and visibility(function) == "private"
            and not function.is_external
        ):
            function.erase()


def inline(
    root: Op, *, default_pipeline: str = "canonicalize", max_iterations: int = 4, inlining_threshold: int = -1
) -> None:
    """Inline calls, then run `default-pipeline`. `inlining-threshold` limits a callee to a percentage of its caller."""
    if not root.has_trait(SYMBOL_TABLE):
        raise root.error("has no symbol table for inline to run on")
    if default_pipeline in ("", "canonicalize"):
        steps: Any = [find_pass(default_pipeline)] if default_pipeline else []
    else:
        steps = parse_pipeline(default_pipeline)
    for _ in range(max_iterations):
        _make_calls_direct(root)
        _inline_calls(root, inlining_threshold)
        for function in root.walk(func.Func):
            run_passes(function, steps, verify_each=False)
        if not any(map(_is_known, root.walk(func.CallIndirect))):
            return


def _is_known(call: func.CallIndirect) -> bool:
    return isinstance(call.callee.op, func.Constant)


def _make_calls_direct(root: Op) -> None:
    b = Builder(root)
    for call in filter(_is_known, root.walk(func.CallIndirect)):
        constant: Any = call.callee.op
        with b.before(call):
            call.replace(b.op(func.Call, call.callee_operands, callee=constant.value, types=call.result_types))
        if not constant.is_used:
            constant.erase()
