"""The state that the stages share, and the step that they all take: try a region, then judge it.

Follows `GCNScheduleDAGMILive` and `GCNSchedStage::checkScheduling` in `GCNSchedStrategy.cpp`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ...trace import Attempt, Decision, Lines, Pressure, Stage, Trace, plain_line
from ..code.liveness import Liveness
from ..code.ops import Op
from ..code.program import Program, Region
from ..dag.aliasing import Aliasing
from ..dag.masks import GROUPING_OPCODES
from ..function_info import FunctionInfo
from ..options import Strategy
from ..picking.coexec import Priorities
from ..registers.pressure import RegisterPressure
from ..registers.regions import measure_region
from ..registers.targets import exceeds_budgets
from . import rules
from .ordering import Mutations, Ordering, RegionScheduler
from .rules import Change, Verdict

_MUTATIONS = {
    Strategy.MAX_OCCUPANCY: Mutations.ALL,
    Strategy.MAX_ILP: Mutations.MASKS,
    Strategy.MAX_MEMORY_CLAUSE: Mutations.CLUSTERS_AND_DELAYS,
    Strategy.COEXEC: Mutations.MASKS,
}

Judge = Callable[[Change, Ordering], Verdict]
Observer = Callable[["Run", Region, bool], None]
"""Hears of each finished attempt, and whether it lowered the minimum occupancy."""


@dataclass(frozen=True, slots=True)
class Undo:
    """What it takes to give a region its old order back."""

    region: Region
    order: list[Op]
    pressure: RegisterPressure
    attempt: Attempt


class Run:
    """One function on its way through the stages."""

    observer: Observer | None = None

    def __init__(
        self, info: FunctionInfo, program: Program, priorities: Priorities, spells_orders: bool
    ) -> None:
        self.info = info
        self.program = program
        self.trace = Trace()
        self._priorities = priorities
        self._spells_orders = spells_orders
        self.occupancy = info.occupancy
        """The figure in the function's header."""
        self.minimum_occupancy = self._target_occupancy
        """What the stages believe that every region reaches."""
        self.fault: str | None = None
        """What a stage has done that LLVM's verifier will reject."""
        self.liveness = Liveness(program)
        self._aliasing = Aliasing(info.module, program, info.options.analyses_aliases)
        self.note_edits()

    def note_edits(self) -> None:
        """Must follow any change to the code other than a new order."""
        self._scheduler = RegionScheduler(
            self.info, self.program, self.liveness, self._aliasing, self._priorities
        )

    def spell(self, ops: Iterable[Op]) -> Lines:
        return [plain_line(op.instruction.text) for op in ops] if self._spells_orders else []

    def begin(self, stage: Stage) -> None:
        self.trace.last_stage = stage

    def decide(self, reason: str) -> None:
        trace = self.trace
        trace.decisions.append(Decision(trace.last_stage, reason, len(trace.attempts)))

    def measure(self, region: Region) -> RegisterPressure:
        return measure_region(self.program, self.liveness, region)

    def set_target_occupancy(self, waves: int) -> None:
        budgets = self.info.budgets
        is_raise = self.occupancy < waves
        self.minimum_occupancy = waves
        self.occupancy = (
            min(waves, budgets.most_waves, budgets.workgroup_waves) if is_raise else waves
        )

    @property
    def _least_allowed_occupancy(self) -> int:
        return rules.least_allowed_occupancy(self.occupancy, self.info.tolerates_low_occupancy)

    @property
    def _target_occupancy(self) -> int:
        return (
            self._least_allowed_occupancy if self.info.options.relaxes_occupancy else self.occupancy
        )

    def can_schedule(self, region: Region) -> bool:
        """Debug instructions count, so one of them can make a region worth scheduling."""
        return len(self.program.ops_of(region)) > 1

    def attempt(self, region: Region, judge: Judge, is_aggressive: bool = False) -> Undo:
        """An aggressive attempt forms no clusters, and keeps further from the limits."""
        info, cpu = self.info, self.info.cpu
        original, before = self.program.ops_of(region), region.pressure
        minimum_before = self.minimum_occupancy
        mutations = _MUTATIONS[info.options.strategy]
        has_groups = any(op.name in GROUPING_OPCODES for op in original)
        if is_aggressive or (has_groups and Mutations.MASKS in mutations):
            mutations = Mutations.MASKS
        margin = rules.HIGH_PRESSURE_MARGIN if is_aggressive else rules.ERROR_MARGIN
        limits = rules.pick_limits(
            info.budgets,
            min(self._target_occupancy, cpu.max_waves),
            margin,
            region.is_excess,
            info.options.vgpr_threshold_percent,
        )
        ordering = self._scheduler.schedule(region, mutations, limits)
        region.is_high |= ordering.has_reached_a_limit
        after = self.measure(region)
        if (
            after.sgprs <= limits.critical_sgprs
            and after.vector_registers(cpu) <= limits.critical_vgprs
        ):
            verdict = Verdict(False, "the pressure is within the critical limits")
        else:
            verdict = judge(self._account_for(region, after), ordering)

        lines = self.spell(op for op in original if not op.is_debug)
        attempt = Attempt(
            self.trace.last_stage,
            region.block,
            region.index,
            lines,
            [lines[index] for index in ordering.order] if lines else [],
            _traced(after),
            picks=ordering.picks,
            lowers_occupancy=self.minimum_occupancy < minimum_before,
            pressure_before=_traced(before),
            occupancy=self.occupancy,
            reason=verdict.reason,
        )
        self.trace.attempts.append(attempt)
        undo = Undo(region, original, before, attempt)
        region.pressure = after
        if verdict.reverts:
            self.revert(undo)
        if self.observer:
            self.observer(self, region, attempt.lowers_occupancy)
        return undo

    def revert(self, undo: Undo) -> None:
        self._scheduler.restore(undo.region, undo.order)
        undo.region.pressure = undo.pressure
        undo.attempt.is_reverted = True

    def _account_for(self, region: Region, after: RegisterPressure) -> Change:
        """Lowers the occupancy and flags the region, whether or not the new order is kept."""
        budgets, cpu = self.info.budgets, self.info.cpu
        cap = min(self._target_occupancy, budgets.workgroup_waves)
        waves = min(cap, region.pressure.occupancy(cpu)), min(cap, after.occupancy(cpu))
        minimum = rules.lowered_occupancy(
            self.minimum_occupancy, *waves, self._least_allowed_occupancy
        )
        if minimum < self.minimum_occupancy:
            self.minimum_occupancy, self.occupancy = minimum, min(self.occupancy, minimum)
        if exceeds_budgets(after, budgets):
            region.is_high = region.is_excess = True
        return Change(budgets, region.pressure, after, *waves, minimum, region.is_excess)


def by_rule(rule: Callable[[Change], Verdict]) -> Judge:
    """For a stage that looks only at the pressure."""
    return lambda change, _: rule(change)


def _traced(pressure: RegisterPressure) -> Pressure:
    return Pressure(pressure.sgprs, pressure.arch_vgprs, pressure.agprs)
