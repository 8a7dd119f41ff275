"""The optional instructions that LLVM may use for a processor, and where the processor says that it has them."""

from __future__ import annotations

from functools import cache

from mlirc.backend.target import Target

# Each with its bit in csrc/features.c.
_BITS = {
    "x86_64": """sse3 0 ssse3 9 fma 12 cx16 13 sse4.1 19 sse4.2 20 movbe 22 popcnt 23 avx 28 f16c 29 bmi 67 avx2 69
        bmi2 72 avx512f 80 avx512dq 81 avx512ifma 85 avx512cd 92 avx512bw 94 avx512vl 95 avx512vbmi 97 avx512vbmi2 102
        gfni 104 avx512vnni 107 avx512bitalg 108 avx512vpopcntdq 110 avxvnni 132 avx512bf16 133 lzcnt 165 sse4a 166
        xop 171 fma4 176 avx512fp16 215""",
    "aarch64": "lse 8 fullfp16 9 rdm 12 rcpc 15 dotprod 20 sve 22 fp16fml 23 sve2 65 i8mm 77 bf16 78",
}
BASELINES = {"x86_64": ("x86-64", "+sse2"), "aarch64": ("generic", "+neon")}
"""The processor and features that every one of the architecture has."""


def _inlined_features(target: Target, names: list[str]) -> set[str]:
    """LLVM does not list a processor's features, but it inlines only the functions that need no others."""
    from mlirc.backend.codegen import generate

    cpu = BASELINES[target.architecture][0]
    callees = "".join(
        f'define internal void @"needs.{name}"(ptr %p) "target-cpu"="{cpu}" "target-features"="+{name}" {{'
        " store volatile i8 0, ptr %p\n ret void }\n"
        for name in names
    )
    calls = "".join(f'call void @"needs.{name}"(ptr %p)\n' for name in names)
    text = f'target triple = "{target.triple}"\n{callees}define void @probe(ptr %p) {{ {calls} ret void }}'
    left = generate(text, target, 2, True, "ll").decode()
    return {name for name in names if f"@needs.{name}(" not in left}


@cache
def requirement_of(target: Target) -> str:
    """As `mlirc_require_features` takes it."""
    words = _BITS[target.architecture].split()
    names = words[::2]
    used = {each[1:] for each in target.features.split(",") if each[:1] == "+"} or _inlined_features(target, names)
    return " ".join(f"{name} {bit}" for name, bit in zip(names, words[1::2], strict=True) if name in used)
