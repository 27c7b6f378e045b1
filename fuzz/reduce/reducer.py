"""Applies passes until none makes the case simpler.

Starting LLVM costs as much as scheduling some fifty small candidates, so the candidates of all
passes form one stream that is cut into batches. After a hit, the stream goes on from there.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Protocol

from .draft import Draft, Edits, Pass
from .passes import CUTTING, POLISHING, PREPARING, TIDYING

_LEAST_BATCH, _MOST_BATCH = 500, 4000
"""In instructions."""
_HITS_BETWEEN_CONFIRMATIONS = 12
_COST_OF_A_CANDIDATE, _COST_OF_A_BATCH = 10, 300


class Oracle(Protocol):
    """All that the reducer knows of what a smaller case must still do."""

    width: int
    """How many batches it can judge at once."""

    def first_interesting(self, candidates: Sequence[Draft]) -> int | None: ...

    def confirms(self, case: Draft) -> bool:
        """A second look, with the case on its own."""
        ...


@dataclass(frozen=True, slots=True)
class Budget:
    """When either is spent, the best case so far is the result."""

    work: float = math.inf
    """In instructions that the oracle is shown, so that it is the same on any machine."""
    deadline: float = math.inf
    """By `time.time`, which a cluster's machines share."""
    cost_of_a_hit: int = 0
    """Beside its instructions, as for one that must meet a time limit."""


class Step(NamedTuple):
    """One pass over one function, with its items cut into so many pieces."""

    shrink: Pass
    focus: int
    pieces: int


class Cursor(NamedTuple):
    step: int
    end: int | None = None
    """The step's items from here on are done. They go last to first, so edits shift no index."""


class Candidate(NamedTuple):
    case: Draft
    cursor: Cursor


class Reducer:
    """The result does not depend on the oracle's width: a wider one only looks ahead."""

    def __init__(
        self, case: Draft, oracle: Oracle, budget: Budget, on_progress: Callable[[Draft], None]
    ) -> None:
        self.best = case
        """Always confirmed."""
        self._case = case
        self._oracle = oracle
        self._budget = budget
        self._spent = 0
        self._on_progress = on_progress
        self._pool = ThreadPoolExecutor(oracle.width)
        self._missed: set[int] = set()
        self._unconfirmed = 0
        self._is_careful = False

    def run(self) -> None:
        try:
            self._leap(PREPARING)
            self._sweep(PREPARING, most_pieces=4)
            # Small steps are dear while the case is large, so start afresh whenever it has halved.
            while self._sweep((*PREPARING, *CUTTING), stops_at_half=True):
                pass
            everything = (*PREPARING, *CUTTING, *POLISHING)
            while self._sweep(everything) or self._tidy() or not self._confirm():
                pass
            # A batch that was started ahead still holds an LLVM, which the caller wants back.
            self._pool.shutdown(cancel_futures=True)
        finally:
            self._pool.shutdown(wait=False, cancel_futures=True)

    def _tidy(self) -> bool:
        has_leapt = self._leap(TIDYING)
        return self._sweep(TIDYING) or has_leapt

    def _leap(self, passes: Sequence[Pass]) -> bool:
        """All edits of all passes at once, for passes whose edits seldom lose the failure."""
        start = case = self._case
        chain = []
        for shrink in passes if not self._is_spent() else ():
            edits = shrink(case)
            candidate = edits.apply(edits.items) if edits.items else None
            if candidate and candidate.is_simpler_than(case):
                case = candidate
                chain += [] if _key(case) in self._missed else [Candidate(case, Cursor(0))]
        if hit := self._first_hit(reversed(chain)):
            self._accept(hit.case)
        return self._case is not start

    def _sweep(
        self, passes: Sequence[Pass], most_pieces: int | None = None, stops_at_half: bool = False
    ) -> bool:
        """All passes with large pieces, then all with smaller ones. True if it is worth another."""
        start, cursor = self._case, Cursor(0)
        most_items = most_pieces or 2 * max(_size(start), 64)
        steps = [
            Step(shrink, -1 - focus, 1 << level)
            for level in range(most_items.bit_length())
            for shrink in passes
            for focus in range(min(len(start.module.functions), 4))
        ]
        while hit := self._first_hit(self._candidates(steps, cursor)):
            cursor = hit.cursor
            self._accept(hit.case)
            if stops_at_half and 2 * self._case.outline[1] < start.outline[1]:
                return True
        return self._case is not start and not stops_at_half

    def _candidates(self, steps: Sequence[Step], cursor: Cursor) -> Iterator[Candidate]:
        case, seen = self._case, set[int]()
        all_edits: dict[tuple[Pass, int], Edits] = {}
        for index, (shrink, focus, pieces) in islice(enumerate(steps), cursor.step, None):
            if -focus > len(case.module.functions):
                continue
            if (shrink, focus) not in all_edits:
                all_edits[shrink, focus] = shrink(
                    case if focus == case.focus else replace(case, focus=focus)
                )
            edits = all_edits[shrink, focus]
            count = len(edits.items)
            if pieces >= 2 * count:
                continue
            end = (
                min(count, cursor.end) if index == cursor.step and cursor.end is not None else count
            )
            length = -(-count // pieces)
            for stop in range(end, 0, -length):
                if time.time() > self._budget.deadline:
                    return
                start = max(stop - length, 0)
                candidate = edits.apply(edits.items[start:stop])
                if candidate and candidate.is_simpler_than(case):
                    if (key := _key(candidate)) not in self._missed and key not in seen:
                        seen.add(key)
                        yield Candidate(candidate, Cursor(index, start))

    def _accept(self, candidate: Draft) -> None:
        new, old = candidate.realism, self._case.realism
        if new.undefined_reads > old.undefined_reads or (
            new.dead_instructions > old.dead_instructions and not candidate.may_add_dead_code
        ):
            self._missed.add(_key(candidate))
            return
        self._case = candidate
        self._unconfirmed += 1
        has_halved = 2 * candidate.outline[1] <= self.best.outline[1]
        if self._is_careful or has_halved or self._unconfirmed >= _HITS_BETWEEN_CONFIRMATIONS:
            self._confirm()

    def _confirm(self) -> bool:
        """LLVM keeps state from function to function, so hits in batches need a second look."""
        case, self._unconfirmed = self._case, 0
        if case is self.best:
            return True
        if self._oracle.confirms(case):
            self.best = case
            self._on_progress(case)
            return True
        self._missed.add(_key(case))
        self._case, self._is_careful = self.best, True
        return False

    def _first_hit(self, candidates: Iterator[Candidate]) -> Candidate | None:
        running: deque[tuple[list[Candidate], Future[int | None]]] = deque()
        batches, width = _batches(candidates), 1
        while not self._is_spent():
            for batch in islice(batches, width - len(running)):
                cases = [candidate.case for candidate in batch]
                running.append((batch, self._pool.submit(self._oracle.first_interesting, cases)))
            if not running:
                break
            batch, future = running.popleft()
            hit = future.result()
            self._missed.update(_key(candidate.case) for candidate in batch[:hit])
            self._spent += _COST_OF_A_BATCH + sum(map(_cost, batch))
            if hit is not None:
                self._spent += self._budget.cost_of_a_hit
                return batch[hit]
            width = min(2 * width, self._oracle.width)
        return None

    def _is_spent(self) -> bool:
        return self._spent >= self._budget.work or time.time() > self._budget.deadline


def _size(case: Draft) -> int:
    """No pass has more items than this."""
    words = sum(found.words for f in case.module.functions for found in f.classes.values())
    return max(sum(case.outline), words, case.text.count("\n"))


def _cost(candidate: Candidate) -> int:
    return candidate.case.outline[1] + _COST_OF_A_CANDIDATE


def _key(case: Draft) -> int:
    return hash((case.text, case.config))


def _batches(candidates: Iterator[Candidate]) -> Iterator[list[Candidate]]:
    """The simplest of each comes first. They grow, as each miss makes a hit less likely."""
    batch: list[Candidate] = []
    budget, size = _LEAST_BATCH, 0
    for candidate in candidates:
        batch.append(candidate)
        size += _cost(candidate)
        if size >= budget:
            yield sorted(batch, key=lambda candidate: candidate.case.outline)
            batch, budget, size = [], min(2 * budget, _MOST_BATCH), 0
    if batch:
        yield sorted(batch, key=lambda candidate: candidate.case.outline)
