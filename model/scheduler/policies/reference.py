"""The points at which a policy may depart from the embedded LLVM.

Follows the subclasses of `GCNSchedStage` in `GCNSchedStrategy.cpp`.
"""

from ..code.program import Program, Region
from ..picking.coexec import Priorities
from ..stages import rematerialization, rescheduling, rewrite, rewrite_costs
from ..stages.run import Run


class Policy:
    """Does what the embedded LLVM does. Each function gets a new one, so it may keep state."""

    def priorities(self, program: Program) -> Priorities:
        return Priorities()

    def note_attempt(self, run: Run, region: Region, has_lowered_occupancy: bool) -> None:
        """Called when a region has its new order, or its old one back."""

    def rewrite_mfmas(self, run: Run) -> None:
        rewrite.rewrite_mfmas(run, rewrite_costs.price)

    def reschedule_unclustered(self, run: Run) -> None:
        cpu = run.info.cpu
        rescheduling.reschedule_unclustered(
            run, lambda region, waves: region.pressure.occupancy(cpu) == waves
        )

    def rematerialize(self, run: Run) -> None:
        rematerialization.rematerialize(run, rematerialization.Rounds)
