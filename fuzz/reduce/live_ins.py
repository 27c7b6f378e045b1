"""Keeps the live-in lists of allocated code true, which any edit can make false."""

from collections.abc import Iterator
from dataclasses import replace

from ...model import Function
from ...properties import LaneMasks, Liveness

_NUMBERED = ("$sgpr", "$vgpr", "$agpr")
_NAMED = ("$scc", "$vcc")


def with_true_live_ins(function: Function) -> Function:
    """What is read before any write becomes an argument."""
    live_in = Liveness(function, {*_NUMBERED, *_NAMED}).live_in
    pairs = zip(function.blocks, live_in, strict=True)
    blocks = [replace(block, liveins=", ".join(_registers(live))) for block, live in pairs]
    return Function(function.name, function.header, blocks)


def _registers(live: LaneMasks) -> Iterator[str]:
    for unit, lane_mask in sorted(live.items()):
        if unit in _NAMED:
            yield unit
        else:
            words = range((lane_mask.bit_length() + 1) // 2)
            yield from (f"{unit}{word}" for word in words if lane_mask >> 2 * word & 3)
