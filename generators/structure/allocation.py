"""Keeps each instruction within the registers that the function has.

The allocator can spill any pressure, but not the operands of one instruction.
"""

from ..building.builder import Builder, Lines, Role, Value
from ..limits import Budget

_SPARE_VGPRS = 4
"""For the lanes that take SGPR spills, and for copies between AGPRs."""
_SPARE_SGPRS = 38
"""The stack pointer cuts off the SGPRs below it from wide registers, and the last are reserved."""
_WIDEST = 32


def least_registers(b: Builder) -> tuple[int, int]:
    """The VGPRs and AGPRs for the widest MFMA: its sum, an early-clobber result and its sources."""
    vgprs, agprs = 8, 0
    for value in b.values:
        if value.bank == "agpr":
            agprs = max(agprs, min(value.words, 4) if value.is_ballast else value.words)
        elif value.bank != "sgpr" and not value.is_ballast:
            vgprs = max(vgprs, value.words)
    return 2 * vgprs + 4 + _SPARE_VGPRS, 2 * agprs


def divide_crowds(b: Builder, budget: Budget) -> None:
    """The pressure stays as it is: the same words are live, from and to neighbouring places."""
    vgprs = budget.vgprs - _SPARE_VGPRS
    room = {"sgpr": budget.sgprs - _SPARE_SGPRS, "vgpr": vgprs, "av": vgprs, "agpr": budget.agprs}
    halves: dict[Value, list[Value]] = {}

    def parts(value: Value) -> list[Value]:
        if not value.is_ballast or value.words < _WIDEST or value.words <= room[value.bank]:
            return [value]
        if value not in halves:
            halves[value] = [b.ballast(value.bank, value.words // 2) for _ in range(2)]
        return halves[value]

    for crowd in b.crowds:
        if _fits(crowd.values, room):
            continue
        groups = _groups([part for value in crowd.values for part in parts(value)], room)
        if crowd.is_alone and crowd.role is Role.USE:
            groups.reverse()  # The rematerializable def comes last, and must be read at the peak.
        lines: Lines = []
        for group in groups:
            if lines and crowd.is_alone:
                lines.append("SCHED_BARRIER 0")
            lines.append(crowd.role.code(group))
        crowd.lines[crowd.index] = lines


def _fits(values: list[Value], room: dict[str, int]) -> bool:
    """A quick test, which counts the words of all banks against each."""
    words = 0
    for value in values:
        words += value.words
        if words > room[value.bank]:
            return False
    return True


def _groups(values: list[Value], room: dict[str, int]) -> list[list[Value]]:
    groups: list[list[Value]] = [[]]
    taken: dict[str, int] = {}
    for value in values:
        bank = "vgpr" if value.bank == "av" else value.bank
        if bank in taken and taken[bank] + value.words > room[bank]:
            groups.append([])
            taken.clear()
        taken[bank] = taken.get(bank, 0) + value.words
        groups[-1].append(value)
    return groups
