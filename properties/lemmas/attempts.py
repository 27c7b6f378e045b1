"""Runs the model's `Run.attempt` with no code to schedule: the new order's pressure is an input."""

from types import SimpleNamespace
from typing import Any, NamedTuple

from ...model.scheduler.code.program import Region
from ...model.scheduler.options import Options
from ...model.scheduler.registers.budgets import Budgets
from ...model.scheduler.registers.pressure import RegisterPressure
from ...model.scheduler.stages.run import Judge, Run
from ...model.trace import Trace


class Situation(NamedTuple):
    budgets: Budgets
    occupancy: int
    minimum_occupancy: int
    is_memory_bound: bool
    has_spilled: bool
    """An earlier attempt flagged the region as excess."""
    before: RegisterPressure
    after: RegisterPressure


class Aftermath(NamedTuple):
    is_reverted: bool
    waves: int
    """What the order that the region is left with allows."""
    minimum_occupancy: int


def attempt(situation: Situation, judge: Judge, is_aggressive: bool = False) -> Aftermath:
    run = _RunWithoutCode(situation)
    region = Region(0, 0, None, None, pressure=situation.before, is_excess=situation.has_spilled)
    undo = run.attempt(region, judge, is_aggressive)
    waves = region.pressure.occupancy(situation.budgets.cpu)
    return Aftermath(undo.attempt.is_reverted, waves, run.minimum_occupancy)


class _RunWithoutCode(Run):
    """Only what reads or moves instructions is replaced. Every decision is inherited."""

    def __init__(self, situation: Situation) -> None:
        self.info = _stand_in(
            budgets=situation.budgets,
            cpu=situation.budgets.cpu,
            options=Options(),
            tolerates_low_occupancy=situation.is_memory_bound,
        )
        self.program = _stand_in(ops_of=lambda _: [])
        ordering = _stand_in(picks=[], order=[], has_reached_a_limit=False)
        self._scheduler = _stand_in(schedule=lambda *_: ordering, restore=lambda *_: None)
        self._spells_orders = False
        self._after = situation.after
        self.trace = Trace()
        self.occupancy = situation.occupancy
        self.minimum_occupancy = situation.minimum_occupancy

    def measure(self, region: Region) -> RegisterPressure:
        return self._after


def _stand_in(**attributes: object) -> Any:
    return SimpleNamespace(**attributes)
