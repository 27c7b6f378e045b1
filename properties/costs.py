"""What a schedule costs: by the build's own assembly, or else by an estimate."""

from dataclasses import dataclass, replace

from ..model import Function, Resources, Scheduled
from ..model.target import Cpu
from .invariants.budgets import least_waves
from .length import estimated_cycles
from .pressure import region_pressures
from .schedule import Schedule

_FROM_PRESSURE = ("waves", "spills", "vgprs", "agprs", "sgprs")


@dataclass(frozen=True, slots=True)
class Costs:
    """None is what is not known."""

    waves: int | None
    spills: int | None
    scratch: int | None
    cycles: int
    vgprs: int | None
    agprs: int | None
    sgprs: int | None
    estimated: tuple[str, ...] = ("cycles",)


def compared_costs(schedule: Schedule, other: Scheduled) -> tuple[Costs, Costs] | None:
    """Of the output, and of another for the same input. None for a CPU that the tables lack.

    Waves beyond what either records do not count: the workgroup's size or its LDS forbid them.
    """
    if not (cpu := schedule.cpu):
        return None
    ours, theirs = schedule.after, other.function
    least = least_waves(schedule, cpu.wave_size)
    most = max(function.occupancy or cpu.max_waves for function in (ours, theirs))
    if not (schedule.resources and other.resources):
        return _from_pressure(ours, cpu, least, most), _from_pressure(theirs, cpu, least, most)
    new = _from_assembly(ours, schedule.resources, cpu, most)
    return new, _from_assembly(theirs, other.resources, cpu, most)


def _from_assembly(function: Function, real: Resources, cpu: Cpu, most: int) -> Costs:
    spills = None if real.vgpr_spills is None else real.vgpr_spills + (real.sgpr_spills or 0)
    cycles = estimated_cycles(function, cpu.name)
    costs = Costs(real.occupancy, spills, real.scratch, cycles, real.vgprs, real.agprs, real.sgprs)
    if real.occupancy is not None or real.vgprs is None:
        return costs
    # A callee has no occupancy of its own, but its registers bound that of its callers.
    # A kernel with an unknown callee has only a formula.
    waves = min(most, cpu.occupancy(real.sgprs or 0, real.vgprs, real.agprs or 0))
    return replace(costs, waves=waves, estimated=("waves", *costs.estimated))


def _from_pressure(function: Function, cpu: Cpu, least: int, most: int) -> Costs:
    """Its spills are the registers beyond what the function may use, where most are live."""
    regions = region_pressures(function, counts_physical=True)
    points = {point for region in regions for point in region.points}
    vector = max(cpu.vector_registers(point.vgprs + point.either, point.agprs) for point in points)
    sgprs = max(point.sgprs for point in points)
    budget = min(least, cpu.max_waves) - 1
    vector_spills = max(
        vector - cpu.vgpr_budgets[budget], *(point.vgprs - cpu.arch_vgprs for point in points), 0
    )
    return Costs(
        max(least, min(most, *(point.llvm_occupancy(cpu) for point in points))),
        vector_spills + max(sgprs - cpu.sgpr_budgets[budget], 0),
        None,
        estimated_cycles(function, cpu.name),
        max(point.vgprs + point.either for point in points),
        max(point.agprs for point in points),
        sgprs,
        (*_FROM_PRESSURE, "cycles"),
    )
