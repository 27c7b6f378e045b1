"""Checks that no def loses `early-clobber`, which keeps it out of the registers of its inputs.

The flag changes no value before register allocation, so the proof does not see it.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from ...model import Instruction
from ..effects import Effects, code_of
from ..schedule import Schedule
from ..verdicts import Finding
from .failures import quote, wrong_code
from .semantics import results_of, shape_of

_FLAG = "early-clobber"


def lost_early_clobber(schedule: Schedule) -> Finding | None:
    """Among alike defs, fewer have the flag and more lack it. Either alone is legal: LLVM deletes
    and repeats instructions, and gives an MFMA another opcode that may not need the flag."""
    if not any([_FLAG in i.text for i in schedule.before.instructions()]):  # noqa: C419
        return None
    before = _parts(change.before for change in schedule.changes)
    opcodes = {part.opcode for part in before if _FLAG in part.text}
    after = _parts(change.after for change in schedule.changes)
    old_defs, new_defs = [*_defs(before, opcodes)], [*_defs(after, opcodes)]
    growth = Counter(kind for kind, _ in new_defs)
    growth.subtract(kind for kind, _ in old_defs)
    for (place, has_flag), effects in new_defs:
        if not has_flag and growth[place, False] > 0 > growth[place, True]:
            message = f"{quote(effects)} has an {_FLAG} def in the input"
            return wrong_code(f"lost {_FLAG}", message, effects)
    return None


def _parts(blocks: Iterable[list[Effects]]) -> list[Instruction]:
    return [part for code in blocks for effects in code for part in effects.instruction.parts]


def _defs(
    parts: list[Instruction], opcodes: set[str]
) -> Iterator[tuple[tuple[Hashable, bool], Effects]]:
    for effects in code_of(part for part in parts if part.opcode in opcodes):
        for at in results_of(effects):
            place = effects.instruction.opcode, shape_of(effects), at
            yield (place, _FLAG in effects.operands[at].flags), effects
