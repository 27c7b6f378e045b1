"""A Dask worker passes each task on to a process of ours.

Its own threads would share one core, and Z3's context, and would keep a property or an llc of an
earlier campaign.
"""

import os
import pickle
import select
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...model import InputError
from ..llvm import processes
from ..workers.forks import attempt, become_worker

_MOST_IDLE_SECONDS = 600
"""A campaign that was killed cannot dismiss its processes."""
_ATTEMPTS = 2


@dataclass(frozen=True, slots=True)
class Employer:
    """One run of a campaign, as a cluster sees it."""

    name: str
    directory: Path
    """Relative paths start here, on the machines that have it."""


_lock = threading.Lock()
_hired: dict[processes.Process, Employer] = {}
_busy: set[processes.Process] = set()
_gone: set[str] = set()


def relay(employer: Employer, task: bytes) -> bytes:
    """Runs in a thread of a Dask worker. The task and its result are pickles."""
    for _ in range(_ATTEMPTS):
        if not (process := _engage(employer)):
            break
        assert process.stdin and process.stdout
        try:
            pickle.dump(task, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            process.kill()
            process.wait()
        finally:
            _busy.discard(process)
    return pickle.dumps(InputError("a worker's process keeps dying: see the Dask worker's log"))


def dismiss(employer: Employer) -> None:
    with _lock:
        _gone.add(employer.name)
        for process in (process for process in _hired if _hired[process] == employer):
            process.terminate()


def _engage(employer: Employer) -> processes.Process | None:
    with _lock:
        for ended in [p for p in _hired if p not in _busy and p.poll() is not None]:
            processes.stop(ended)
            del _hired[ended]
        if employer.name in _gone:
            return None
        process = next((p for p in _hired if _hired[p] == employer and p not in _busy), None)
        process = process or processes.start(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({os.getpid()})"],
            folder=employer.directory if os.access(employer.directory, os.X_OK) else None,
            capture_log=False,
        )
        _hired[process] = employer
        _busy.add(process)
        return process


def serve(parent: int) -> None:
    answers = os.fdopen(os.dup(1), "wb")
    become_worker(parent)
    with suppress(EOFError):
        while select.select([sys.stdin], [], [], _MOST_IDLE_SECONDS)[0]:
            pickle.dump(attempt(pickle.load(sys.stdin.buffer)), answers)
            answers.flush()
