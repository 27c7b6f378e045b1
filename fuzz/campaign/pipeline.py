"""Hands batches to workers, and takes their results in order."""

import math
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from typing import Any

from ..search import Job, Supply
from . import work
from .ledger import Ledger, Sample
from .pools import Pool

_SHRINKING_SECONDS = (5, 15)
"""The least and the most, in a run by the clock."""
_MOST_WAITING_BATCHES = 100
"""For each worker: how far the others may run ahead of a slow batch."""
_POLL_SECONDS = 0.25


@dataclass(slots=True)
class _Passage:
    """A batch is run, then samples of its hits are confirmed, then some of those are shrunk."""

    job: Job
    futures: dict[int, Future[Any]]
    result: work.BatchResult = field(default_factory=work.BatchResult)
    samples: list[Sample] = field(default_factory=list)


class Pipeline:
    def __init__(
        self, rules: work.Rules, supply: Supply, ledger: Ledger, pool: Pool, deadline: float | None
    ) -> None:
        self._rules = rules
        self._supply = supply
        self._ledger = ledger
        self._pool = pool
        self._deadline = deadline
        self._running: deque[_Passage] = deque()
        self._confirming: deque[_Passage] = deque()
        self._shrinking: deque[_Passage] = deque()

    def steps(self) -> Iterator[None]:
        """Yields whenever something may have changed."""
        state = self._ledger.state
        review = self._pool.submit(work.review_known, self._rules, state.findings)
        self._submit()
        names, state.notices = review.result()
        for finding, name in zip(state.findings, names, strict=True):
            finding.mark_known(name)
        while self._passages() or not (self._is_out_of_time() or self._supply.is_spent):
            if unfinished := self._unfinished():
                wait(unfinished, _POLL_SECONDS, FIRST_COMPLETED)
            elif not self._passages():
                time.sleep(_POLL_SECONDS)
            self._advance()
            self._submit()
            yield

    def _passages(self) -> list[_Passage]:
        return [*self._running, *self._confirming, *self._shrinking]

    def _unfinished(self) -> list[Future[Any]]:
        return [f for passage in self._passages() for f in passage.futures.values() if not f.done()]

    def _submit(self) -> None:
        size, rules = self._pool.size, replace(self._rules, known=())
        while (
            len(self._unfinished()) <= size
            and len(self._passages()) < _MOST_WAITING_BATCHES * size
            and not self._is_out_of_time()
            and (job := self._supply.next())
        ):
            future = self._pool.submit(work.run_batch, rules, job.batch, job.is_deep)
            self._running.append(_Passage(job, {0: future}))

    def _is_out_of_time(self) -> bool:
        """However short the time, one batch runs."""
        has_started = bool(self._passages() or self._ledger.state.timeline)
        return self._deadline is not None and has_started and time.monotonic() >= self._deadline

    def _advance(self) -> None:
        pool, rules, ledger = self._pool, self._rules, self._ledger
        for passage in _finished(self._running):
            passage.result = passage.futures[0].result()
            self._supply.learn(passage.result.experience, passage.job)
            passage.samples = ledger.choose_samples(passage.result)
            passage.futures = {
                index: pool.submit(work.confirm_hit, rules, passage.job.batch, sample.hit)
                for index, sample in enumerate(passage.samples)
            }
            self._confirming.append(passage)
        for passage in _finished(self._confirming):
            for index, sample in enumerate(passage.samples):
                sample.confirmed = passage.futures.pop(index).result()
                if sample.confirmed and ledger.should_shrink(sample):
                    found, seconds = sample.confirmed.reproducer, self._shrinking_seconds()
                    passage.futures[index] = pool.submit(work.shrink_hit, rules, found, seconds)
            self._shrinking.append(passage)
        for passage in _finished(self._shrinking):
            for index, future in passage.futures.items():
                passage.samples[index].shrunk = future.result()
            ledger.add(passage.job, passage.result, passage.samples)

    def _shrinking_seconds(self) -> float:
        least, most = _SHRINKING_SECONDS
        if self._deadline is None:
            return math.inf
        return max(least, min(most, self._deadline - time.monotonic()))


def _finished(queue: deque[_Passage]) -> Iterator[_Passage]:
    while queue and all(future.done() for future in queue[0].futures.values()):
        yield queue.popleft()
