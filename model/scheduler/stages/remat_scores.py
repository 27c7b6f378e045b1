"""The objective of rematerialization and the worth of a candidate, as plain arithmetic.

Follows `PreRARematStage::setObjective` and `PreRARematStage::ScoredRemat` in
`GCNSchedStrategy.cpp`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..registers.budgets import Budgets
from ..registers.pressure import RegisterPressure
from ..registers.targets import PressureTarget

_FREQUENCY_SCALE = 1024


def occupancy_objective(
    budgets: Budgets, minimum_occupancy: int, pressures: Iterable[RegisterPressure]
) -> int | None:
    """One more wave; or None, for fewer spills, if vector registers spill or no wave is to gain."""
    target = PressureTarget.without_spills(budgets)
    if minimum_occupancy >= budgets.most_waves or any(target.excess(p).vectors for p in pressures):
        return None
    return minimum_occupancy + 1


@dataclass(frozen=True, slots=True)
class Frequencies:
    regions: Sequence[int]
    least: int
    most: int

    @classmethod
    def scaled(cls, entry: int, regions: Sequence[int]) -> "Frequencies":
        """A frequency that is a new least is not considered for the most."""
        least, most = entry, 0
        for frequency in regions:
            if 0 < frequency < least:
                least = frequency
            else:
                most = max(most, frequency)
        scale = _FREQUENCY_SCALE if least >= _FREQUENCY_SCALE**2 else 1
        return cls([frequency // scale for frequency in regions], least // scale, most // scale)

    def gain(self, def_region: int, use_region: int) -> int:
        """How much less often the def runs at its user. Unknown counts as the worst case."""
        return max(self.regions[def_region], self.least) - (self.regions[use_region] or self.most)


class Relief(NamedTuple):
    """What a candidate does for one region that misses its target."""

    registers: int
    is_certain: bool
    """The register is live through the region, and not read in it."""
    frequency: int


class Score(NamedTuple):
    """Compared field by field, and the greatest goes first."""

    hottest_region: int
    frequency_gain: int
    impact: int
    earliness: int


def score(
    reliefs: Iterable[Relief], frequency_gain: int, position: int, reduces_spills: bool
) -> Score:
    """A score without impact rules the candidate out. `position` is its place in the scan."""
    hottest = impact = 0
    for registers, is_certain, frequency in reliefs:
        impact += 2 * registers if is_certain else registers
        if registers and reduces_spills:
            hottest = max(hottest, frequency if is_certain else frequency // 2)
    return Score(hottest, frequency_gain, impact, -position)
