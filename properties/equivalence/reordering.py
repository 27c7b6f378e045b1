"""The quick proof: each block holds the same instructions, and no dependence is reversed."""

from ..dependences import all_stay, is_overwritten, register_dependences, swapped_accesses
from ..effects import Effects
from ..memory import Address, Aliasing, Answer, Disjoint, compare_offsets
from ..schedule import BlockChange, Schedule


def is_safe_reordering(schedule: Schedule) -> bool:
    """False says only that a stronger proof is needed."""
    return all(keeps_dependences(change, schedule) for change in schedule.changes)


def keeps_dependences(change: BlockChange, schedule: Schedule) -> bool:
    code, positions = change.before, change.positions
    if positions is None:
        return False
    boundaries = [at for at, effects in enumerate(code) if effects.is_inherent_boundary]
    if not all_stay(boundaries, positions):
        return False
    if positions == sorted(positions):
        return True
    for first, second in register_dependences(code):
        if positions[first] > positions[second]:
            return False
    return all(
        isinstance(compare_in_block(code, first, second, schedule.aliasing), Disjoint)
        for first, second in swapped_accesses(code, positions)
    )


def compare_in_block(code: list[Effects], first: int, second: int, aliasing: Aliasing) -> Answer:
    """Whether two accesses may change places, taking equal base registers for equal bases."""

    def by_address(one: Address, other: Address) -> Answer | None:
        for at, other_at in zip(one.bases, other.bases, strict=True):
            base = code[first].operands[at]
            if base.plain != code[second].operands[other_at].plain:
                return None
            if is_overwritten(code, first, second, base.unit, base.lanes):
                return None
        return compare_offsets(one, other)

    return aliasing.compare(code[first], code[second], by_address)
