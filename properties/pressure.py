"""Register pressure from our own liveness."""

from dataclasses import dataclass
from typing import NamedTuple

from ..model import Function
from ..model.target import Cpu, count_words
from .liveness import LaneMasks, Liveness, Step
from .regions import regions_of

_BANKS = {"sgpr": 0, "vgpr": 1, "agpr": 2, "av": 3}
_PHYSICAL_BANKS = {"$sgpr": 0, "$vgpr": 1, "$agpr": 2}


class Counts(NamedTuple):
    """32-bit registers, by the bank of their class."""

    sgprs: int = 0
    vgprs: int = 0
    agprs: int = 0
    either: int = 0

    def llvm_occupancy(self, cpu: Cpu) -> int:
        """LLVM counts a register that fits either bank as a VGPR."""
        return cpu.occupancy(self.sgprs, self.vgprs + self.either, self.agprs)

    def best_occupancy(self, cpu: Cpu) -> int:
        """No register allocation could do better without spilling."""
        vector = self.vgprs + self.agprs + self.either
        if cpu.has_agprs and not cpu.unified_vgprs:
            vector = max(self.vgprs, self.agprs, (vector + 1) // 2)
        return cpu.occupancy(self.sgprs, vector)


class Limits(NamedTuple):
    sgprs: int
    each_bank: int
    both_banks: int | None
    """Where VGPRs and AGPRs share one file."""


@dataclass(frozen=True, slots=True)
class RegionPressure:
    block: int
    span: range
    """Among the block's instructions other than debug ones."""
    live_in: LaneMasks
    live_out: LaneMasks
    steps: list[list[Step]]
    peak: Counts
    """As LLVM defines it: results count beside the last uses, and each bank peaks on its own."""
    floor: Counts
    """The greater of the pressures at the two ends, which no order changes."""
    points: list[Counts]
    """What is truly live on entry, and after each instruction."""

    def best_occupancy(self, cpu: Cpu) -> int:
        return min(counts.best_occupancy(cpu) for counts in set(self.points))


def region_pressures(function: Function, counts_physical: bool = False) -> list[RegionPressure]:
    """LLVM's own figures count only virtual registers."""
    banks = {name: _BANKS.get(found.bank, 1) for name, found in function.classes.items()}
    banks |= _PHYSICAL_BANKS if counts_physical else {}
    liveness = Liveness(function, banks if counts_physical else None)
    regions = []
    for block, code in enumerate(liveness.code):
        defined = liveness.defined_in[block]
        live = {
            unit: lane_mask if unit in _PHYSICAL_BANKS else lane_mask & defined.get(unit, 0)
            for unit, lane_mask in liveness.live_in[block].items()
        }
        meter, steps = _Meter(live, banks), liveness.steps(block)
        for span in regions_of(code):
            live_in = {unit: lane_mask for unit, lane_mask in live.items() if lane_mask}
            during, after = [meter.counts()], [meter.counts()]
            for index in span:
                with_inputs, without = meter.advance(steps[index])
                during.append(with_inputs)
                after.append(without)
            peak = Counts(*map(max, zip(*during, strict=True)))
            floor = Counts(*map(max, after[0], meter.counts()))
            own = steps[span.start : span.stop]
            regions.append(
                RegionPressure(block, span, live_in, dict(live), own, peak, floor, after)
            )
            if span.stop < len(code):
                meter.advance(steps[span.stop])
    return regions


class _Meter:
    def __init__(self, live: LaneMasks, banks: dict[str, int]) -> None:
        self._live = live
        self._banks = banks
        self._totals = [0, 0, 0, 0]
        for unit, lane_mask in live.items():
            self._totals[banks[unit]] += count_words(lane_mask)

    def counts(self) -> Counts:
        return Counts(*self._totals)

    def advance(self, steps: list[Step]) -> tuple[Counts, Counts]:
        """The pressure with the instruction's results, before and after its inputs die."""
        for (unit, _, written, _), _, _ in steps:
            self._set(unit, self._live.get(unit, 0) | written)
        with_inputs = self.counts()
        for (unit, _, written, is_cleared), _, live_after in steps:
            self._set(
                unit, written if is_cleared else self._live.get(unit, 0) & live_after | written
            )
        without_inputs = self.counts()
        for (unit, *_), _, live_after in steps:
            self._set(unit, self._live.get(unit, 0) & live_after)
        return with_inputs, without_inputs

    def _set(self, unit: str, lane_mask: int) -> None:
        old = self._live.get(unit, 0)
        if lane_mask != old:
            self._totals[self._banks[unit]] += count_words(lane_mask) - count_words(old)
            if lane_mask:
                self._live[unit] = lane_mask
            else:
                del self._live[unit]
