"""Finds out whether a patch or a wrapper has made another strategy the default."""

from dataclasses import replace
from functools import lru_cache

from ...model import Config, Module, Scheduled, read_module
from ...properties import run_difference
from .logs import UnsupportedConfig
from .runner import Llvm

_MAX_OCCUPANCY = "-misched=gcn-max-occupancy"
_LOADS = 24


def has_other_default(llvm: Llvm, module: Module, config: Config) -> bool:
    """Whether naming max-occupancy changes this module's schedule, or no name changes any."""
    if config.option("misched") or config.option("amdgpu-sched-strategy"):
        return False
    try:
        differs = _differ(llvm, module, config, (), (_MAX_OCCUPANCY,))
        return bool(differs) or _overrides_strategies(llvm)
    except UnsupportedConfig:
        return False


@lru_cache(maxsize=16)
def _overrides_strategies(llvm: Llvm) -> bool:
    """As a wrapper does whose own flag comes last. In the probe, latency and pressure conflict."""
    flags = (_MAX_OCCUPANCY,), ("-misched=gcn-max-ilp",)
    return _differ(llvm, read_module(_probe()), Config("gfx900"), *flags) is False


def _differ(llvm: Llvm, module: Module, config: Config, *flags: tuple[str, ...]) -> bool | None:
    one, other = (llvm.schedule(module, replace(config, flags=config.flags + f))[0] for f in flags)
    if isinstance(one, Scheduled) and isinstance(other, Scheduled):
        return run_difference(one.function, other) is not None
    return None


def _probe() -> str:
    lines = ["%0:vreg_64 = IMPLICIT_DEF", "%1:vgpr_32 = IMPLICIT_DEF"]
    for n in range(2, 2 * _LOADS + 2, 2):
        lines += [
            f"%{n}:vreg_128 = GLOBAL_LOAD_DWORDX4 %0, {64 * n}, 0, implicit $exec"
            " :: (load (s128), addrspace 1)",
            f"%{n + 1}:vgpr_32 = V_ADD3_U32_e64 %{n - 1}, %{n}.sub0, %{n}.sub3, implicit $exec,"
            f" implicit %{n}",
        ]
    lines.append(f"S_ENDPGM 0, implicit %{2 * _LOADS + 1}")
    return "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    " + "\n    ".join(lines)
