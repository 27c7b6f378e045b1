"""The CPU time of a benchmark and of all that it starts."""

import ctypes
from contextlib import suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36

# A campaign kills its workers' LLVMs without waiting for them, so they must become our children.
ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)


def cpu_seconds():
    """Those that have ended count too, as zombies or in their parents' totals."""
    us, total = psutil.Process(), 0.0
    for process in (us, *us.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total
