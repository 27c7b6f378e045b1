"""Hands out tasks, and takes their results."""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from ...model import InputError
from .forks import forked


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
    with ThreadPoolExecutor(jobs) as threads, forked(jobs) as pipes:
        for pipe in pipes:
            idle.put(pipe)
        yield Pool(threads, relay, jobs)
