"""The whole of `check`: files against a list of known findings, with reduced cases if asked."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..model import InputError
from ..properties import DEEP, QUICK, SEARCHES
from .check import check_file
from .inputs import Overrides
from .judging import Judge, Reproducer, Setup
from .known import Entry, KnownList, accept
from .llvm import processes
from .results import Reported, Results
from .storage import file_stem, write_whole


@dataclass(slots=True)
class Gate:
    setup: Setup
    judge: Judge
    entries: Sequence[Entry]
    known: KnownList
    reproducers: dict[str, Reproducer]
    """The first of each signature."""

    def check(self, path: str, overrides: Overrides, results: Results) -> None:
        start = len(results.findings)
        for found in check_file(self.judge, path, overrides, results):
            self.reproducers.setdefault(found.signature, found)
        for finding in results.findings[start:]:
            finding.mark_known(self.known.name_for(finding.signature, self.entries))

    def add_notices(self, results: Results) -> None:
        """About known findings that are gone."""
        results.notices += self.known.notices(self.entries)

    def reduce(self, results: Results, folder: Path) -> None:
        """One case for each new signature. A folder that cannot be written costs no finding."""
        from .shrink import Shrinker, lit_test  # Slow to load, and seldom asked for.

        shrinker = Shrinker(self.setup, processes.cores())
        for signature, findings in self._new(results).items():
            file = folder / f"{file_stem(signature)}.mir"
            try:
                write_whole(file, lit_test(self.reproducers[signature]))
                write_whole(
                    file, lit_test(shrinker.shrink(self.judge, self.reproducers[signature]))
                )
            except InputError as error:
                results.notices.append(f"no reduced cases: {error}")
                return
            for finding in findings:
                finding.reduced = str(file)

    def accept(self, results: Results, path: str) -> None:
        """Each as it is: a reduced case might have another signature."""
        from .shrink import lit_test

        new = {s: own for s, own in self._new(results).items() if own[0].kind != "divergence"}
        accept(path, {signature: lit_test(self.reproducers[signature]) for signature in new})
        for finding in (finding for findings in new.values() for finding in findings):
            finding.mark_known(finding.signature)

    def _new(self, results: Results) -> dict[str, list[Reported]]:
        new: dict[str, list[Reported]] = {}
        for finding in results.findings:
            if finding.fails() and finding.signature in self.reproducers:
                new.setdefault(finding.signature, []).append(finding)
        return new


@contextmanager
def open_gate(setup: Setup, entries: Sequence[Entry] = ()) -> Iterator[Gate]:
    with setup.open((*QUICK, *DEEP)) as judge:
        yield Gate(setup, judge.plus(*SEARCHES), entries, KnownList(judge), {})
