"""Measures the occupancy steps of an LLVM, which differ between versions."""

from dataclasses import replace

from ...model import Config, Module, Scheduled, Scheduler, read_module
from ...model.target import Cpu, Steps

# Every step of every CPU lies on these grids.
_COUNTS = {"vgpr": range(4, 780, 4), "sgpr": range(2, 412, 2)}
_WIDE_CLASSES = {"vgpr": "vreg", "sgpr": "sgpr"}


def probe_module(counts: list[tuple[str, int]]) -> Module:
    """One function for each bank and number of live registers."""
    ir, functions = "", ""
    for bank, count in counts:
        classes: list[str] = []
        missing = count
        for words in (32, 16, 8, 4, 2, 1):
            prefix = _WIDE_CLASSES[bank] if words > 1 else bank
            aligned = "_align2" if prefix == "vreg" else ""
            copies, missing = divmod(missing, words)
            classes += [f"{prefix}_{32 * words}{aligned}"] * copies
        defs = "".join(f", implicit-def %{n}:{name}" for n, name in enumerate(classes))
        uses = "".join(f", implicit %{n}" for n in range(len(classes)))
        ir += f"  define amdgpu_kernel void @{bank}{count}() #0 {{ ret void }}\n"
        functions += f"---\nname: {bank}{count}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n"
        functions += f"    S_NOP 0{defs}\n    S_NOP 0{uses}\n    S_ENDPGM 0\n"
    ir += '  attributes #0 = { "amdgpu-flat-work-group-size"="1,32" }\n'
    return read_module(f"--- |\n{ir}{functions}")


def measure_steps(scheduler: Scheduler, cpu: Cpu, config: Config) -> Cpu | None:
    """The CPU with the steps that this scheduler uses; None if it cannot schedule the probes."""
    counts = [(bank, count) for bank, grid in _COUNTS.items() for count in grid]
    features = f"+wavefrontsize{cpu.wave_size},{'+' if cpu.has_trap_handler else '-'}trap-handler"
    name = "" if cpu.name.startswith("generic") else cpu.name
    outcomes = scheduler.schedule(
        probe_module(counts), Config(name, (f"-mattr={features}",), config.triple)
    )
    most: dict[str, dict[int, int]] = {bank: {} for bank in _COUNTS}
    for (bank, count), outcome in zip(counts, outcomes, strict=True):
        if not isinstance(outcome, Scheduled) or not outcome.function.occupancy:
            return None
        most[bank][outcome.function.occupancy] = count

    def steps(bank: str) -> Steps:
        return tuple(sorted((count, waves) for waves, count in most[bank].items()))

    return replace(cpu, vgpr_steps=steps("vgpr"), sgpr_steps=steps("sgpr"))
