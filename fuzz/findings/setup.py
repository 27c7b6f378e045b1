"""The options that say what to test and how, and the judge that they make."""

import runpy
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, cast

from ...model import InputError
from ...properties import DEEP, QUICK, SEARCHES, Property, Run
from ...properties.comparing import COMPARISONS, agreement, no_regression
from ..llvm import Limits, is_model, open_llvm, open_scheduler
from .judge import Judge


@dataclass(frozen=True, slots=True)
class Setup:
    llvm: str = "embedded"
    against: str | None = None
    expects_same: bool = False
    properties: tuple[str, ...] = ()
    """The user's own, each as `file.py:function` or `package.module:function`."""
    limits: Limits = Limits()  # noqa: RUF009 - it is frozen
    against_flags: tuple[str, ...] | None = None
    """Those of the old side, in place of a case's own."""

    def __post_init__(self) -> None:
        if self.expects_same and not self.against:
            raise InputError("--expect-same needs --against, to name the build to compare with")

    @contextmanager
    def open(self, built_in: Sequence[Property] = (*QUICK, *DEEP)) -> Iterator[Judge]:
        """A model must match exactly. Of two builds, only what the first brings in counts."""
        properties = (*built_in, *_load_properties(self.properties))
        with open_llvm(self.llvm, self.limits) as llvm:
            if not self.against:
                yield Judge(llvm, properties)
                return
            with open_scheduler(self.against, self.limits) as other:
                is_one = self.llvm == self.against and self.against_flags is not None
                names = ("the new flags", "the old flags") if is_one else (self.llvm, self.against)
                model = next(filter(is_model, (self.against, self.llvm)), "")
                must_agree = model or self.expects_same
                comparison = agreement(names, model) if must_agree else no_regression(names)
                checks = (*properties, comparison)
                yield Judge(llvm, checks, other, not model, old_flags=self.against_flags)

    def options(self) -> list[str]:
        """As on the command line."""
        limits, usual = self.limits, Limits()
        words = ["--llvm", self.llvm] if self.llvm != "embedded" else []
        words += ["--against", self.against] if self.against else []
        if self.against_flags is not None:
            words.append(f"--against-flags={shlex.join(self.against_flags)}")
        words += ["--expect-same"] if self.expects_same else []
        words += ["--timeout", f"{limits.seconds:g}s"] if limits.seconds != usual.seconds else []
        words += ["--memory", str(limits.megabytes)] if limits.megabytes != usual.megabytes else []
        return words + [word for name in self.properties for word in ("--property", name)]


def _load_properties(names: Sequence[str]) -> tuple[Property, ...]:
    properties = tuple(map(_load, names))
    taken = [*COMPARISONS, *(check.name for check in (*QUICK, *DEEP, *SEARCHES, *properties))]
    if twice := next((name for name in taken if taken.count(name) > 1), None):
        raise InputError(f"--property: two properties are called {twice}")
    return properties


def _load(name: str) -> Property:
    place, _, function = name.rpartition(":")
    if not place:
        raise InputError(f"--property {name}: write FILE.py:FUNCTION or MODULE:FUNCTION")
    try:
        found = runpy.run_path(place).get(function) if place.endswith(".py") else resolve_name(name)
    except Exception as error:
        raise InputError(f"--property {name}: {type(error).__name__}: {error}") from None
    if not callable(found):
        raise InputError(f"--property {name}: {place} has no function {function}")
    return Property(function, cast(Any, found), (Run.TRACED,))
