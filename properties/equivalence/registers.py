"""How each function's registers are cut into parts, and where they are written."""

from collections.abc import Sequence
from functools import lru_cache

from ...model import Function, Operand
from ..effects import Effects
from .segments import Segment, earliest_followers
from .terms import Part

Code = Sequence[Sequence[Effects]]
"""The instructions of each segment."""

VECTOR_FILES = ("$vgpr", "$agpr")
_LOW_HALVES = (1 << 4096) // 3
_WIDEST_NUMBER = 64


class Cutting:
    """Values are cut no finer than some operand of the two functions needs."""

    def __init__(self, functions: Sequence[Function], code: Code) -> None:
        operands = set[Operand]().union(*[e.operands for segment in code for e in segment])
        pieces = {operand.lanes for operand in operands if operand.lanes > 0}
        cut_open = {operand.register for operand in operands if operand.subregister}
        classes = [item for function in functions for item in function.classes.items()]
        widths = {found.bits for _, found in classes}
        uses_halves = 16 in widths or any(
            (lane_mask ^ lane_mask >> 1) & _LOW_HALVES for lane_mask in pieces
        )
        self.part_bits = 16 if uses_halves else 32
        self._cut_widths = {16 * lane_mask.bit_count() for lane_mask in pieces} | {
            found.bits for register, found in classes if register in cut_open
        }

    def keeps_whole(self, bits: int) -> bool:
        """Whether no value of this width is taken apart, put together or used as a number."""
        return bits > _WIDEST_NUMBER and bits not in self._cut_widths

    def parts_in(self, unit: str, lane_mask: int) -> tuple[Part, ...]:
        return _parts_in(unit, lane_mask, self.part_bits // 16)


@lru_cache(maxsize=1 << 14)
def _parts_in(unit: str, lane_mask: int, step: int) -> tuple[Part, ...]:
    first = ((lane_mask & -lane_mask).bit_length() - 1) // step
    last = (lane_mask.bit_length() - 1) // step
    return tuple([(unit, i) for i in range(first, last + 1) if lane_mask >> i * step & 1])


class Location:
    """What a register operand names."""

    __slots__ = ("is_vector", "part_bits", "parts")

    def __init__(self, operand: Operand, function: Function, cutting: Cutting) -> None:
        self.is_vector = operand.unit in VECTOR_FILES
        self.part_bits = cutting.part_bits
        lane_mask = operand.lanes
        if operand.is_virtual:
            found = function.classes[operand.register]
            self.is_vector = found.bank != "sgpr" and found.bits > 1
            if cutting.keeps_whole(found.bits):
                self.part_bits, lane_mask = found.bits, 1
            elif lane_mask < 0:
                lane_mask = found.lane_mask
        self.parts = cutting.parts_in(operand.unit, lane_mask)


class Registers(dict[Operand, Location]):
    """The registers of one of the two functions."""

    def __init__(
        self, function: Function, segments: Sequence[Segment], code: Code, cutting: Cutting
    ) -> None:
        self.function = function
        self.cutting = cutting
        self.writers: dict[str, set[int]] = {}
        """The segments that write each unit."""
        self.scratch: set[str] = set()
        """Physical units with dead defs, whose order is free."""
        self._defined_from: dict[str, int] = {}
        self._by_name: dict[str, Location] = {}
        for index, follower in enumerate(earliest_followers(segments)):
            for effects in code[index]:
                for unit, _, is_dead in effects.writes:
                    self.writers.setdefault(unit, set()).add(index)
                    if self._defined_from.setdefault(unit, follower) > follower:
                        self._defined_from[unit] = follower
                    if is_dead:
                        self.scratch.add(unit)

    def __missing__(self, operand: Operand) -> Location:
        location = self._by_name.get(operand.plain)
        if not location:
            location = self._by_name[operand.plain] = Location(operand, self.function, self.cutting)
        self[operand] = location
        return location

    def may_be_written_before(self, unit: str, segment: int) -> bool:
        return self._defined_from.get(unit, segment + 1) <= segment


def likely_equal(before: Registers, after: Registers) -> frozenset[str]:
    """Units that kept their name, shape and writers, and so probably their values too."""
    old, new = before.function.classes, after.function.classes

    def kept_shape(unit: str) -> bool:
        one, other = old.get(unit), new.get(unit)
        if one is other or not one or not other:
            return one is other
        return one.bits == other.bits and (one.bank == "sgpr") == (other.bank == "sgpr")

    units = {*before.writers, *VECTOR_FILES, "$sgpr", "$mode", "$flat_scr"}
    return frozenset(
        unit
        for unit in units - before.scratch - after.scratch
        if before.writers.get(unit) == after.writers.get(unit) and kept_shape(unit)
    )
