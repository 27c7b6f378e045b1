"""Measures the occupancy steps of an LLVM, which differ between versions."""

from dataclasses import replace

from ...model import Config, Module, Scheduled, Scheduler, read_module
from ...model.target import Cpu, occupancy_at

# Every step of every CPU lies on these grids, up to more registers than can be addressed.
_COUNTS = {"vgpr": range(4, 1032, 4), "sgpr": range(2, 130, 2)}
_EARLIER_SGPR_STEPS = {
    False: ((48, 10), (56, 9), (64, 8), (72, 7), (80, 6), (128, 5)),
    True: ((80, 10), (88, 9), (100, 8), (128, 7)),
}
"""Of LLVM 19 and 22, before and from GFX8. The other steps are the same in the embedded LLVM."""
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


def measure_steps(scheduler: Scheduler, cpu: Cpu, config: Config, is_bounded: bool) -> Cpu | None:
    """The CPU with the steps that this scheduler uses; None if it cannot schedule the probes.

    If they are bounded by those of the known releases, a patch that undercounts cannot move them.
    """

    def probe(counts: list[tuple[str, int]]) -> dict[tuple[str, int], int] | None:
        found = occupancies(scheduler, cpu, config.triple, counts)
        if found and is_bounded:
            return {key: min(waves, _most_waves(cpu, *key)) for key, waves in found.items()}
        return found

    expected = {"vgpr": cpu.vgpr_steps, "sgpr": cpu.sgpr_steps}
    # Occupancy only falls as pressure grows, so both sides of each step confirm a whole table.
    edges = [
        (bank, count)
        for bank, steps in expected.items()
        for count in sorted(
            {_COUNTS[bank][-1], *(most + over for most, _ in steps for over in (0, 1))}
        )
        if count <= _COUNTS[bank][-1]
    ]
    found = probe(edges)
    if found is None:
        return None
    for bank in {
        bank for (bank, n), waves in found.items() if waves != occupancy_at(expected[bank], n)
    }:
        grid = probe([(bank, count) for count in _COUNTS[bank]])
        if grid is None:
            return None
        most = {waves: count for (_, count), waves in grid.items()}
        expected[bank] = tuple(sorted((count, waves) for waves, count in most.items()))
    return replace(cpu, vgpr_steps=expected["vgpr"], sgpr_steps=expected["sgpr"])


def _most_waves(cpu: Cpu, bank: str, count: int) -> int:
    if bank == "vgpr":
        return occupancy_at(cpu.vgpr_steps, count)
    earlier = _EARLIER_SGPR_STEPS["gfx8-insts" in cpu.features]
    return max(occupancy_at(steps, count) for steps in (cpu.sgpr_steps, earlier))


def occupancies(
    scheduler: Scheduler, cpu: Cpu, triple: str, counts: list[tuple[str, int]]
) -> dict[tuple[str, int], int] | None:
    features = f"+wavefrontsize{cpu.wave_size},{'+' if cpu.has_trap_handler else '-'}trap-handler"
    config = Config(
        "" if cpu.name.startswith("generic") else cpu.name, (f"-mattr={features}",), triple
    )
    outcomes = scheduler.schedule(probe_module(counts), config)
    waves = [o.function.occupancy or 0 if isinstance(o, Scheduled) else 0 for o in outcomes]
    return dict(zip(counts, waves, strict=True)) if all(waves) else None
