"""Asks whether a missed occupancy step or a spill could have been avoided by order alone."""

from collections.abc import Iterator

from ...model import Function, Instruction
from ...model.target import Cpu, Steps
from ..effects import SCHEDULING_HINTS, code_of
from ..equivalence import same_meaning
from ..pressure import Counts, Limits, RegionPressure, region_pressures
from ..reflagging import with_true_flags
from ..schedule import Schedule
from ..verdicts import Finding, LeftOut, Undecided, Verdict
from .budgets import cpu_with_known_steps, least_waves, most_waves
from .flags import truthful_flags

MOST_INSTRUCTIONS = 60


def best_order(schedule: Schedule) -> Iterator[Verdict]:
    """When the max-occupancy strategy spills or stays below the occupancy that it aims at, no order
    that keeps the dependences does one step better. An order that does is only a note: the
    scheduler is a heuristic, and promises no optimum."""
    cpu, aim = cpu_with_known_steps(schedule), most_waves(schedule)
    if schedule.strategy != "max-occupancy" or not cpu or not aim:
        return
    goal = _Goal(cpu, schedule, aim)
    over = [region for region in schedule.pressure if not goal.is_met(region.peak)]
    if not goal.waves or not over or not all(goal.is_met(region.floor) for region in over):
        return
    codes = [code_of(block.instructions) for block in schedule.after.blocks]
    opcodes = {codes[r.block][index].instruction.opcode for r in over for index in r.span}
    if not SCHEDULING_HINTS.isdisjoint(opcodes):
        return
    if any(len(region.span) > MOST_INSTRUCTIONS for region in over):
        yield LeftOut(
            f"no search for a better order in a region of over {MOST_INSTRUCTIONS} instructions"
        )
        return
    from .order_search import OutOfBudget, search_order  # Z3 is slow to load.

    witness = schedule.after
    for region in over:
        code = codes[region.block][region.span.start : region.span.stop]
        try:
            order = search_order(code, region, schedule, goal.limits(region.peak))
        except OutOfBudget:
            yield LeftOut("the search for a better order spent its budget")
            return
        if order is None:
            return
        witness = _reordered(witness, region, order)
    yield from _checked(schedule, with_true_flags(witness), goal)


class _Goal:
    """To stop spilling if the function spills, and else to gain one occupancy step."""

    def __init__(self, cpu: Cpu, schedule: Schedule, aim: int) -> None:
        self._cpu = cpu
        least = min(least_waves(schedule, cpu.wave_size), cpu.max_waves)
        self._vector, self._scalar = cpu.vgpr_budgets[least - 1], cpu.sgpr_budgets[least - 1]
        self.waves = least
        self.is_about_spills = not all(self.is_met(region.peak) for region in schedule.pressure)
        if not self.is_about_spills:
            reached = min(region.peak.llvm_occupancy(cpu) for region in schedule.pressure)
            self.waves = reached + 1 if reached < aim else 0
            self._vector = min(self._vector, _most_for_more_than(reached, cpu.vgpr_steps))
            self._scalar = min(self._scalar, _most_for_more_than(reached, cpu.sgpr_steps))

    def is_met(self, counts: Counts) -> bool:
        arch = counts.vgprs + counts.either
        return (
            counts.sgprs <= self._scalar
            and max(arch, counts.agprs) <= self._cpu.arch_vgprs
            and self._cpu.vector_registers(arch, counts.agprs) <= self._vector
        )

    def limits(self, peak: Counts) -> Limits:
        shares_file = self._cpu.unified_vgprs and peak.agprs > 0
        each = min(self._vector, self._cpu.arch_vgprs)
        return Limits(self._scalar, each, self._vector if shares_file else None)


def _most_for_more_than(waves: int, steps: Steps) -> int:
    return max((most for most, reached in steps if reached > waves), default=0)


def _reordered(function: Function, region: RegionPressure, order: list[int]) -> Function:
    """Each debug instruction moves with the instruction before it."""
    groups: list[list[Instruction]] = [[]]
    for instruction in function.blocks[region.block].instructions:
        if not instruction.is_debug:
            groups.append([])
        groups[-1].append(instruction)
    start, stop = region.span.start + 1, region.span.stop + 1
    groups[start:stop] = [groups[start + index] for index in order]
    blocks = list(function.blocks)
    blocks[region.block] = blocks[region.block].with_instructions([i for g in groups for i in g])
    return Function(function.name, function.header, blocks)


def _checked(schedule: Schedule, witness: Function, goal: _Goal) -> Iterator[Verdict]:
    """The search's model of pressure and dependences is not trusted."""
    pair = Schedule(schedule.module, schedule.after, witness, schedule.config)
    is_sound = not [*same_meaning(pair), *truthful_flags(pair)]
    if not is_sound or not all(goal.is_met(region.peak) for region in region_pressures(witness)):
        yield Undecided("Z3 found a better order that failed our own check")
    elif goal.is_about_spills:
        yield Finding("note", "avoidable spill", "another order needs no spill", witness=witness)
    else:
        message = f"another order reaches an occupancy of at least {goal.waves}"
        yield Finding("note", "missed occupancy", message, witness=witness)
