"""Hands batches to workers, and takes their results in order."""

import math
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from typing import Any

from ..cases.search import Job, Supply
from . import work
from .ledger import Ledger, Sample
from .pools import Pool
from .workers import Fault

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
        self._end = deadline and time.time() + deadline - time.monotonic()
        """The deadline by a clock that a cluster's machines share."""
        self._has_started = ledger.state.cases > 0
        self._running: deque[_Passage] = deque()
        self._confirming: deque[_Passage] = deque()
        self._shrinking: deque[_Passage] = deque()

    def steps(self) -> Iterator[None]:
        """Yields whenever something may have changed."""
        yield from self._review_known()
        while self._passages() or not (self._is_out_of_time() or self._supply.is_spent):
            if unfinished := self._unfinished():
                self._wait(unfinished)
            elif not self._passages():
                time.sleep(_POLL_SECONDS)
            self._advance()
            self._submit()
            yield

    def _review_known(self) -> Iterator[None]:
        state = self._ledger.state
        review = self._pool.submit(work.review_known, self._rules, state.findings)
        self._submit()
        while not review.done():
            self._wait([review])
            yield
        if isinstance(result := self._pool.result(review), Fault):
            raise RuntimeError(result.traceback)
        names, state.notices = result
        for finding, name in zip(state.findings, names, strict=True):
            finding.mark_known(name)

    def _wait(self, futures: list[Future[Any]]) -> None:
        self._pool.look_after(self._is_out_of_time())
        wait(futures, _POLL_SECONDS, FIRST_COMPLETED)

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
            first = job.indices.start
            future = self._pool.submit(work.run_batch, rules, job.batch, job.is_deep, first)
            self._running.append(_Passage(job, {0: future}))
            self._has_started = True

    def _is_out_of_time(self) -> bool:
        """However short the time, one batch runs."""
        return self._has_started and time.monotonic() >= (self._deadline or math.inf)

    def _advance(self) -> None:
        pool, rules, ledger = self._pool, self._rules, self._ledger
        for passage in _finished(self._running):
            passage.result = self._take(passage, 0, f"# {passage.job.indices}\n") or passage.result
            ledger.assign_keys(passage.result)
            self._supply.learn(passage.result.experience, passage.job)
            passage.samples = ledger.choose_samples(passage.result)
            passage.futures = {
                index: pool.submit(work.confirm_hit, rules, passage.job.batch, sample.hit)
                for index, sample in enumerate(passage.samples)
            }
            self._confirming.append(passage)
        for passage in _finished(self._confirming):
            for index, sample in enumerate(passage.samples):
                sample.confirmed = self._take(passage, index, sample.hit.text)
                if sample.confirmed and ledger.should_shrink(sample):
                    found = sample.confirmed.reproducer
                    passage.futures[index] = pool.submit(work.shrink_hit, rules, found, self._end)
            self._shrinking.append(passage)
        for passage in _finished(self._shrinking):
            self._commit(passage)

    def keep_what_is_confirmed(self) -> None:
        """For a run that is stopped and promises no repeat: an unreduced finding is still one."""
        while self._shrinking:
            passage = self._shrinking.popleft()
            passage.futures = {
                index: future
                for index, future in passage.futures.items()
                if future.done() and not future.cancelled() and not future.exception()
            }
            self._commit(passage)

    def _commit(self, passage: _Passage) -> None:
        for index in list(passage.futures):
            sample = passage.samples[index]
            sample.shrunk = self._take(passage, index, sample.hit.text) or sample.confirmed
        self._ledger.add(passage.job, passage.result, passage.samples)

    def _take(self, passage: _Passage, index: int, case: str) -> Any:
        """None after a fault of ours, which would otherwise end each run at the same case."""
        result = self._pool.result(passage.futures.pop(index))
        if not isinstance(result, Fault):
            return result
        passage.result.oddities.append(result.as_oddity(case))
        return None


def _finished(queue: deque[_Passage]) -> Iterator[_Passage]:
    while queue and all(future.done() for future in queue[0].futures.values()):
        yield queue.popleft()
