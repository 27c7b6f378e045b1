"""The full proof: pair the events, then check their order and everything that they read."""

from collections.abc import Iterator, Sequence

from ..effects import Effects, Role, class_of
from ..schedule import Schedule
from ..verdicts import Finding, Undecided
from .failures import RESPELLED, quote
from .ordering import Ordering
from .pair import Pair
from .pairing import pair_events, tie_breakers
from .refinement import OutOfSteps, Refinement
from .segments import Segment, always_run_together, find_segments
from .semantics import may_be_respelled, shape_of
from .terms import Reading
from .threads import TooManyCases

Events = Sequence[Sequence[Effects]]


def prove(schedule: Schedule) -> list[Finding | Undecided]:
    """Nothing if the output refines the input; else a refutation, or notes and open questions."""
    segments = find_segments(schedule.before)
    before = [segment.code(schedule.before) for segment in segments]
    after = [segment.code(schedule.after) for segment in segments]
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
        if partners not in tried:
            tried.append(partners)
            outcomes.append(
                _worst(_check(schedule, Pair(schedule, segments, before, after, partners)))
            )
            if not any(map(_refutes, outcomes[-1])):
                return outcomes[-1]
    return outcomes[0]


def _refutes(verdict: Finding | Undecided) -> bool:
    return isinstance(verdict, Finding) and verdict.kind != "note"


def _worst(verdicts: Iterator[Finding | Undecided]) -> list[Finding | Undecided]:
    """The first refutation, or else the first note and the first open question."""
    first: dict[type, Finding | Undecided] = {}
    try:
        for verdict in verdicts:
            if _refutes(verdict):
                return [verdict]
            first.setdefault(type(verdict), verdict)
    except (OutOfSteps, TooManyCases):
        first.setdefault(Undecided, Undecided("the exec masks make too many cases to follow"))
    return list(first.values())


def _check(schedule: Schedule, pair: Pair) -> Iterator[Finding | Undecided]:
    ordering = Ordering(pair, schedule.aliasing)
    refinement = Refinement(pair, ordering)
    for segment, (old, new) in enumerate(zip(pair.sides[True], pair.sides[False], strict=True)):
        yield from ordering.check_events(segment)
        for index, event in old.events.items():
            partner, reader = new.events[index], event.access.effects
            if event.readings != partner.readings:
                message = f"{quote(reader)} became {quote(partner.access.effects)}"
                yield Finding("wrong-code", f"changed {class_of(reader)}", message)
                continue
            inputs = event.inputs, partner.inputs
            yield from refinement.check_inputs(reader, segment, event.guard, inputs, event.readings)
        if not pair.segments[segment].successors:
            parts = old.side.parts_in("$mode", 0b11)
            mode = [*map(old.value, parts)], [*map(new.value, parts)]
            yield from refinement.check_inputs(None, segment, 0, mode, [Reading.WHOLE] * len(parts))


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
    cause = "dropped" if lost else "added"
    for other_segment, other in gained if lost else ():
        if other_segment != segment and shape_of(other) == shape_of(effects):
            what, cause = f"{quote(effects)} moved to another block", "moved"
            if always_run_together(segments, segment, other_segment):
                return Undecided(f"{what}, which the proof does not follow across branches")
            break
        if other_segment == segment and other.instruction.opcode == effects.instruction.opcode:
            what, cause = f"{quote(effects)} became {quote(other)}", "changed"
            if may_be_respelled(shape_of(effects), shape_of(other)):
                return Undecided(f"{what}; {RESPELLED}")
    if "unknown" in effects.traits:
        return Undecided(f"{what}, and the tables lack its opcode")
    return Finding("wrong-code", f"{cause} {class_of(effects)}", what)
