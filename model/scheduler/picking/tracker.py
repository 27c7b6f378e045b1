"""What the picker knows of registers.

Follows `GCNSchedStrategy::initCandidate` in `GCNSchedStrategy.cpp`.
"""

from dataclasses import dataclass
from typing import Protocol

Counts = tuple[int, int]
"""SGPRs and VGPRs."""

Overshoot = tuple[int, int]
"""Which bank is at or over a limit, and by how much. A greater pair is better."""

_SGPRS, _VGPRS = 0, 1
WITHIN_LIMIT: Overshoot = (2, 0)
_LARGEST_VGPR_STEP = 16


class Tracker(Protocol):
    def current(self, at_top: bool) -> Counts: ...

    def after(self, index: int, at_top: bool) -> Counts:
        """The pressure at that end if the node were placed there next."""
        ...

    def place(self, index: int, at_top: bool) -> None: ...


@dataclass(frozen=True, slots=True)
class Limits:
    """A critical limit guards the occupancy, and an excess limit guards against spills."""

    critical_sgprs: int
    critical_vgprs: int
    excess_sgprs: int
    excess_vgprs: int

    def excess(self, now: Counts, after: Counts) -> Overshoot:
        """Only one bank is watched: VGPRs as soon as they come near their limit."""
        if now[1] + _LARGEST_VGPR_STEP >= self.excess_vgprs:
            if after[1] >= self.excess_vgprs:
                return _VGPRS, self.excess_vgprs - after[1]
        elif min(now[0], after[0]) >= self.excess_sgprs:
            return _SGPRS, self.excess_sgprs - after[0]
        return WITHIN_LIMIT

    def critical(self, after: Counts) -> Overshoot:
        sgprs, vgprs = after[0] - self.critical_sgprs, after[1] - self.critical_vgprs
        if sgprs < 0 and vgprs < 0:
            return WITHIN_LIMIT
        return (_SGPRS, -sgprs) if sgprs > vgprs else (_VGPRS, -vgprs)
