"""LLVM or the model for property tests; see docs/api.md."""

import os
import weakref
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Self

from hypothesis.errors import UnsatisfiedAssumption

from ..generators.strategies import Example
from ..properties import Property, Run, Schedule, Verdict
from .cases import Case
from .cases.files import Overrides, Source, run_line
from .causes import BUILT_IN, read_known
from .findings import Judge, Setup
from .jobs.gate import open_gate
from .store.results import Reported

_Path = str | os.PathLike[str]


class Inconclusive(UnsatisfiedAssumption):
    """There is no answer for the example. Hypothesis discards it, and counts no pass."""


class SchedulerFailure(AssertionError):
    """The scheduler crashed or gave invalid MIR, in a way that is not known."""


class Checker:
    """One scheduler, open until `close`, the end of a `with` statement, or the program's end."""

    def __init__(
        self,
        llvm: _Path = "embedded",
        *,
        against: _Path | None = None,
        expect_same: bool = False,
        known: _Path | Iterable[_Path] = BUILT_IN,
    ) -> None:
        """The arguments mean what the options of `gcnfuzz check` do."""
        setup = Setup(os.fspath(llvm), os.fspath(against) if against else None, expect_same)
        paths = [known] if isinstance(known, str | os.PathLike) else known
        stack, listed = ExitStack(), read_known([os.fspath(path) for path in paths])
        self._gate = stack.enter_context(open_gate(setup, listed, searches=False))
        # Most tests ask for an example's findings and then for its schedule: one run serves both.
        self._latest: Example | None = None
        self._schedules = schedules = list[Schedule]()

        def keep(schedule: Schedule) -> Iterable[Verdict]:
            schedules.append(schedule)
            return ()

        self._keeper = Property("keep", keep, (Run.TRACED,))
        self._gate.judge = self._gate.judge.plus(self._keeper)
        self._finalizer = weakref.finalize(self, stack.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._finalizer()

    def findings(self, example: Example) -> list[Reported]:
        """What `gcnfuzz check` would fail on: notes and known findings are left out."""
        self._start(example)
        config, text = example.config, run_line(example.config) + str(example.module)
        results = self._gate.check(
            Source.of("example", text.encode()), Overrides(None, config.flags)
        )
        if new := [finding for finding in results.findings if finding.fails()]:
            return new
        if results.errors:
            raise results.errors[0]
        if results.undecided:
            raise Inconclusive(f"undecided: {results.undecided[0].reason}")
        return []

    def schedule(self, example: Example) -> Schedule:
        """Of the example's last function, with the trace if there is one."""
        if example is not self._latest:
            self._start(example)
            Judge(self._gate.judge.llvm, (self._keeper,)).last(Case(example.module, example.config))
        name = example.module.functions[-1].name
        if found := next((s for s in self._schedules if s.before.name == name), None):
            return found
        if new := self.findings(example):
            raise SchedulerFailure(f"{new[0].kind}: {new[0].message}")
        raise Inconclusive("there is no schedule, because of a known failure")

    def _start(self, example: Example) -> None:
        self._latest = example
        self._schedules.clear()
        self._gate.new.clear()
