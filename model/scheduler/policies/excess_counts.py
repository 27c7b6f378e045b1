"""How the draft of 118722 counts the VGPRs that a region must save. All of it is arithmetic.

Follows that pull request's change to `PreRARematStage` in `GCNSchedStrategy.cpp`.
"""

from typing import NamedTuple

from ...target import Cpu, occupancy_at

_UNSIGNED_RANGE = 1 << 32


class Need(NamedTuple):
    """The draft's ExcessRP."""

    spills: int
    for_a_wave: int | None
    """What must go after the spills have. None if SGPRs limit the occupancy."""

    @property
    def is_work(self) -> bool:
        """The draft asks whether there is a second count, and not whether it is zero."""
        return self.spills > 0 or self.for_a_wave is not None

    @property
    def is_met(self) -> bool:
        return not self.spills and not self.for_a_wave

    def after_saving(self, registers: int) -> "Need":
        """Spills take what they can first."""
        for_spills = min(registers, self.spills)
        if self.for_a_wave is None:
            return Need(self.spills - for_spills, None)
        return Need(self.spills - for_spills, max(self.for_a_wave - (registers - for_spills), 0))


def vgprs_to_gain_a_wave(cpu: Cpu, vgprs: int) -> int:
    """Zero at the highest occupancy."""
    for most, _ in reversed(cpu.vgpr_steps[:-1]):
        if most < vgprs:
            return vgprs - most
    return 0


def need_of(cpu: Cpu, sgprs: int, vgprs: int, minimum_occupancy: int) -> Need:
    spills = max(vgprs - cpu.capacity.addressable_vgprs, 0)
    if occupancy_at(cpu.sgpr_steps, sgprs) == minimum_occupancy:
        return Need(spills, None)
    return Need(spills, (vgprs_to_gain_a_wave(cpu, vgprs) - spills) % _UNSIGNED_RANGE)
