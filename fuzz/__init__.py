"""Real LLVM, campaigns and the command line. The names here are for property tests."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import Checker, Inconclusive, SchedulerFailure

__all__ = ["Checker", "Inconclusive", "SchedulerFailure"]


def __getattr__(name: str) -> object:
    """`gcnfuzz --help` and every run of pytest import this package, and must not wait for these."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import api

    return getattr(api, name)
