"""Proves that each value the output uses is the input's value, or stands in for an undefined one.

A claim says: in this segment, for these threads, this term of the output refines that term of the
input. Claims about two uses of one opcode become claims about their inputs. A claim about what a
register held on entry becomes a claim at the end of each predecessor. A claim that comes back
around a loop is taken as proved, which is sound by induction on the iterations: this is the
greatest fixpoint, and no loop is unrolled.

Each claim is first tried coarsely, remembering only the latest exec mask. That asks for more than
is needed, but costs no solver. Where it fails, the claim is taken one exact step further, for one
thread at a time, with Z3 ruling out the threads that cannot exist.

Every path of the control flow counts as possible, except as far as $exec decides it.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..effects import Effects
from ..verdicts import Finding, Undecided
from .failures import Failure, Trail, added_licences, different_values, other_result
from .ordering import Ordering
from .pair import Pair
from .terms import ALL_THREADS, UNDEFINED, WIDENED, Kind, Node, Reading, Term, Threads
from .threads import Thread
from .translation import Translation, UndecidedMerge

_MOST_LAPS = 4
_STEPS_PER_TERM_AND_SEGMENT = 20
_TERMS_PER_INSTRUCTION = 16
_DISPUTED = "a def moved under another exec mask, and its reader looks across threads"


class Claim(NamedTuple):
    segment: int
    before: Term
    after: Term
    threads: Threads


class Task(NamedTuple):
    claim: Claim
    reader: Effects | None
    parent: "Task | None" = None
    laps: int = 0
    """How often a term that is more than a register has gone around a loop, perhaps growing."""
    is_disputed: bool = False
    """Only inactive threads are concerned, whose values a cross-thread reader may see."""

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
        self._threads: dict[int, tuple[Thread, set[tuple[Claim, bool]]]] = {}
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
        root = Task(Claim(segment, 0, 0, ALL_THREADS), reader)
        for task in self._of_inputs(root, reader, guard, *inputs, readings):
            if not self._prove_coarsely(task):
                for thread, seen in self._distinct_threads():
                    yield from self._prove_exactly(task, thread, seen)

    def is_evident(self, claim: Claim) -> bool:
        """Whether the claim can be proved without the solver."""
        return self._prove_coarsely(Task(claim, None))

    def objections(self, claim: Claim, reader: Effects) -> Iterator[Finding | Undecided]:
        """For a claim that is only a guess, so that its failure must not count as reported."""
        for thread, _ in self._distinct_threads():
            yield from self._prove_exactly(Task(claim, reader), thread, set())

    def _distinct_threads(self) -> Iterator[tuple[Thread, set[tuple[Claim, bool]]]]:
        bits = self._terms.part_bits
        tried: list[Thread] = []
        for number in range(64):
            if not any(
                thread.number // bits == number // bits
                and all(
                    (c >> number % bits ^ c >> thread.number % bits) & 1 == 0
                    for c in thread.constants
                )
                for thread in tried
            ):
                if number not in self._threads:
                    self._threads[number] = Thread(number, self._pair), set()
                yield self._threads[number]
                tried.append(self._threads[number][0])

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
        self, root: Task, thread: Thread, seen: set[tuple[Claim, bool]]
    ) -> Iterator[Finding | Undecided]:
        pending = deque([root])
        while pending:
            task = pending.popleft()
            claim = task.claim
            if (claim, task.is_disputed) in seen:
                continue
            seen.add((claim, task.is_disputed))
            if not thread.can_be(claim.segment, claim.threads) or self._prove_coarsely(task):
                continue
            try:
                pending += self._reduce(task, thread)
            except UndecidedMerge as merge:
                pending += self._split(task, merge.guard, thread)
            except Failure as failure:
                verdict = failure.verdict
                if task.is_disputed and isinstance(verdict, Finding) and self._changed_masks(task):
                    message = f"{_DISPUTED}: {verdict.message}"
                    verdict = Finding("note", _DISPUTED, message, evidence=verdict.evidence)
                yield verdict

    def _changed_masks(self, task: Task) -> bool:
        """Whether some value on the way here is written under other masks in the output."""
        masks = self._terms.masks_of
        return any(masks(step.claim.before) != masks(step.claim.after) for step in task.ancestry())

    def _reduce(self, task: Task, thread: Thread | None) -> list[Task]:
        """The claims from which this one follows."""
        self._steps_left -= 1
        if self._steps_left < 0:
            raise OutOfSteps
        terms = self._terms
        segment, before, after, threads = task.claim
        before, after = terms.seen_by(before, threads), terms.seen_by(after, threads)
        old, new = terms.nodes[before], terms.nodes[after]
        if before == UNDEFINED or (before == after != WIDENED):
            return []
        if old.kind is Kind.MERGE or new.kind is Kind.MERGE:
            return self._split(task, (old if old.kind is Kind.MERGE else new).guard, thread)
        if old.kind is Kind.ENTRY or new.kind is Kind.ENTRY:
            return self._to_predecessors(task, before, after, thread)
        if thread and Kind.BITWISE in (old.kind, new.kind):
            if thread.has_same_bit(segment, threads, before, after):
                return []
        if old.label == new.label and (added := new.licences - old.licences):
            raise Failure(added_licences(terms.origins[after], added))
        if not _is_same_operation(old, new):
            raise Failure(self._mismatch(task, before, after, thread))
        if old.load and new.load and (crossed := old.load.earlier ^ new.load.earlier):
            if verdict := self._ordering.cross_events(segment, old, True, crossed):
                if thread and isinstance(verdict, Finding):
                    verdict = self._as_other_result(verdict, task, thread)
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
            threads = own if reading is Reading.OWN else ALL_THREADS
            if reading >= Reading.ACTIVE:
                threads = frozenset({(guard, True)})
            tasks.append(
                Task(Claim(segment, old, new, threads), reader, task, task.laps, task.is_disputed)
            )
            if reading is Reading.ACROSS:
                inactive = Claim(segment, old, new, frozenset({(guard, False)}))
                tasks.append(Task(inactive, reader, task, task.laps, True))
        return tasks

    def _split(self, task: Task, guard: Term, thread: Thread | None) -> list[Task]:
        segment, before, after, threads = task.claim
        seen_by = self._terms.seen_by
        tasks = []
        for is_active in (True, False):
            exact = threads | {(guard, is_active)}
            kept = exact if thread else frozenset({(guard, is_active)})
            claim = Claim(segment, seen_by(before, exact), seen_by(after, exact), kept)
            tasks.append(Task(claim, task.reader, task, task.laps, task.is_disputed))
        return tasks

    def _to_predecessors(
        self, task: Task, before: Term, after: Term, thread: Thread | None
    ) -> list[Task]:
        segment, _, _, threads = task.claim
        nodes, evaluations = self._terms.nodes, self._pair.sides[True]
        is_plain = nodes[before].kind is nodes[after].kind
        if task.laps > _MOST_LAPS and not is_plain:
            before, after = (t if nodes[t].kind is Kind.ENTRY else WIDENED for t in (before, after))
        translate = self.translation.to_predecessor
        entry_guard = evaluations.at_start(segment).guard
        tasks = []
        for predecessor in self._pair.segments[segment].predecessors:
            old = translate(before, True, segment, predecessor, threads)
            new = translate(after, False, segment, predecessor, threads)
            laps = task.laps + (predecessor >= segment and not is_plain)
            if thread:
                cases = thread.at_end_of(predecessor, segment, threads)
            else:
                guard = evaluations.as_to(predecessor, "$exec").guard
                cases = [frozenset((guard, bit) for mask, bit in threads if mask == entry_guard)]
            for case in cases:
                claim = Claim(predecessor, old, new, case)
                tasks.append(Task(claim, task.reader, task, laps, task.is_disputed))
        return tasks

    def _mismatch(
        self, task: Task, before: Term, after: Term, thread: Thread | None
    ) -> Finding | Undecided:
        if not thread:
            return Undecided("needs the solver")
        obstacles = self.translation.obstacles
        if obstacle := obstacles.get(before) or obstacles.get(after):
            return obstacle
        return different_values(self._terms, task.reader, before, after, self._trail(task, thread))

    def _as_other_result(self, verdict: Finding, task: Task, thread: Thread) -> Finding:
        """If the claim is about two loads of the input, names where the two values first part."""
        terms = self._terms
        keys = {effects.key for code in self._pair.code for effects in code}
        for step in task.ancestry():
            _, before, after, threads = step.claim
            before, after = (terms.seen_by(term, threads) for term in (before, after))
            old = terms.origins.get(before)
            new = terms.output_origins.get(after) or terms.origins.get(after)
            if step.reader and old and new and old.key != new.key and new.key in keys:
                verdict = other_result(verdict, step.reader, old, new, self._trail(step, thread))
            elif step is task:
                break
        return verdict

    def _trail(self, task: Task, thread: Thread) -> Trail:
        """How the proof came from an event to this claim."""
        nodes, trail = self._terms.nodes, Trail()
        for step in task.ancestry():
            segment, before, after, threads = step.claim
            block = self._pair.segments[segment].blocks[:1]
            trail.blocks += block if trail.blocks[-1:] != block else []
            if any(nodes[mask].kind is Kind.GUARD and not bit for mask, bit in threads):
                trail.inactive_thread = thread.number
            before, after = (self._terms.seen_by(term, threads) for term in (before, after))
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
