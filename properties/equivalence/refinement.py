"""Proves that each value the output uses is the input's value, or stands in for an undefined one.

A claim says: in this segment, for these lanes of the wave, this term of the output refines that
term of the input. Claims about two uses of one opcode become claims about their inputs. A claim
about what a register held on entry becomes a claim at the end of each predecessor. A claim that
comes back around a loop is taken as proved, which is sound by induction on the iterations: this is
the greatest fixpoint, and no loop is unrolled.

Each claim is first tried coarsely, remembering only the latest exec mask. That asks for more than
is needed, but costs no solver. Where it fails, the claim is taken one exact step further, for one
lane at a time, with Z3 ruling out the lanes that cannot exist.

Every path of the control flow counts as possible, except as far as $exec decides it.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..effects import Effects
from ..verdicts import Finding, Undecided
from .failures import Failure, Trail, added_mi_flags, different_values, other_result
from .lanes import Lane
from .ordering import Ordering
from .pair import Pair
from .terms import ALL_LANES, UNDEFINED, WIDENED, Kind, Lanes, Node, Reading, Term
from .translation import Translation, UndecidedMerge

_MOST_LAPS = 4
_STEPS_PER_TERM_AND_SEGMENT = 20
_TERMS_PER_INSTRUCTION = 16
_DISPUTED = "a def moved under another exec mask, and its reader looks across threads"
"""A rule, which known findings store as it is."""


class Claim(NamedTuple):
    segment: int
    before: Term
    after: Term
    lanes: Lanes


class Task(NamedTuple):
    claim: Claim
    reader: Effects | None
    parent: "Task | None" = None
    laps: int = 0
    """How often a term that is more than a register has gone around a loop, perhaps growing."""
    is_disputed: bool = False
    """Only inactive lanes are concerned, whose values a cross-lane reader may see."""

    def ancestry(self) -> Iterator["Task"]:
        """This task, and those that led to it."""
        step: Task | None = self
        while step:
            yield step
            step = step.parent


class OutOfSteps(Exception):
    pass


class Refinement:
    def __init__(self, pair: Pair, ordering: Ordering) -> None:
        self._pair = pair
        self._terms = pair.terms
        self._ordering = ordering
        self.translation = Translation(pair, ordering.cross_events)
        self._proved: set[Claim] = set()
        self._needs_solver: set[Claim] = set()
        self._lanes: dict[int, tuple[Lane, set[tuple[Claim, bool]]]] = {}
        size = _TERMS_PER_INSTRUCTION * sum(map(len, pair.code)) + 1000
        self._steps_left = _STEPS_PER_TERM_AND_SEGMENT * size * min(len(pair.segments) + 4, 50)

    def check_inputs(
        self,
        reader: Effects | None,
        segment: int,
        guard: Term,
        inputs: tuple[Sequence[Term], Sequence[Term]],
        readings: Sequence[Reading],
    ) -> Iterator[Finding | Undecided]:
        """Everything that speaks against an event having the same inputs on both sides."""
        root = Task(Claim(segment, 0, 0, ALL_LANES), reader)
        for task in self._of_inputs(root, reader, guard, *inputs, readings):
            if not self._prove_coarsely(task):
                for lane, seen in self._distinct_lanes():
                    yield from self._prove_exactly(task, lane, seen)

    def is_evident(self, claim: Claim) -> bool:
        """Whether the claim can be proved without the solver."""
        return self._prove_coarsely(Task(claim, None))

    def objections(self, claim: Claim, reader: Effects) -> Iterator[Finding | Undecided]:
        """For a claim that is only a guess, so that its failure must not count as reported."""
        for lane, _ in self._distinct_lanes():
            yield from self._prove_exactly(Task(claim, reader), lane, set())

    def _distinct_lanes(self) -> Iterator[tuple[Lane, set[tuple[Claim, bool]]]]:
        bits = self._terms.part_bits
        tried: list[Lane] = []
        for number in range(64):
            if not any(
                lane.number // bits == number // bits
                and all(
                    (c >> number % bits ^ c >> lane.number % bits) & 1 == 0 for c in lane.constants
                )
                for lane in tried
            ):
                if number not in self._lanes:
                    self._lanes[number] = Lane(number, self._pair), set()
                yield self._lanes[number]
                tried.append(self._lanes[number][0])

    def _prove_coarsely(self, root: Task) -> bool:
        proved, assumed = self._proved, []
        pending = deque([root])
        while pending:
            task = pending.popleft()
            if task.claim in proved:
                continue
            if task.claim not in self._needs_solver:
                proved.add(task.claim)
                assumed.append(task.claim)
                try:
                    pending += self._reduce(task, None)
                    continue
                except (Failure, UndecidedMerge):
                    pass
            proved.difference_update(assumed)
            self._needs_solver.add(root.claim)
            while task is not root and task.parent:
                self._needs_solver.add(task.claim)
                task = task.parent
            return False
        return True

    def _prove_exactly(
        self, root: Task, lane: Lane, seen: set[tuple[Claim, bool]]
    ) -> Iterator[Finding | Undecided]:
        pending = deque([root])
        while pending:
            task = pending.popleft()
            claim = task.claim
            if (claim, task.is_disputed) in seen:
                continue
            seen.add((claim, task.is_disputed))
            if not lane.can_be(claim.segment, claim.lanes) or self._prove_coarsely(task):
                continue
            try:
                pending += self._reduce(task, lane)
            except UndecidedMerge as merge:
                pending += self._split(task, merge.guard, lane)
            except Failure as failure:
                verdict = failure.verdict
                if task.is_disputed and isinstance(verdict, Finding) and self._changed_masks(task):
                    moved = "a def moved under another exec mask, and its reader is cross-lane"
                    message = f"{moved}: {verdict.message}"
                    verdict = Finding("note", _DISPUTED, message, evidence=verdict.evidence)
                yield verdict

    def _changed_masks(self, task: Task) -> bool:
        """Whether some value on the way here is written under other masks in the output."""
        masks = self._terms.masks_of
        return any(masks(step.claim.before) != masks(step.claim.after) for step in task.ancestry())

    def _reduce(self, task: Task, lane: Lane | None) -> list[Task]:
        """The claims from which this one follows."""
        self._steps_left -= 1
        if self._steps_left < 0:
            raise OutOfSteps
        terms = self._terms
        segment, before, after, lanes = task.claim
        before, after = terms.seen_by(before, lanes), terms.seen_by(after, lanes)
        old, new = terms.nodes[before], terms.nodes[after]
        if before == UNDEFINED or (before == after != WIDENED):
            return []
        if old.kind is Kind.MERGE or new.kind is Kind.MERGE:
            return self._split(task, (old if old.kind is Kind.MERGE else new).guard, lane)
        if old.kind is Kind.ENTRY or new.kind is Kind.ENTRY:
            return self._to_predecessors(task, before, after, lane)
        if lane and Kind.BITWISE in (old.kind, new.kind):
            if lane.has_same_bit(segment, lanes, before, after):
                return []
        if old.label == new.label and (added := new.mi_flags - old.mi_flags):
            raise Failure(added_mi_flags(terms.origins[after], added))
        if not _is_same_operation(old, new):
            raise Failure(self._mismatch(task, before, after, lane))
        if old.load and new.load and (crossed := old.load.earlier ^ new.load.earlier):
            if verdict := self._ordering.cross_events(segment, old, True, crossed):
                if lane and isinstance(verdict, Finding):
                    verdict = self._as_other_result(verdict, task, lane)
                raise Failure(verdict)
        reader = (
            terms.origins.get(before, task.reader) if old.kind is Kind.OPERATION else task.reader
        )
        return self._of_inputs(task, reader, old.guard, old.inputs, new.inputs, old.readings)

    def _of_inputs(
        self,
        task: Task,
        reader: Effects | None,
        guard: Term,
        before: Sequence[Term],
        after: Sequence[Term],
        readings: Sequence[Reading],
    ) -> list[Task]:
        segment, _, _, own = task.claim
        tasks = []
        for old, new, reading in zip(before, after, readings, strict=True):
            if old == new:
                continue
            lanes = own if reading is Reading.OWN else ALL_LANES
            if reading >= Reading.ACTIVE:
                lanes = frozenset({(guard, True)})
            tasks.append(
                Task(Claim(segment, old, new, lanes), reader, task, task.laps, task.is_disputed)
            )
            if reading is Reading.ACROSS:
                inactive = Claim(segment, old, new, frozenset({(guard, False)}))
                tasks.append(Task(inactive, reader, task, task.laps, True))
        return tasks

    def _split(self, task: Task, guard: Term, lane: Lane | None) -> list[Task]:
        segment, before, after, lanes = task.claim
        seen_by = self._terms.seen_by
        tasks = []
        for is_active in (True, False):
            exact = lanes | {(guard, is_active)}
            kept = exact if lane else frozenset({(guard, is_active)})
            claim = Claim(segment, seen_by(before, exact), seen_by(after, exact), kept)
            tasks.append(Task(claim, task.reader, task, task.laps, task.is_disputed))
        return tasks

    def _to_predecessors(
        self, task: Task, before: Term, after: Term, lane: Lane | None
    ) -> list[Task]:
        segment, _, _, lanes = task.claim
        nodes, evaluations = self._terms.nodes, self._pair.sides[True]
        is_plain = nodes[before].kind is nodes[after].kind
        if task.laps > _MOST_LAPS and not is_plain:
            before, after = (t if nodes[t].kind is Kind.ENTRY else WIDENED for t in (before, after))
        translate = self.translation.to_predecessor
        entry_guard = evaluations.at_start(segment).guard
        tasks = []
        for predecessor in self._pair.segments[segment].predecessors:
            old = translate(before, True, segment, predecessor, lanes)
            new = translate(after, False, segment, predecessor, lanes)
            laps = task.laps + (predecessor >= segment and not is_plain)
            if lane:
                cases = lane.at_end_of(predecessor, segment, lanes)
            else:
                guard = evaluations.as_to(predecessor, "$exec").guard
                cases = [frozenset((guard, bit) for mask, bit in lanes if mask == entry_guard)]
            for case in cases:
                claim = Claim(predecessor, old, new, case)
                tasks.append(Task(claim, task.reader, task, laps, task.is_disputed))
        return tasks

    def _mismatch(
        self, task: Task, before: Term, after: Term, lane: Lane | None
    ) -> Finding | Undecided:
        if not lane:
            return Undecided("needs the solver")
        obstacles = self.translation.obstacles
        if obstacle := obstacles.get(before) or obstacles.get(after):
            return obstacle
        return different_values(self._terms, task.reader, before, after, self._trail(task, lane))

    def _as_other_result(self, verdict: Finding, task: Task, lane: Lane) -> Finding:
        """If the claim is about two loads of the input, names where the two values first part."""
        terms = self._terms
        keys = {effects.key for code in self._pair.code for effects in code}
        for step in task.ancestry():
            _, before, after, lanes = step.claim
            before, after = (terms.seen_by(term, lanes) for term in (before, after))
            old = terms.origins.get(before)
            new = terms.output_origins.get(after) or terms.origins.get(after)
            if step.reader and old and new and old.key != new.key and new.key in keys:
                verdict = other_result(verdict, step.reader, old, new, self._trail(step, lane))
            elif step is task:
                break
        return verdict

    def _trail(self, task: Task, lane: Lane) -> Trail:
        """How the proof came from an event to this claim."""
        nodes, trail = self._terms.nodes, Trail()
        for step in task.ancestry():
            segment, before, after, lanes = step.claim
            block = self._pair.segments[segment].blocks[:1]
            trail.blocks += block if trail.blocks[-1:] != block else []
            if any(nodes[mask].kind is Kind.GUARD and not bit for mask, bit in lanes):
                trail.inactive_lane = lane.number
            before, after = (self._terms.seen_by(term, lanes) for term in (before, after))
            if (
                step is not task
                and nodes[before].kind is Kind.ENTRY
                and nodes[after].kind is Kind.PART
            ):
                trail.moved = self._terms.origins.get(after)
        return trail


def _is_same_operation(old: Node, new: Node) -> bool:
    return (
        old.kind is new.kind
        and old.label == new.label
        and old.readings == new.readings
        and bool(old.readings)
        and (old.load is None) == (new.load is None)
    )
