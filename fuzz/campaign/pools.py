"""Where a campaign's tasks run: in processes of this machine, or on a Dask cluster."""

import multiprocessing
import os
import pickle
import secrets
import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from ...model import InputError
from . import workers

_CONNECTING_SECONDS = 15
_SECONDS_BETWEEN_COUNTS = 2
_MOST_DESERTED_SECONDS = 300
"""Time for a cluster to replace all of its workers."""


class Pool:
    losses: tuple[type[BaseException], ...] = (BrokenExecutor,)
    """What its methods raise when the workers are out of reach."""

    def __init__(self, executor: Executor, size: int) -> None:
        self._executor = executor
        self.size = size

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._executor.submit(workers.attempt, partial(task, *arguments))

    def result(self, future: Future[Any]) -> Any:
        """What the task returned, or a `Fault`."""
        if isinstance(result := self._unpacked(future.result()), InputError):
            raise result
        return result

    def look_after(self, is_out_of_time: bool) -> None:
        """Raises if there is no point in waiting for results."""

    def _unpacked(self, result: Any) -> Any:
        return result


@contextmanager
def local_pool(jobs: int) -> Iterator[Pool]:
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("fork")
    executor: Any = ProcessPoolExecutor(jobs, context, workers.become_worker, (os.getpid(),))
    try:
        # Forks all workers now, or they would inherit the folder's lock and hold it past kill -9.
        # Python drops a signal that comes during a fork, so SIGTERM waits for `become_worker`.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
        try:
            executor.submit(int)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        yield Pool(executor, jobs)
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        # Or the executor would wait for ever for the rest of a result that a worker was sending.
        executor._result_queue._writer.close()
        executor.shutdown(cancel_futures=True)


class _Cluster(Pool):
    """Dask gives the tasks of a worker that dies to another."""

    def __init__(self, client: Any, jobs: int | None, employer: workers.Employer) -> None:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        super().__init__(client.get_executor(pure=False), jobs or 1)
        self.losses = (KilledWorker, CancelledError, ClosedClientError)
        self._client = client
        self._jobs = jobs
        self._employer = employer
        self._counted = self._staffed = time.monotonic()
        self._count_workers()

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future[Any]:
        packed = pickle.dumps(partial(task, *arguments))
        return self._executor.submit(workers.relay, self._employer, packed)

    def look_after(self, is_out_of_time: bool) -> None:
        if time.monotonic() - self._counted >= _SECONDS_BETWEEN_COUNTS:
            self._count_workers()
        if self._counted - self._staffed > (0 if is_out_of_time else _MOST_DESERTED_SECONDS):
            raise InputError("the cluster has no workers left")

    def _unpacked(self, result: Any) -> Any:
        return pickle.loads(result)

    def _count_workers(self) -> None:
        if self._client.status != "running":
            raise InputError("the Dask scheduler no longer answers")
        threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        if threads:
            self.size, self._staffed = self._jobs or threads, self._counted


@contextmanager
def cluster_pool(address: str, jobs: int | None, check: Callable[[], None]) -> Iterator[Pool]:
    """Each worker runs `check` before its first task."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask: install gcnfuzz with its extra `cluster`") from None
    try:
        client = Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster {address}: no Dask scheduler answers: {error}") from None
    employer = workers.Employer(secrets.token_hex(8), Path.cwd(), pickle.dumps(check))
    with client:
        _require_ready(client, address)
        try:
            yield _Cluster(client, jobs, employer)
        finally:
            with suppress(OSError):
                if client.status == "running":
                    client.run(workers.dismiss, employer, on_error="ignore")


def _require_ready(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_CONNECTING_SECONDS)
        found = {client.run_on_scheduler(metadata.version, "gcnfuzz")}
        found.update(client.run(metadata.version, "gcnfuzz", on_error="return").values())
    except TimeoutError:
        raise InputError(f"--cluster {address}: the scheduler has no workers") from None
    except ImportError:
        found = {None}
    own = metadata.version("gcnfuzz")
    # A worker that is dying answers with an OSError, and Dask will drop it.
    if any(version != own and not isinstance(version, OSError) for version in found):
        raise InputError(f"--cluster {address}: the scheduler and all workers need gcnfuzz {own}")
