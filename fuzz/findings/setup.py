"""The options that say what to test and how, and the judge that they make."""

import runpy
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import cast

from ...model import InputError
from ...properties import DEEP, QUICK, SEARCHES, Property
from ..llvm import Limits, Llvm, is_model, open_llvm, open_scheduler
from .baseline import COMPARISONS, Baseline
from .judge import Judge


@dataclass(frozen=True, slots=True)
class Setup:
    llvm: str = "embedded"
    against: str | None = None
    expects_same: bool = False
    properties: tuple[str, ...] = ()
    """The user's own, each as `file.py:function` or `package.module:function`."""
    limits: Limits = Limits()  # noqa: RUF009 - it is frozen

    def __post_init__(self) -> None:
        if self.expects_same and not self.against:
            raise InputError("--expect-same needs --against, to name the build to compare with")

    @contextmanager
    def schedulers(self) -> Iterator[list[Llvm]]:
        """The one under test, and then the one to compare with, if any."""
        with ExitStack() as stack:
            llvms = [stack.enter_context(open_llvm(self.llvm, self.limits))]
            if self.against:
                llvms.append(stack.enter_context(open_scheduler(self.against, self.limits)))
            yield llvms

    @contextmanager
    def open(self, built_in: Sequence[Property] = (*QUICK, *DEEP)) -> Iterator[Judge]:
        """A model must match exactly. Of two builds, only what the first brings in counts."""
        properties = (*built_in, *load_properties(self.properties))
        with self.schedulers() as (llvm, *others):
            if not self.against:
                yield Judge(llvm, properties)
                return
            baseline = Baseline(others[0], self.llvm)
            if is_model(self.llvm) or is_model(self.against):
                yield Judge(llvm, (*properties, baseline.agreement))
            else:
                comparison = baseline.agreement if self.expects_same else baseline.no_regression
                yield Judge(llvm, (*properties, comparison), baseline)

    def options(self) -> list[str]:
        """As on the command line."""
        limits, usual = self.limits, Limits()
        words = ["--llvm", self.llvm] if self.llvm != "embedded" else []
        words += ["--against", self.against] if self.against else []
        words += ["--expect-same"] * self.expects_same
        words += ["--timeout", f"{limits.seconds:g}s"] if limits.seconds != usual.seconds else []
        words += ["--memory", str(limits.megabytes)] if limits.megabytes != usual.megabytes else []
        return words + [word for name in self.properties for word in ("--property", name)]


def load_properties(names: Sequence[str]) -> tuple[Property, ...]:
    properties = tuple(map(_load, names))
    taken = [*COMPARISONS, *(check.__name__ for check in (*QUICK, *DEEP, *SEARCHES, *properties))]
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
    if not callable(found) or not hasattr(found, "__name__"):
        raise InputError(f"--property {name}: {place} has no function {function}")
    return cast(Property, found)
