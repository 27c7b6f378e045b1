"""Scheduling regions: the stretches of a block between scheduling boundaries."""

from collections.abc import Sequence

from .effects import Effects

_BOUNDARIES = frozenset({
    "S_SETPRIO", "S_SETPRIO_INC_WG", "S_SETREG_B32", "S_SETREG_IMM32_B32", "S_SET_GPR_IDX_ON",
    "S_SET_GPR_IDX_OFF", "S_SET_GPR_IDX_MODE", "FAKE_USE",
})  # fmt: skip
_CANDIDATES = _BOUNDARIES | {"SCHED_BARRIER"}


def is_boundary(effects: Effects) -> bool:
    instruction = effects.instruction
    if instruction.opcode == "SCHED_BARRIER":
        return [operand.text for operand in instruction.operands[:1]] == ["0"]
    if effects.is_inherent_boundary and instruction.opcode != "PHI":
        return True
    return instruction.opcode in _BOUNDARIES


def boundaries_of(code: Sequence[Effects]) -> list[int]:
    return [
        index
        for index, effects in enumerate(code)
        if (effects.is_inherent_boundary or effects.instruction.opcode in _CANDIDATES)
        and is_boundary(effects)
    ]


def regions_of(code: Sequence[Effects]) -> list[range]:
    """From the top of the block, empty ones included."""
    stops = boundaries_of(code)
    return [*map(range, [0, *[stop + 1 for stop in stops]], [*stops, len(code)])]
