"""Runs a campaign: hands batches to workers, and takes their results in order."""

import json
import math
import multiprocessing
import os
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ...generators import BATCH_SIZE, CaseSource
from ...model import InputError
from ..llvm import open_llvm
from ..plugins import load_properties
from . import work
from .ledger import Ledger, Sample
from .settings import Settings, case_source, case_text
from .state import State
from .store import Store

_SAVE_SECONDS = 2
_LEAST_SHRINKING_SECONDS = 5
_MOST_WAITING_BATCHES = 50
"""For each job: how far the others may run ahead of a slow batch."""


@dataclass(frozen=True, slots=True)
class Budget:
    cases: int | None = None
    """In all, those of earlier runs in the folder included."""
    seconds: float | None = None
    """For this run."""
    jobs: int = 1


def run_campaign(
    settings: Settings,
    folder: Path,
    budget: Budget,
    known_files: Sequence[str] = (),
    on_progress: Callable[[State], None] = lambda _: None,
) -> State:
    """Resumes if the folder holds a campaign. Ctrl-C ends it early, with all results kept."""
    started = time.monotonic()
    load_properties(settings.properties)
    with ExitStack() as stack:
        names = filter(None, (settings.llvm, settings.against))
        llvms = [stack.enter_context(open_llvm(name, settings.limits)) for name in names]
        source, version = case_source(0, settings.cpu, settings.flags, *llvms), llvms[0].version
    with Store(folder) as store:
        state = store.load()
        if settings.seed is None:
            seed = state.settings["seed"] if state else secrets.randbelow(10**9)
            settings = replace(settings, seed=seed)
        described = json.loads(json.dumps({**asdict(settings), "llvm_version": version}))
        state = state or State(described)
        _require_same_settings(state.settings, described, folder)
        store.save(state)
        source = replace(source, seed=described["seed"])
        run = _Run(settings, source, Ledger(state, store), budget, started)
        try:
            with suppress(KeyboardInterrupt), _workers(budget.jobs) as pool:
                for is_time_to_save in run.steps(pool, known_files):
                    if is_time_to_save:
                        store.save(run.committed)
                    on_progress(run.committed)
        finally:
            store.save(run.committed)
        return run.committed


def _require_same_settings(stored: dict[str, Any], given: dict[str, Any], folder: Path) -> None:
    for name, value in given.items():
        if name != "limits" and stored.get(name) != value:
            message = f"holds a campaign whose {name} is {stored.get(name)}, not {value}"
            raise InputError(
                f"{message}: repeat its options, or choose another --out", path=str(folder)
            )


@contextmanager
def _workers(jobs: int) -> Iterator[ProcessPoolExecutor]:
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(jobs, context, work.start_worker, (os.getpid(),))
    try:
        yield pool
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        pool.shutdown(cancel_futures=True)


@dataclass(slots=True)
class _Batch:
    """It is run, then samples of its hits are confirmed, then some of those are shrunk."""

    futures: list[Future[Any]]
    result: work.BatchResult | None = None
    samples: list[Sample] = field(default_factory=list)

    @property
    def is_ready(self) -> bool:
        return all(future.done() for future in self.futures)


class _Run:
    def __init__(
        self, settings: Settings, source: CaseSource, ledger: Ledger, budget: Budget, started: float
    ) -> None:
        self._settings = settings
        self._source = source
        self._ledger = ledger
        self._budget = budget
        self._started = started
        self._earlier_seconds = ledger.state.seconds
        self._next_case = ledger.state.next_case
        self._running: deque[_Batch] = deque()
        self._confirming: deque[_Batch] = deque()
        self._shrinking: deque[_Batch] = deque()

    @property
    def committed(self) -> State:
        return self._ledger.state

    def steps(self, pool: ProcessPoolExecutor, known_files: Sequence[str]) -> Iterator[bool]:
        """Yields whenever something may have changed: True if it is time to save."""
        known = [pool.submit(work.known_signatures, self._settings, path) for path in known_files]
        self._submit(pool)
        saved = time.monotonic()
        while known or self._batches():
            if known and all(future.done() for future in known):
                self._ledger.known = set[str]().union(*(future.result() for future in known))
                self._ledger.mark_known()
                known = []
            has_news = not known and self._advance(pool)
            self._submit(pool)
            now = time.monotonic()
            self.committed.seconds = round(self._earlier_seconds + now - self._started, 1)
            is_time_to_save = has_news or now - saved > _SAVE_SECONDS
            saved = now if is_time_to_save else saved
            yield is_time_to_save
            if unfinished := [future for future in (*known, *self._futures()) if not future.done()]:
                wait(unfinished, 0.25, FIRST_COMPLETED)

    def _batches(self) -> list[_Batch]:
        return [*self._running, *self._confirming, *self._shrinking]

    def _futures(self) -> list[Future[Any]]:
        return [future for batch in self._batches() for future in batch.futures]

    def _submit(self, pool: ProcessPoolExecutor) -> None:
        budget = self._budget
        while (
            sum(not future.done() for future in self._futures()) <= budget.jobs
            and len(self._batches()) < _MOST_WAITING_BATCHES * budget.jobs
            and not self._is_out_of_time()
        ):
            end = self._next_case - self._next_case % BATCH_SIZE + BATCH_SIZE
            indices = range(
                self._next_case, min(end, end if budget.cases is None else budget.cases)
            )
            if not indices:
                return
            future = pool.submit(work.run_batch, self._settings, self._source, indices)
            self._running.append(_Batch([future]))
            self._next_case = indices.stop

    def _is_out_of_time(self) -> bool:
        """However short the time, one batch runs."""
        seconds = self._budget.seconds
        has_started = bool(self._batches() or self.committed.next_case)
        return seconds is not None and has_started and time.monotonic() - self._started >= seconds

    def _advance(self, pool: ProcessPoolExecutor) -> bool:
        """Whether there are new findings."""
        task, ledger = (self._settings, self._source), self._ledger
        while self._running and self._running[0].is_ready:
            result = self._running.popleft().futures[0].result()
            samples = ledger.choose_samples(result)
            futures = [pool.submit(work.confirm_hit, *task, sample.hit) for sample in samples]
            self._confirming.append(_Batch(futures, result, samples))
        while self._confirming and self._confirming[0].is_ready:
            batch = self._confirming.popleft()
            for index, sample in enumerate(batch.samples):
                sample.confirmed = batch.futures[index].result()
                if not sample.confirmed:
                    sample.unconfirmed_case = case_text(self._source, sample.hit.case)
                if ledger.should_shrink(sample):
                    sample.is_shrunk = True
                    batch.futures[index] = pool.submit(
                        work.shrink_hit, *task, sample.hit, self._deadline()
                    )
            self._shrinking.append(batch)
        count = len(self.committed.findings)
        while self._shrinking and self._shrinking[0].is_ready:
            batch = self._shrinking.popleft()
            for sample, future in zip(batch.samples, batch.futures, strict=True):
                sample.shrunk = future.result() if sample.is_shrunk else None
            assert batch.result
            ledger.add(batch.result, batch.samples)
        return len(self.committed.findings) > count

    def _deadline(self) -> float:
        """A run by the clock does not wait long for a slow shrink."""
        end = self._started + (self._budget.seconds or math.inf)
        return max(end, time.monotonic() + _LEAST_SHRINKING_SECONDS)
