"""Limits for the processes that run LLVM. Standard library only: the worker imports it."""

import ctypes
import os
import resource
import signal
import sys

_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None)


def die_with(parent: int, by: signal.Signals = signal.SIGKILL) -> None:
    """Have the kernel kill this process when its parent ends, even by `kill -9`."""
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_PDEATHSIG, int(by))
    if os.getppid() != parent:
        os._exit(1)


def limit_resources(memory_bytes: int, cpu_seconds: int = 0) -> None:
    """Zero means no limit. SIGXCPU comes first, so that LLVM can say where it was."""
    _lower(resource.RLIMIT_CORE, 0, 0)
    if memory_bytes and sys.platform == "linux":
        _lower(resource.RLIMIT_AS, memory_bytes, memory_bytes)
    if cpu_seconds:
        _lower(resource.RLIMIT_CPU, cpu_seconds, cpu_seconds + 2)


def _lower(kind: int, soft: int, hard: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    if ceiling != resource.RLIM_INFINITY:
        soft, hard = min(soft, ceiling), min(hard, ceiling)
    resource.setrlimit(kind, (soft, hard))
