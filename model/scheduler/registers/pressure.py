"""Register pressure as the stages count it.

Follows `GCNRegPressure` in `GCNRegPressure.h`.
"""

from collections.abc import Mapping
from typing import NamedTuple

from ...target import Cpu, RegisterClass, count_words

_KINDS = {"sgpr": 0, "vgpr": 1, "mixed": 1, "agpr": 2, "av": 3}
_TUPLE_WEIGHTS = 4


class RegisterPressure(NamedTuple):
    """Live 32-bit words by kind, and the full widths of the wider registers among them."""

    sgprs: int = 0
    vgprs: int = 0
    agprs: int = 0
    either: int = 0
    """In classes that allow both vector banks."""
    sgpr_tuples: int = 0
    vgpr_tuples: int = 0
    agpr_tuples: int = 0
    either_tuples: int = 0

    @property
    def arch_vgprs(self) -> int:
        return self.vgprs + self.either

    @property
    def vector_tuples(self) -> int:
        return max(self.vgpr_tuples + self.either_tuples, self.agpr_tuples)

    def vector_registers(self, cpu: Cpu) -> int:
        return cpu.vector_registers(self.arch_vgprs, self.agprs)

    def occupancy(self, cpu: Cpu) -> int:
        return cpu.occupancy(self.sgprs, self.arch_vgprs, self.agprs)

    def minus(self, other: "RegisterPressure") -> "RegisterPressure":
        return RegisterPressure(*(mine - theirs for mine, theirs in zip(self, other, strict=True)))


class LiveSet:
    """Live subregister lanes of virtual registers, with their pressure kept up to date."""

    def __init__(self, lane_masks: Mapping[str, int], classes: Mapping[str, RegisterClass]) -> None:
        self._classes = classes
        self.lane_masks: dict[str, int] = {}
        self.counts = [0] * len(RegisterPressure._fields)
        for register, live in lane_masks.items():
            self.set(register, live)

    @property
    def pressure(self) -> RegisterPressure:
        return RegisterPressure(*self.counts)

    def set(self, register: str, lane_mask: int) -> None:
        old = self.lane_masks.get(register, 0)
        if lane_mask == old:
            return
        register_class = self._classes[register]
        kind = _KINDS[register_class.bank]
        self.counts[kind] += count_words(lane_mask) - count_words(old)
        if register_class.bits != 32:
            self.counts[kind + _TUPLE_WEIGHTS] += register_class.weight * (
                bool(lane_mask) - bool(old)
            )
        if lane_mask:
            self.lane_masks[register] = lane_mask
        else:
            del self.lane_masks[register]
