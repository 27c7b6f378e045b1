"""Starts processes that cannot outlive us."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .embedded.confine import die_with, limit_resources, under_limits

Process = subprocess.Popen[bytes]

_running: dict[Process, int] = {}
"""With the process that started each, since a fork inherits this table."""
_careful: set[int] = set()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def rely_on_kill_all() -> None:
    """For a process that calls `kill_all` when it is ended, or when its parent is."""
    _careful.add(os.getpid())


def start(
    command: Sequence[str],
    memory_bytes: int = 0,
    cpu_seconds: int = 0,
    folder: Path | None = None,
    capture_log: bool = True,
) -> Process:
    """The process leads its own group, so Ctrl-C does not look like a crash of LLVM."""
    parent = os.getpid()

    def confine() -> None:
        die_with(parent)
        limit_resources(memory_bytes, cpu_seconds)

    # To run `confine`, Python must copy this whole process, which for a worker costs half as much
    # as starting llc. At worst, a process that is started without it lives out its time limit.
    is_light = cpu_seconds > 0 and parent in _careful and sys.platform == "linux"
    process = subprocess.Popen(
        under_limits(command, memory_bytes, cpu_seconds) if is_light else command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if capture_log else None,
        cwd=folder,
        start_new_session=True,
        preexec_fn=None if is_light else confine,
    )
    _running[process] = parent
    return process


def kill_all() -> None:
    """For a signal handler, which must not wait."""
    for process, parent in list(_running.items()):
        if parent == os.getpid():
            _kill(process)


def _kill(process: Process) -> None:
    """The whole group: an llc may be a script that starts the real one."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def stop(process: Process) -> None:
    _kill(process)
    _running.pop(process, None)  # A shrinker's thread that loses its LLVM stops it too.
    with suppress(BrokenPipeError), process:
        pass


def run(
    command: Sequence[str], text: bytes, memory_bytes: int, cpu_seconds: int
) -> tuple[int, bytes, bytes]:
    """The exit status (a negative signal if killed), the output and the log."""
    process = start(command, memory_bytes, cpu_seconds)
    try:
        # The clock only catches a process that sleeps: a busy machine must not cause a finding.
        output, log = process.communicate(text, timeout=cpu_seconds * 3 + 10)
    except subprocess.TimeoutExpired:
        return -signal.SIGXCPU, b"", b""
    finally:
        stop(process)
    # A shell wrapper reports a signal as 128 plus its number.
    is_signal = process.returncode - 128 in signal.valid_signals()
    return 128 - process.returncode if is_signal else process.returncode, output, log
