"""Where a campaign's tasks run: in processes of this machine, or on a Dask cluster."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from ...model import InputError
from ..llvm import processes
from ..llvm.embedded.confine import die_with

T = TypeVar("T")

_CONNECTING_SECONDS = 15


@dataclass(frozen=True, slots=True)
class Pool:
    executor: Executor
    size: int

    def submit(self, task: Callable[..., T], *arguments: Any) -> Future[T]:
        # As one callable, or Dask would search the arguments for tasks of its own.
        return self.executor.submit(partial(task, *arguments))


@contextmanager
def local_pool(jobs: int) -> Iterator[Pool]:
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("fork")
    executor = ProcessPoolExecutor(jobs, context, _start_worker, (os.getpid(),))
    try:
        yield Pool(executor, jobs)
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        executor.shutdown(cancel_futures=True)


def _start_worker(parent: int) -> None:
    def leave(*_: object) -> None:
        processes.kill_all()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, leave)
    die_with(parent, signal.SIGTERM)


@contextmanager
def cluster_pool(address: str, jobs: int | None) -> Iterator[Pool]:
    """Dask gives the tasks of a worker that dies to another."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask: install gcnfuzz with its extra `cluster`") from None
    try:
        client = Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster {address}: no Dask scheduler answers: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECTING_SECONDS)
        except TimeoutError:
            raise InputError(f"--cluster {address}: the scheduler has no workers") from None
        threads: Any = client.nthreads()
        yield Pool(client.get_executor(pure=False), jobs or sum(threads.values()))
