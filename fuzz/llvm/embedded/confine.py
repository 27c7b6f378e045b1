"""Limits for the processes that run LLVM. Standard library only: the worker imports it."""

import ctypes
import os
import resource
import signal
import sys
from collections.abc import Sequence

_PR_SET_PDEATHSIG = 1
_M_PERTURB, _FILLER = -6, 0xA5
_ULIMITS = {
    resource.RLIMIT_CORE: ("-c", 1),
    resource.RLIMIT_AS: ("-v", 1024),
    resource.RLIMIT_CPU: ("-t", 1),
}
_LIBC = ctypes.CDLL(None)


def die_with(parent: int, by: signal.Signals = signal.SIGKILL) -> None:
    """Have the kernel kill this process when its parent ends, even by `kill -9`."""
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_PDEATHSIG, int(by))
    if os.getppid() != parent:
        os._exit(1)


def fill_unused_memory() -> None:
    """A read of fresh or freed memory then fails in one way, whatever was there before."""
    _LIBC.mallopt(_M_PERTURB, _FILLER)


def limit_resources(memory_bytes: int, cpu_seconds: int = 0) -> None:
    for kind, limits in _limits(memory_bytes, cpu_seconds).items():
        resource.setrlimit(kind, limits)


def under_limits(command: Sequence[str], memory_bytes: int, cpu_seconds: int) -> list[str]:
    """The shell only sets the limits. The command is its arguments, which it does not read."""
    steps = [
        f"ulimit -S {option} {soft // unit} && ulimit -H {option} {hard // unit}"
        for kind, (soft, hard) in _limits(memory_bytes, cpu_seconds).items()
        for option, unit in [_ULIMITS[kind]]
    ]
    return ["/bin/sh", "-c", " && ".join([*steps, 'exec "$@"']), "sh", *command]


def _limits(memory_bytes: int, cpu_seconds: int) -> dict[int, tuple[int, int]]:
    """Zero means no limit. SIGXCPU comes first, so that LLVM can say where it was."""
    wanted = {resource.RLIMIT_CORE: (0, 0)}
    if memory_bytes and sys.platform == "linux":
        wanted[resource.RLIMIT_AS] = memory_bytes, memory_bytes
    if cpu_seconds:
        wanted[resource.RLIMIT_CPU] = cpu_seconds, cpu_seconds + 2
    for kind, (soft, hard) in wanted.items():
        if (ceiling := resource.getrlimit(kind)[1]) != resource.RLIM_INFINITY:
            wanted[kind] = min(soft, ceiling), min(hard, ceiling)
    return wanted


def childrens_seconds() -> float:
    """The CPU time of all that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
