"""Hands batches to workers, and takes their results in order."""

import math
import time
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from ..cases.search import Job, Supply
from ..reduce import Budget
from ..workers import Fault, Pool
from . import examples
from .ledger import Ledger
from .screening import BatchResult, run_batch
from .tools import Rules

_MOST_WAITING_BATCHES = 100
"""For each worker: how far the others may run ahead of a slow batch."""
_POLL_SECONDS = 0.25
_LEAST_SHRINKING_SECONDS = 1


class Pipeline:
    """A batch is run, its first hits of a cause are confirmed, and then it is counted and shown.

    Shrinking comes after that, and nothing waits for it but the end.
    """

    def __init__(
        self, rules: Rules, supply: Supply, ledger: Ledger, pool: Pool, deadline: float | None
    ) -> None:
        """The deadline is by `time.time`, which a cluster's machines share."""
        self._rules = rules
        self._supply = supply
        self._ledger = ledger
        self._pool = pool
        self._deadline = deadline or math.inf
        self._has_started = ledger.state.cases > 0
        self._batches: deque[tuple[Job, Future[Any]]] = deque()
        self._reductions: dict[int, tuple[str, Future[Any]]] = {}
        """By finding, with the test that each started from."""
        self._tasks: list[Future[Any]] = []

    def steps(self) -> Iterator[None]:
        """Yields whenever something may have changed."""
        (reviewed,) = yield from self._results(self._submit(examples.review, self._ledger.tests()))
        if isinstance(reviewed, Fault):
            raise RuntimeError(reviewed.traceback)
        found, notices = reviewed
        self._ledger.review(found, notices, {entry.name for entry in self._rules.known.entries})
        while True:
            self._reduce()
            self._deal()
            if self._batches and self._batches[0][1].done():
                yield from self._count(*self._batches[0])
                self._batches.popleft()
            elif (
                self._batches
                or self._reductions
                or not (self._is_out_of_time() or self._supply.is_spent)
            ):
                self._wait()
            else:
                return
            yield

    def _count(self, job: Job, future: Future[Any]) -> Iterator[None]:
        result = self._pool.result(future)
        if isinstance(result, Fault):
            # Or it would end each run at the same case.
            result = BatchResult(oddities=[result.as_oddity(f"# {job.indices}\n")])
        groups, tried = self._ledger.unconfirmed(result), {}
        tasks = [
            self._submit(examples.confirm_alike, job.batch, [s.diagnosis for s in g])
            for g in groups
        ]
        for group, answer in zip(groups, (yield from self._results(*tasks)), strict=True):
            if isinstance(answer, Fault):
                result.oddities.append(answer.as_oddity(str(group[0].diagnosis.hit.case.module)))
            else:
                tried.update(zip(group, answer, strict=False))
        self._ledger.add(job, result, tried)

    def _reduce(self) -> None:
        """A better example may take the place of one while that is being reduced."""
        ledger = self._ledger
        for index, (test, future) in list(self._reductions.items()):
            if future.done():
                del self._reductions[index]
                if isinstance(answer := self._pool.result(future), Fault):
                    ledger.add_fault(answer.as_oddity(test))
                    ledger.reduced(index, None, 0)
                elif test == ledger.test_of(index):
                    ledger.reduced(index, *answer)
        for index in (index for index in ledger.due_reductions() if index not in self._reductions):
            row, test = ledger.state.rows[index], ledger.test_of(index)
            budget = Budget(
                row.allowance, max(self._deadline, time.time() + _LEAST_SHRINKING_SECONDS)
            )
            self._reductions[index] = (
                test,
                self._submit(examples.reduce_example, test, row.cause, budget),
            )

    def _results(self, *futures: Future[Any]) -> Generator[None, None, list[Any]]:
        while not all(future.done() for future in futures):
            self._deal()
            self._wait()
            yield
        return [self._pool.result(future) for future in futures]

    def _submit(self, task: Any, *arguments: Any) -> Future[Any]:
        self._tasks.append(self._pool.submit(task, self._rules, *arguments))
        return self._tasks[-1]

    def _unfinished(self) -> list[Future[Any]]:
        self._tasks = [future for future in self._tasks if not future.done()]
        return self._tasks

    def _wait(self) -> None:
        self._pool.look_after(self._is_out_of_time())
        if unfinished := self._unfinished():
            wait(unfinished, _POLL_SECONDS, FIRST_COMPLETED)
        elif not self._batches and not self._reductions:
            time.sleep(_POLL_SECONDS / 10)

    def _deal(self) -> None:
        while (
            len(self._unfinished()) <= self._pool.size
            and len(self._batches) < _MOST_WAITING_BATCHES * self._pool.size
            and not self._is_out_of_time()
            and (job := self._supply.next(self._ledger.state.feedback))
        ):
            self._batches.append(
                (job, self._submit(run_batch, job.batch, job.is_deep, job.indices.start))
            )
            self._has_started = True

    def _is_out_of_time(self) -> bool:
        """However short the time, one batch runs."""
        return self._has_started and time.time() >= self._deadline
