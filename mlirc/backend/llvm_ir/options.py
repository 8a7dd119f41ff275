"""The attributes of a function or a call as a whole."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mlirc.ir import Attribute
from mlirc.ir.attributes import ArrayAttr, StringAttr
from mlirc.ir.spelling import quoted

_KEYWORDS = {
    "convergent": "convergent",
    "no_inline": "noinline",
    "always_inline": "alwaysinline",
    "inline_hint": "inlinehint",
    "no_unwind": "nounwind",
    "will_return": "willreturn",
    "optimize_none": "optnone",
    "arm_streaming": '"aarch64_pstate_sm_enabled"',
    "arm_locally_streaming": '"aarch64_pstate_sm_body"',
    "arm_streaming_compatible": '"aarch64_pstate_sm_compatible"',
} | {f"arm_{use}_za": f'"aarch64_{use}_za"' for use in ("new", "in", "out", "inout", "preserves")}

# The attributes that LLVM knows by keyword. It takes any other as a string.
_KNOWN = """alignstack allockind allocsize alwaysinline builtin cold convergent disable_sanitizer_instrumentation hot
    inlinehint jumptable minsize mustprogress naked nobuiltin nocallback nocf_check noduplicate nofree noimplicitfloat
    noinline nomerge nonlazybind noprofile norecurse noredzone noreturn nosync nounwind null_pointer_is_valid
    optforfuzzing optnone optsize presplitcoroutine returns_twice safestack sanitize_address sanitize_hwaddress
    sanitize_memory sanitize_memtag sanitize_thread shadowcallstack speculatable speculative_load_hardening ssp sspreq
    sspstrong strictfp uwtable willreturn"""

_STRINGS = """target_cpu tune_cpu reciprocal_estimates prefer_vector_width denormal_fp_math denormal_fp_math_f32
    fp_contract instrument_function_entry instrument_function_exit frame_pointer"""


def _pair(name: str, value: str) -> str:
    return f"{quoted(name)}={quoted(value)}"


def _passed_through(item: Attribute) -> str:
    parts = item.items if isinstance(item, ArrayAttr) else (item,)
    if len(parts) not in (1, 2) or not all(isinstance(each, StringAttr) for each in parts):
        raise ValueError("each item of 'passthrough' must be a string, or a pair of them")
    name, *value = (each.value for each in parts)
    if name in _KNOWN.split():
        return f"{name}({int(value[0])})" if value else name
    return _pair(name, *value) if value else quoted(name)


def _memory(effects: Any) -> str:
    places = {"argmem": "argMem", "inaccessiblemem": "inaccessibleMem", "errnomem": "errnoMem"}
    places |= {"target_mem0": "targetMem0", "target_mem1": "targetMem1"}
    return f"memory({effects['other']}{''.join(f', {place}: {effects[key]}' for place, key in places.items())})"


def _string_option(name: str, text: Callable[[Any], str]) -> Callable[[Any], str]:
    return lambda value: _pair(name.replace("_", "-"), text(value))


_VALUED: dict[str, Callable[[Any], str]] = {
    "passthrough": lambda items: " ".join(map(_passed_through, items.items)),
    "memory_effects": _memory,
    "vscale_range": lambda limits: f"vscale_range({limits['minRange'].value}, {limits['maxRange'].value})",
    "uwtable_kind": lambda kind: "" if kind.value == "none" else f"uwtable({kind.value})",
    "target_features": _string_option("target_features", lambda held: ",".join(held.features)),
    **{name: _string_option(name, lambda held: held.value) for name in _STRINGS.split()},
    **{name: _string_option(name, str) for name in ("no_infs_fp_math", "no_nans_fp_math", "no_signed_zeros_fp_math")},
}


def option_words(attributes: dict[str, Attribute]) -> str:
    """Each follows a space. Those that only a GPU's code generator reads are dropped."""
    words = [_KEYWORDS[name] for name in attributes if name in _KEYWORDS]
    words += [_VALUED[name](value) for name, value in attributes.items() if name in _VALUED]
    return "".join([f" {word}" for word in words if word])
