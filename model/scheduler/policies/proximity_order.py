"""How 225334 compares two nodes of one unit. All of it is plain arithmetic.

Follows that pull request's change to `HardwareUnitInfo` in `AMDGPUCoExecSchedStrategy.cpp`.
"""

from collections.abc import Sequence
from typing import NamedTuple

_MARGIN = 32
"""Twice the most VGPRs that one instruction is taken to add."""


class Proximity(NamedTuple):
    freed: int
    """The inputs that have no other reader left."""
    nearest: int
    """Meant as the fewest readers that any other input has left."""


class Contender(NamedTuple):
    is_access: bool
    depth: int
    proximity: Proximity


def is_near_limit(vgprs: int, excess_limit: int) -> bool:
    return vgprs + _MARGIN >= excess_limit


def proximity(readers_left: Sequence[int]) -> Proximity:
    """The counts are in hash order. The first one starts the minimum, even if it is freed."""
    shared = [count for count in readers_left if count > 1]
    nearest = min([readers_left[0], *shared]) if readers_left else 0
    return Proximity(len(readers_left) - len(shared), nearest)


def preference(new: Contender, best: Contender) -> int:
    """Positive if the challenger is better. Only the challenger is asked if it is an access."""
    if new.is_access:
        return best.depth - new.depth
    if new.proximity.freed != best.proximity.freed:
        return new.proximity.freed - best.proximity.freed
    return best.proximity.nearest - new.proximity.nearest
