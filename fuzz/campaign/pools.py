"""Where a campaign's tasks run: in processes of this machine, or on a Dask cluster."""

import pickle
import secrets
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib import metadata
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from ...model import InputError
from . import relaying, workers

_CONNECTING_SECONDS = 15
_SECONDS_BETWEEN_COUNTS = 2
_MOST_DESERTED_SECONDS = 300
"""Time for a cluster to replace all of its workers."""


class Pool:
    losses: tuple[type[BaseException], ...] = (BrokenExecutor,)
    """What its methods raise when the workers are out of reach."""

    def __init__(self, executor: Executor, relay: Callable[[bytes], bytes], size: int) -> None:
        """`relay` takes a task to a process and brings back the result, both as pickles."""
        self._executor = executor
        self._relay = relay
        self.size = size

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future[bytes]:
        return self._executor.submit(self._relay, pickle.dumps(partial(task, *arguments)))

    def result(self, future: Future[bytes]) -> Any:
        """What the task returned, or a `Fault`."""
        if isinstance(result := pickle.loads(future.result()), InputError):
            raise result
        return result

    def look_after(self, is_out_of_time: bool) -> None:
        """Raises if there is no point in waiting for results."""


@contextmanager
def local_pool(jobs: int) -> Iterator[Pool]:
    """Each worker has a pipe of its own.

    Those of a ProcessPoolExecutor share locks, and one that is ended can leave the others stuck.
    """
    idle: SimpleQueue[Connection] = SimpleQueue()

    def relay(task: bytes) -> bytes:
        pipe = idle.get()
        try:
            pipe.send_bytes(task)
            return pipe.recv_bytes()
        except (OSError, EOFError):
            raise BrokenExecutor("a worker's process died") from None
        finally:
            idle.put(pipe)

    # All are forked now, or they would inherit the folder's lock and hold it past kill -9.
    with ThreadPoolExecutor(jobs) as threads, workers.forked(jobs) as pipes:
        for pipe in pipes:
            idle.put(pipe)
        yield Pool(threads, relay, jobs)


class _Cluster(Pool):
    """Dask gives the tasks of a worker that dies to another."""

    def __init__(self, client: Any, jobs: int | None, employer: relaying.Employer) -> None:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        relay = partial(relaying.relay, employer)
        super().__init__(client.get_executor(pure=False), relay, jobs or 1)
        self.losses = (KilledWorker, CancelledError, ClosedClientError)
        self._client = client
        self._jobs = jobs
        self._counted = self._staffed = time.monotonic()
        self._count_workers()

    def look_after(self, is_out_of_time: bool) -> None:
        if time.monotonic() - self._counted >= _SECONDS_BETWEEN_COUNTS:
            self._count_workers()
        if self._counted - self._staffed > (0 if is_out_of_time else _MOST_DESERTED_SECONDS):
            raise InputError("the cluster has no workers left")

    def _count_workers(self) -> None:
        if self._client.status != "running":
            raise InputError("the Dask scheduler no longer answers")
        threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        if threads:
            self.size, self._staffed = self._jobs or threads, self._counted


@contextmanager
def cluster_pool(address: str, jobs: int | None) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask: install gcnfuzz with its extra `cluster`") from None
    try:
        client = Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster {address}: no Dask scheduler answers: {error}") from None
    employer = relaying.Employer(secrets.token_hex(8), Path.cwd())
    with client:
        _require_ready(client, address)
        try:
            yield _Cluster(client, jobs, employer)
        finally:
            with suppress(OSError):
                if client.status == "running":
                    client.run(relaying.dismiss, employer, on_error="ignore")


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
