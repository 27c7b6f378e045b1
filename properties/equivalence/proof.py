"""The full proof: pair the events, then check their order and everything that they read.

A scheduler leaves most registers as they were. So the first attempt assumes that they are equal
at the start of each segment and shows that they are at its end, which makes most terms of the two
functions identical and most segments needless to evaluate. If that fails, the next attempts assume
nothing, and only they can refute.
"""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise

from ..effects import Effects, Role, class_of, code_of
from ..schedule import Schedule
from ..verdicts import Finding, Undecided
from .failures import RESPELLED, added_mi_flags, quote, refutes, wrong_code
from .lanes import TooManyCases
from .ordering import Ordering
from .pair import Pair
from .pairing import pair_events, tie_breakers
from .refinement import OutOfSteps, Refinement
from .registers import VECTOR_FILES, Code
from .reordering import keeps_dependences
from .segments import Segment, always_run_together, find_segments
from .semantics import may_be_respelled, shape_of
from .speculation import Speculation
from .terms import Part, Reading

Events = Sequence[Sequence[Effects]]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A proof frees little before it ends, and scanning its terms would take half of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def prove(schedule: Schedule) -> list[Finding | Undecided]:
    """Nothing if the output refines the input; else a refutation, or notes and open questions."""
    old_blocks, new_blocks = (
        [code_of(block.instructions) for block in function.blocks]
        for function in (schedule.before, schedule.after)
    )
    if stranded := next(_stranded(old_blocks, new_blocks), None):
        return [stranded]
    segments = find_segments(schedule.before)
    before = [segment.code(old_blocks) for segment in segments]
    after = [segment.code(new_blocks) for segment in segments]
    old, new = (
        [[effects for effects in code if effects.role >= Role.EXEC] for code in side]
        for side in (before, after)
    )
    tried: list[list[list[int]]] = []
    outcomes: list[list[Finding | Undecided]] = []
    for tie_breaker in tie_breakers(schedule.before, schedule.after):
        guess = [pair_events(*events, tie_breaker) for events in zip(old, new, strict=True)]
        partners = [[index for index in indices if index is not None] for indices in guess]
        if any(not len(a) == len(b) == len(p) for a, b, p in zip(old, new, partners, strict=True)):
            return [_unpaired(segments, old, new, guess)]
        attempt = partial(Pair, schedule, segments, (before, after), partners)
        if not tried and _holds(_check(schedule, attempt(trusts_names=True))):
            return []
        if partners not in tried:
            tried.append(partners)
            outcomes.append(_worst(_check(schedule, attempt(trusts_names=False))))
            if not any(map(refutes, outcomes[-1])):
                return outcomes[-1]
    return outcomes[0]


def _stranded(old_blocks: Code, new_blocks: Code) -> Iterator[Finding]:
    """Code that moved below a branch or a return does not run on every way out of its block."""
    for old, new in zip(old_blocks, new_blocks, strict=True):
        for first, second in pairwise(new) if old != new else ():
            if "terminator" in first.traits and "terminator" not in second.traits:
                if first.role is Role.CONTROL and (first, second) not in pairwise(old):
                    message = f"{quote(second)} comes after {quote(first)}"
                    rule = "code after a terminator"
                    yield wrong_code(rule, message, second, first, are_swapped=True)


def _holds(verdicts: Iterator[Finding | Undecided]) -> bool:
    try:
        return next(verdicts, None) is None
    except (OutOfSteps, TooManyCases):
        return False


def _worst(verdicts: Iterator[Finding | Undecided]) -> list[Finding | Undecided]:
    """The first refutation, or else the first note and the first open question."""
    first: dict[type, Finding | Undecided] = {}
    try:
        for verdict in verdicts:
            if refutes(verdict):
                return [verdict]
            first.setdefault(type(verdict), verdict)
    except (OutOfSteps, TooManyCases):
        first.setdefault(Undecided, Undecided("the exec masks make too many cases to follow"))
    return list(first.values())


def _check(schedule: Schedule, pair: Pair) -> Iterator[Finding | Undecided]:
    ordering = Ordering(pair, schedule.aliasing)
    refinement = Refinement(pair, ordering)
    speculation = Speculation(pair, refinement)
    settled = _settled_segments(schedule, pair)
    pending = [index for index in range(len(pair.segments)) if index not in settled]
    while pending:
        for segment in pending:
            yield from ordering.check_events(segment)
            yield from _check_values(pair, refinement, segment)
        # Last, as a wrong address is better explained as a wrong value.
        for segment in pending:
            yield from speculation.check_loads(segment)
        # Terms of the output rest on the pairing of events, so what was evaluated is checked.
        pending = sorted(settled.intersection(pair.sides[False]))
        settled.difference_update(pending)


def _settled_segments(schedule: Schedule, pair: Pair) -> set[int]:
    """Those that the quick proof covers, and whose inputs are all assumed to be equal."""
    if "$mode" not in pair.shared:
        return set()
    changes = {change.index: change for change in schedule.changes}
    return {
        index
        for index, segment in enumerate(pair.segments)
        for changed in [[changes[block] for block in segment.blocks if block in changes]]
        if all(change.positions is not None for change in changed)
        and _needs_only(pair.code[index], pair.shared)
        and all(keeps_dependences(change, schedule) for change in changed)
    }


def _needs_only(code: Sequence[Effects], units: frozenset[str]) -> bool:
    """Whether the code sees no other values from outside. A vector write merges with one."""
    written: dict[str, int] = {}
    for effects in code:
        for unit, lane_mask in effects.reads:
            if unit not in units and lane_mask & ~written.get(unit, 0):
                return False
        for unit, lane_mask, _ in effects.writes:
            if unit not in units:
                if unit[0] == "%" or unit in VECTOR_FILES:
                    return False
                written[unit] = written.get(unit, 0) | lane_mask
    return True


def _check_values(
    pair: Pair, refinement: Refinement, segment: int
) -> Iterator[Finding | Undecided]:
    old, new = pair.sides[True][segment], pair.sides[False][segment]
    for index, event in old.events.items():
        partner = new.events[index]
        reader, other = event.access.effects, partner.access.effects
        if event.readings != partner.readings or reader.ordering != other.ordering:
            message = f"{quote(reader)} became {quote(other)}"
            if reader.ordering != other.ordering:
                was, now = (" ".join(sorted(e.ordering or ["plain"])) for e in (reader, other))
                message = f"{quote(reader)} is {was} in the input, but {now} in the output"
            yield wrong_code(f"changed {class_of(reader)}", message, reader, other)
        elif added := other.mi_flags - reader.mi_flags:
            yield added_mi_flags(other, added)
        elif event.inputs != partner.inputs:
            inputs = event.inputs, partner.inputs
            yield from refinement.check_inputs(reader, segment, event.guard, inputs, event.readings)
    parts: Sequence[Part] = old.side.mode_parts
    if pair.segments[segment].successors:
        touched = dict.fromkeys([*old.touched_parts(), *new.touched_parts()])
        parts = [part for part in touched if part[0] in pair.shared]
    values = [*map(old.value, parts)], [*map(new.value, parts)]
    yield from refinement.check_inputs(None, segment, 0, values, [Reading.WHOLE] * len(parts))


def _unpaired(
    segments: list[Segment], old: Events, new: Events, guess: list[list[int | None]]
) -> Finding | Undecided:
    lost = [
        (segment, old[segment][index])
        for segment, partners in enumerate(guess)
        for index in sorted(set(range(len(old[segment]))).difference(partners))
    ]
    gained = [
        (segment, effects)
        for segment, partners in enumerate(guess)
        for effects, partner in zip(new[segment], partners, strict=True)
        if partner is None
    ]
    lost.sort(key=lambda event: "unknown" in event[1].traits)
    gained.sort(key=lambda event: "unknown" in event[1].traits)
    segment, effects = (lost or gained)[0]
    what = f"{quote(effects)} is {'missing from' if lost else 'new in'} the output"
    cause, quoted = "dropped" if lost else "added", [effects]
    for other_segment, other in gained if lost else ():
        if other_segment != segment and shape_of(other) == shape_of(effects):
            what, cause = f"{quote(effects)} moved to another block", "moved"
            if always_run_together(segments, segment, other_segment):
                return Undecided(f"{what}, which the proof does not follow across branches")
            break
        if other_segment == segment and other.instruction.opcode == effects.instruction.opcode:
            what, cause = f"{quote(effects)} became {quote(other)}", "changed"
            quoted = [effects, other]
            if may_be_respelled(shape_of(effects), shape_of(other)):
                return Undecided(f"{what}; {RESPELLED}")
    if "unknown" in effects.traits:
        return Undecided(f"{what}, and the tables lack its opcode")
    return wrong_code(f"{cause} {class_of(effects)}", what, *quoted)
