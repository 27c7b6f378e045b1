"""The whole of `check`: files against a list of known findings, with reduced cases if asked."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ...model import InputError, plural
from ...properties import DEEP, QUICK, SEARCHES
from ..cases.files import Overrides, Source
from ..causes import Entry, KnownList, accept
from ..findings import Judge, Reproducer, Setup
from ..llvm import processes
from ..storage import file_stem, write_whole
from ..store.results import Reported, Results
from . import check_file, check_source


@dataclass(slots=True)
class Gate:
    setup: Setup
    judge: Judge
    entries: Sequence[Entry]
    known: KnownList
    reproducers: dict[str, Reproducer] = field(default_factory=dict)
    """The smallest of each signature."""

    def check(self, given: str | Source, overrides: Overrides) -> Results:
        """A file, by its path or as read."""
        results = Results()
        if isinstance(given, Source):
            reproducers = check_source(self.judge, given, overrides, results)
        else:
            reproducers = check_file(self.judge, given, overrides, results)
        for found in reproducers:
            kept = self.reproducers.get(found.signature, found)
            self.reproducers[found.signature] = min(kept, found, key=_size)
        for finding in results.findings:
            finding.mark_known(self.known.name_for(finding.signature, self.entries))
        return results

    def notices(self) -> list[str]:
        """About known findings that are gone, and about builds that are not alike."""
        notices = self.known.notices(self.entries)
        if (old := self.judge.baseline) and self.judge.llvm.has_trace and not old.llvm.has_trace:
            notices.append(f"{old.llvm.name} has no assertions, so one that fails here may be old")
        return notices

    def reduce(
        self, results: Results, folder: Path, on_progress: Callable[[str], None] = lambda _: None
    ) -> list[str]:
        """One case for each new signature. Returns notices: no mishap here costs a finding."""
        from ..reduce import Shrinker, lit_test  # Slow to load, and seldom asked for.

        def save(file: Path, found: Reproducer) -> None:
            write_whole(file, lit_test(found))
            on_progress(f"reducing {file.name}: {plural(_size(found), 'instruction')}")

        shrinker = Shrinker(self.setup, processes.cores())
        inputs = {Path(checked.path).resolve() for checked in results.checked}
        try:
            for signature, findings in self._new(results).items():
                file, found = folder / f"{file_stem(signature)}.mir", self.reproducers[signature]
                while file.resolve() in inputs:
                    file = file.with_stem(f"{file.stem}-again")
                save(file, found)
                for finding in findings:
                    finding.reduced = str(file)
                save(file, shrinker.shrink(self.judge, found, partial(save, file)))
        except InputError as error:
            return [f"reduction stopped: {error}"]
        except KeyboardInterrupt:
            return ["reduction was interrupted"]
        return []

    def accept(self, results: Results, path: str) -> list[str]:
        """Each as it is, since a reduced case might have another signature. Returns notices."""
        from ..reduce import lit_test

        new = self._new(results)
        tests = {signature: lit_test(self.reproducers[signature]) for signature in new}
        sound = {
            signature: test
            for signature, test in tests.items()
            if self.known.name_for(signature, [Entry(signature, path, test.encode())])
        }
        accept(path, sound)
        for finding in (finding for signature in sound for finding in new[signature]):
            finding.mark_known(finding.signature)
        refused = dict.fromkeys(f.signature for f in results.findings if f.fails())
        return [f"added to {path}: {signature}" for signature in sound] + [
            f"not added to {path}, as no MIR with a RUN line shows it alone: {signature}"
            for signature in refused
        ]

    def _new(self, results: Results) -> dict[str, list[Reported]]:
        new: dict[str, list[Reported]] = {}
        for finding in results.findings:
            if finding.fails() and finding.signature in self.reproducers:
                new.setdefault(finding.signature, []).append(finding)
        return new


def _size(found: Reproducer) -> int:
    return sum(function.size for function in found.module.functions)


@contextmanager
def open_gate(setup: Setup, entries: Sequence[Entry] = (), searches: bool = True) -> Iterator[Gate]:
    """The searches are slow, and give only notes."""
    with setup.open((*QUICK, *DEEP)) as judge:
        yield Gate(setup, judge.plus(*SEARCHES * searches), entries, KnownList(judge))
