"""The whole of `check`: files against a list of known findings, with reduced cases if asked."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from ...model import InputError, plural
from ...properties import DEEP, QUICK, SEARCHES
from ..cases.files import Overrides, Source
from ..causes import Cause, Diagnosis, Entry, Known, Triage, accept, identify, with_record
from ..findings import Hit, Judge, Setup
from ..llvm import processes
from ..storage import file_stem, write_whole
from ..store.results import Open, Reported, Results
from .check import NOT_SCHEDULED, TIMED, check_source

_LEAST_WORK, _WORK_FOR_AN_INSTRUCTION = 300_000, 100
"""For each reduction, in instructions."""


class Gate:
    def __init__(self, setup: Setup, judge: Judge, known: Known) -> None:
        self.setup = setup
        self.judge = judge
        self.known = known
        self._triage = Triage(judge, known)
        self.new: list[tuple[Reported, Diagnosis]] = []
        """The findings that are not excused: MIR before IR, and the smallest first."""

    def check(self, given: str | Source, overrides: Overrides) -> Results:
        """A file, by its path or as read."""
        return self.kept(*self.diagnosed(given, overrides))

    def diagnosed(
        self, given: str | Source, overrides: Overrides, share: slice = slice(None)
    ) -> tuple[Results, list[Diagnosis]]:
        try:
            source = given if isinstance(given, Source) else Source.read(given)
        except InputError as error:
            return Results(errors=[error]), []
        return check_source(self.judge, self._triage, source, overrides, share)

    def kept(self, results: Results, diagnoses: list[Diagnosis]) -> Results:
        pairs = zip(results.findings, diagnoses, strict=True)
        self.new += [(finding, found) for finding, found in pairs if not finding.known]
        self.new.sort(key=lambda pair: (bool(pair[1].hit.case.ir), pair[1].hit.case.size))
        return results

    def notices(self) -> list[str]:
        """About known findings that are gone, and about builds that are not alike."""
        notices, old = self._triage.notices(), self.judge.other
        if old and self.judge.is_patch and self.judge.llvm.has_trace and not old.has_trace:
            notices.append(f"{old.name} has no assertions, so one that fails here may be old")
        return notices

    @staticmethod
    def shortfalls(results: Results) -> list[Open]:
        """A function that is not scheduled fails nothing, unless none is."""
        if results.checked and all(item.caveat == NOT_SCHEDULED for item in results.checked):
            first = results.checked[0]
            return [Open(first.path, first.function, "every property", "the scheduler never ran")]
        return []

    def reduce(
        self, results: Results, folder: Path, on_progress: Callable[[str], None]
    ) -> list[str]:
        """One case for each new signature. Returns notices: no mishap here costs a finding."""
        from ..reduce import Budget, as_text, lit_test, reduce_hit  # Slow to load.

        def save(file: Path, hit: Hit) -> None:
            write_whole(file, with_record(lit_test(hit), identify(hit, self.judge.llvm.release)))
            on_progress(f"reducing {file.name}: {plural(hit.case.size, 'instruction')}")

        inputs = {Path(checked.path).resolve() for checked in results.checked}
        try:
            with self.judges(processes.cores()) as judges:
                for finding, found in self.new:
                    if finding.reduced or not finding.fails() or found.hit.finding.rule in TIMED:
                        continue
                    file = folder / (
                        file_stem(finding.signature) + (".ll" if found.hit.case.ir else ".mir")
                    )
                    while file.resolve() in inputs:
                        file = file.with_stem(f"{file.stem}-again")
                    save(file, hit := as_text(self.judge.llvm, found.hit))
                    for other in (f for f, _ in self.new if f.signature == finding.signature):
                        other.reduced = str(file)
                    budget = Budget(_LEAST_WORK + _WORK_FOR_AN_INSTRUCTION * hit.case.size)
                    save(file, reduce_hit(judges, hit, budget, partial(save, file)))
        except InputError as error:
            return [f"reduction stopped: {error}"]
        except KeyboardInterrupt:
            return ["reduction was interrupted"]
        return []

    @contextmanager
    def judges(self, count: int) -> Iterator[list[Judge]]:
        """One for each thread."""
        with ExitStack() as stack:
            yield [self.judge, *(stack.enter_context(self.setup.open()) for _ in range(count - 1))]

    def accept(self, results: Results, path: str) -> list[str]:
        """Each as it is, unless one that is added before it excuses it. Returns notices."""
        from ..reduce import as_text, lit_test

        def excuse(hit: Hit, entries: list[Entry]) -> str:
            self._triage.known = Known((*entries,))
            return self._triage.diagnose([hit])[0].excuse

        added, names = list[tuple[str, Cause, str]](), list[tuple[Reported, str]]()
        entries: list[Entry] = []
        for finding, found in self.new:
            if finding.fails() and finding.kind != "divergence":
                test = lit_test(as_text(self.judge.llvm, found.hit))
                own = Entry(finding.signature, ((path, test.encode()),), (found.cause,))
                if not (name := excuse(found.hit, entries)) and (name := excuse(found.hit, [own])):
                    entries.append(own)
                    added.append((name, found.cause, test))
                names.append((finding, name))
        accept(path, added)
        for finding, name in names:
            finding.mark_known(name)
        refused = dict.fromkeys(f.signature for f in results.findings if f.fails())
        return [f"added to {path}: {name}" for name, _, _ in added] + [
            f"not added to {path}, as no test with a RUN line shows it alone: {signature}"
            for signature in refused
        ]


@contextmanager
def open_gate(setup: Setup, known: Known, searches: bool = True) -> Iterator[Gate]:
    """The searches are slow, and give only notes."""
    with setup.open((*QUICK, *DEEP, *(SEARCHES if searches else ()))) as judge:
        yield Gate(setup, judge, known)
