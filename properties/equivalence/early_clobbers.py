"""Checks that no def loses `early-clobber`, which keeps it out of the registers of its inputs.

The flag changes no value before register allocation, so the proof does not see it.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from ..effects import Effects, code_of
from ..schedule import Schedule
from ..verdicts import Finding
from .failures import quote
from .semantics import results_of, shape_of

_FLAG = "early-clobber"


def lost_early_clobber(schedule: Schedule) -> Finding | None:
    """Among alike defs, fewer have the flag and more lack it. Either alone is legal: LLVM deletes
    and repeats instructions, and gives an MFMA another opcode that may not need the flag."""
    before = [effects for change in schedule.changes for effects in change.before]
    if not any(_FLAG in e.instruction.text or e.instruction.members for e in before):
        return None
    after = [effects for change in schedule.changes for effects in change.after]
    gone, new = Counter(before), Counter(after)
    gone, new = gone - new, new - gone
    old_defs, new_defs = [*_defs(gone.elements())], [*_defs(new.elements())]
    growth = Counter(kind for kind, _ in new_defs)
    growth.subtract(kind for kind, _ in old_defs)
    for (place, has_flag), effects in new_defs:
        if not has_flag and growth[place, False] > 0 > growth[place, True]:
            message = f"{quote(effects)} has an {_FLAG} def in the input"
            return Finding("wrong-code", f"lost {_FLAG}", message)
    return None


def _defs(code: Iterable[Effects]) -> Iterator[tuple[tuple[Hashable, bool], Effects]]:
    for effects in code_of(part for whole in code for part in whole.instruction.parts):
        for at in results_of(effects):
            place = effects.instruction.opcode, shape_of(effects), at
            yield (place, _FLAG in effects.operands[at].flags), effects
