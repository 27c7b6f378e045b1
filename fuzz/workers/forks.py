"""The processes in which tasks run."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import textwrap
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Literal

from ...model import InputError
from ..llvm import processes
from ..llvm.embedded.confine import die_with
from .stops import STOPS

_LEAVING_SECONDS = 1
_OBJECTS_BETWEEN_COLLECTIONS = 1_500_000


@dataclass(frozen=True, slots=True)
class Fault:
    """Of gcnfuzz, in one task."""

    reason: str
    traceback: str

    @classmethod
    def of(cls, error: Exception) -> "Fault":
        return cls(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))

    def as_oddity(self, case: str) -> tuple[Literal["error"], str, str]:
        return "error", self.reason, textwrap.indent(self.traceback, "# ") + case


def attempt(task: bytes) -> bytes:
    """From a pickled task to its pickled result, or else an `InputError` or a `Fault`."""
    try:
        return pickle.dumps(pickle.loads(task)())
    except InputError as error:
        return pickle.dumps(error)
    except (OSError, EOFError, MemoryError) as error:
        return pickle.dumps(InputError(f"a worker cannot go on: {error!r}"))
    except Exception as error:
        return pickle.dumps(Fault.of(error))


def become_worker(parent: int) -> None:
    def leave(*_: object) -> None:
        processes.kill_all()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, leave)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)
    die_with(parent, signal.SIGTERM)
    processes.rely_on_kill_all()
    # A user's property may print, and standard output is for results.
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # A case that passes leaves no cycles, and scanning the caches would take a sixth of the time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 2, 2)


@contextmanager
def forked(count: int) -> Iterator[list[Connection]]:
    """A pipe to each worker, which answers a pickled task with its pickled result."""
    context = multiprocessing.get_context("fork")
    pipes: list[Connection] = []
    children: list[BaseProcess] = []
    try:
        # Until `become_worker`, a child would take a signal as if it were the parent.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)
        try:
            for _ in range(count):
                ours, theirs = context.Pipe()
                pipes.append(ours)
                with theirs:
                    child = context.Process(target=_answer, args=(os.getpid(), theirs, pipes))
                    child.start()
                children.append(child)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        yield pipes
    finally:
        _end(children)


def _answer(parent: int, pipe: Connection, parents_pipes: list[Connection]) -> None:
    become_worker(parent)
    for inherited in parents_pipes:
        inherited.close()  # Or the parent's death would not end our wait for a task.
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send_bytes(attempt(pipe.recv_bytes()))


def _end(children: list[BaseProcess]) -> None:
    """Asking is not enough: a handler waits for Z3, or for a read that was about to start."""
    for child in children:
        child.terminate()
    deadline = time.monotonic() + _LEAVING_SECONDS
    for child in children:
        child.join(deadline - time.monotonic())
        child.kill()
        child.join()
