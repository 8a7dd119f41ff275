"""The processor that code is made for."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite.binding as llvm

from mlirc.ir import CompileError
from mlirc.passes.machine import Machine

ARCHITECTURES = ("x86_64", "aarch64", "arm64")

# What this becomes tells the widest vectors of a processor that LLVM knows by name, and whether it has FMA and VNNI.
_PROBE = """define <16 x float> @probe(<16 x float> %a, <16 x float> %b) {
  %sum = call <16 x float> @llvm.fmuladd.v16f32(<16 x float> %a, <16 x float> %b, <16 x float> %b)
  ret <16 x float> %sum
}
define i32 @dot(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = sext <16 x i8> %b to <16 x i32>
  %products = mul <16 x i32> %x, %y
  %sum = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %products)
  ret i32 %sum
}"""


class Target(NamedTuple):
    triple: str
    cpu: str = ""
    features: str = ""

    @property
    def architecture(self) -> str:
        return self.triple.partition("-")[0].replace("arm64", "aarch64")

    def llvm_machine(self, level: int = 2) -> Any:
        return _llvm_machine(self, min(level, 2))

    def data_layout(self) -> str:
        return _data_layout(self.triple)

    def machine(self) -> Machine:
        return _machine(self)


@cache
def initialize() -> None:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    llvm.initialize_native_target()
    llvm.initialize_native_asmparser()


@cache
def _llvm_machine(target: Target, level: int) -> Any:
    """It is kept, as it builds its tables of instructions on first use. llvmlite's lock guards it."""
    initialize()
    kind = llvm.Target.from_triple(target.triple)
    return kind.create_target_machine(target.cpu, target.features, level, reloc="pic", codemodel="small")


@cache
def _data_layout(triple: str) -> str:
    return str(Target(triple).llvm_machine().target_data)


@cache
def host() -> Target:
    return Target(llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())


def find_target(triple: str | None = None, cpu: str | None = None) -> Target:
    """With neither, this machine. With a triple alone, any processor of that architecture."""
    if cpu == "native" or not (triple or cpu):
        if triple and triple.partition("-")[0] != host().triple.partition("-")[0]:
            raise CompileError(f"'native' is not a processor of target '{triple}'")
        return host()
    triple = triple or host().triple
    if triple.partition("-")[0] not in ARCHITECTURES:
        raise CompileError(f"target '{triple}' is not supported; its architecture must be x86_64 or aarch64")
    return Target(triple if "-" in triple else f"{triple}-unknown-linux-gnu", cpu or "")


def _host_l2_bytes() -> int:
    size = Path("/sys/devices/system/cpu/cpu0/cache/index2/size")
    return int(size.read_text().strip().rstrip("K")) << 10 if size.exists() else Machine().l2_bytes


@cache
def _machine(target: Target) -> Machine:
    if target == host():
        features = target.features.split(",")
        wide, medium, has_fma = "+avx512f" in features, "+avx" in features, "+fma" in features
        l2_bytes, has_quads = _host_l2_bytes(), ("+avx512vnni" if wide else "+avxvnni") in features
    else:
        from mlirc.backend.isolation import generate_apart

        try:
            code = generate_apart(_PROBE, target, 2, False, "asm", strict=True).decode()
        except CompileError:
            raise CompileError(f"LLVM knows no processor '{target.cpu}' for target '{target.triple}'") from None
        wide, medium, has_fma, l2_bytes = "zmm" in code, "ymm" in code, "vfmadd" in code, Machine().l2_bytes
        has_quads = "vpdpbusd" in code
    if not target.triple.startswith("x86_64"):
        return Machine(16, 32, True, l2_bytes)
    return Machine(64 if wide else 32 if medium else 16, 32 if wide else 16, has_fma, l2_bytes, True, has_quads, wide)
