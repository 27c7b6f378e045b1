"""142361: the bits that marked the regions at the minimum occupancy (RegionsWithMinOcc).

Follows `GCNScheduleDAGMILive` in `GCNSchedStrategy.cpp`, as it was before that pull request.
"""

from ...trace import Stage
from ..code.program import Region
from ..stages import rescheduling
from ..stages.run import Run
from .reference import Policy


class BitKeeper(Policy):
    """Keeps the bits as LLVM did, and leaves it to subclasses to act on them."""

    def __init__(self) -> None:
        self.marked: set[Region] = set()

    def note_attempt(self, run: Run, region: Region, has_lowered_occupancy: bool) -> None:
        """A drop clears the bits of all earlier regions, and nothing sets them again."""
        if has_lowered_occupancy:
            self.marked.clear()
        self._update(run, region)

    def reschedule_unclustered(self, run: Run) -> None:
        initial = run.minimum_occupancy
        self._run_unclustered(run)
        if run.minimum_occupancy > initial:
            for region in run.program.regions:
                self._update(run, region)

    def _run_unclustered(self, run: Run) -> None:
        super().reschedule_unclustered(run)

    def _update(self, run: Run, region: Region) -> None:
        if region.pressure.occupancy(run.info.cpu) == run.minimum_occupancy:
            self.marked.add(region)
        else:
            self.marked.discard(region)


class CachedBits(BitKeeper):
    """The scheduler before the patch. The embedded LLVM is the one after it."""

    def _run_unclustered(self, run: Run) -> None:
        rescheduling.reschedule_unclustered(run, lambda region, _: region in self.marked)

    def rematerialize(self, run: Run) -> None:
        if self.marked:
            super().rematerialize(run)
        else:
            run.begin(Stage.REMATERIALIZE)
            run.decide("skipped: no region is marked as being at the minimum occupancy")
