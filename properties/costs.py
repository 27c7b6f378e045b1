"""What a schedule costs, by measures that are the same for every scheduler."""

from typing import NamedTuple

from ..model import Function
from ..model.target import Cpu, MachineModel, TimingChoice, find_machine_model, find_opcode
from .effects import Effects, code_of
from .invariants.budgets import least_waves
from .pressure import region_pressures
from .schedule import Schedule


class Costs(NamedTuple):
    spills: int
    """Registers beyond what the function may use, where most are live."""
    waves: int
    cycles: int
    vgprs: int
    sgprs: int


def compared_costs(schedule: Schedule, other: Function) -> tuple[Costs, Costs] | None:
    """Of the output, and of another for the same input. None for a CPU that the tables lack.

    Waves beyond what either records do not count: the workgroup's size or its LDS forbid them.
    """
    if not (cpu := schedule.cpu):
        return None
    least = least_waves(schedule, cpu.wave_size)
    most = max(function.occupancy or cpu.max_waves for function in (schedule.after, other))
    return _costs(schedule.after, cpu, least, most), _costs(other, cpu, least, most)


def _costs(function: Function, cpu: Cpu, least: int, most: int) -> Costs:
    points = {point for region in region_pressures(function) for point in region.points}
    vgprs = max(cpu.vector_registers(point.vgprs + point.either, point.agprs) for point in points)
    sgprs = max(point.sgprs for point in points)
    budget = min(least, cpu.max_waves) - 1
    vector_spills = max(
        vgprs - cpu.vgpr_budgets[budget], *(point.vgprs - cpu.arch_vgprs for point in points), 0
    )
    machine = find_machine_model(cpu.name)
    return Costs(
        vector_spills + max(sgprs - cpu.sgpr_budgets[budget], 0),
        max(least, min(most, *(point.llvm_occupancy(cpu) for point in points))),
        sum(_cycles(code_of(block.instructions), machine) for block in function.blocks),
        vgprs,
        sgprs,
    )


def _cycles(code: list[Effects], machine: MachineModel | None) -> int:
    """One instruction a cycle, in order, each waiting for its inputs and for its unit."""
    now = 0
    results: dict[str, dict[int, int]] = {}
    busy_until: dict[int, int] = {}
    for effects in (effects for effects in code if "meta" not in effects.traits):
        latency, held = _timing(effects, machine)
        inputs = (
            ready
            for unit, lane_mask in effects.reads
            for written, ready in results.get(unit, {}).items()
            if written & lane_mask
        )
        now = max([now + 1, *inputs, *(busy_until.get(resource, 0) for resource in held)])
        busy_until.update((resource, now + cycles) for resource, cycles in held.items())
        for unit, lane_mask, _ in effects.writes:
            results.setdefault(unit, {})[lane_mask] = now + latency
    return now


def _timing(effects: Effects, machine: MachineModel | None) -> tuple[int, dict[int, int]]:
    opcode = find_opcode(effects.instruction.opcode)
    timing = machine.timings[opcode.timing] if machine and opcode else None
    timing = timing.answers[0] if isinstance(timing, TimingChoice) else timing
    if not machine or not timing:
        return 1, {}
    held = {unit: cycles for unit, cycles in timing.resources.items() if unit in machine.reserved}
    return max(timing.latencies, default=1), held
