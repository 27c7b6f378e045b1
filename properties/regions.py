"""Scheduling regions: the stretches of a block between boundaries."""

from collections.abc import Iterator, Sequence

from .effects import Effects

_BOUNDARIES = frozenset({
    "S_SETPRIO", "S_SETPRIO_INC_WG", "S_SETREG_B32", "S_SETREG_IMM32_B32", "S_SET_GPR_IDX_ON",
    "S_SET_GPR_IDX_OFF", "S_SET_GPR_IDX_MODE", "FAKE_USE",
})  # fmt: skip


def is_boundary(effects: Effects) -> bool:
    instruction = effects.instruction
    if instruction.opcode == "SCHED_BARRIER":
        return [operand.text for operand in instruction.operands[:1]] == ["0"]
    return (effects.is_wall and instruction.opcode != "PHI") or instruction.opcode in _BOUNDARIES


def regions_of(code: Sequence[Effects]) -> Iterator[range]:
    """From the top of the block, empty ones included."""
    start = 0
    for index, effects in enumerate(code):
        if is_boundary(effects):
            yield range(start, index)
            start = index + 1
    yield range(start, len(code))
