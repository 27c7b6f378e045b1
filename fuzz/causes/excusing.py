"""Which signatures the entries of a list excuse on a given LLVM."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ...model import Config
from ...properties import DEEP, QUICK, Finding
from ..cases.files import Overrides
from ..findings import COMPARISONS, DEATHS, Judge, broader, may_lead_to
from ..jobs import check_source
from ..llvm import UnsupportedConfig
from ..store.results import Results
from .entries import Entry, recorded_signatures
from .file import kind_of


class KnownList:
    """An entry counts only while it fails, so a bug that was fixed and comes back is new."""

    def __init__(self, judge: Judge) -> None:
        # One divergence says too little about the next to excuse it.
        own = [
            p
            for p in judge.properties
            if p not in (*QUICK, *DEEP) and p.__name__ not in COMPARISONS
        ]
        self._judge = Judge(judge.llvm, (*QUICK, *DEEP, *own))
        self._old = judge.baseline and replace(self._judge, llvm=judge.baseline.llvm)
        self._results: dict[tuple[str, str, int], Results] = {}
        self._as_recorded: dict[str, bool] = {}

    def name_for(self, signature: str, entries: Sequence[Entry]) -> str:
        """Of the entry that excuses it; empty if it is new.

        In a comparison, an entry that passes on the old build is a bug that the patch brings back.
        """
        if signature.startswith("divergence"):
            return ""
        forms = {signature, broader(signature)}
        for entry in self._candidates(forms, entries):
            is_excused = not forms.isdisjoint(self._excused(entry, kind_of(signature)))
            if is_excused and self._fails_on_old(entry, signature):
                return entry.name
        return ""

    def _candidates(self, forms: set[str], entries: Sequence[Entry]) -> list[Entry]:
        """The likely ones first. All of the corpus takes seconds, so it is tried only on a version
        that is not on record, and not for a note, which fails no run."""
        version, likely, others = self._judge.llvm.version, list[Entry](), list[Entry]()
        for entry in entries:
            record = recorded_signatures().get(entry.digest, {})
            recorded = record.get(version, [s for found in record.values() for s in found])
            if not forms.isdisjoint(recorded):
                likely.append(entry)
            elif not entry.is_built_in or (version not in record and kind_of(min(forms)) != "note"):
                others.append(entry)
        return likely + others

    def _excused(self, entry: Entry, kind: str = "") -> set[str]:
        """Nobody accepted the wrong code that the input of a fixed crash may go on to give."""
        recorded = recorded_signatures().get(entry.digest, {}).get(self._judge.llvm.version)
        if recorded is not None and self._is_as_recorded(entry, recorded):
            signatures = set(recorded)
        else:
            signatures = self.signatures(entry, kind)
        return {signature for signature in signatures if entry.kind in ("", kind_of(signature))}

    def _is_as_recorded(self, entry: Entry, recorded: list[str]) -> bool:
        """An llc of the recorded version may be patched. One run shows if it still fails so."""
        if self._judge.llvm.name == "embedded":
            return True
        if not recorded:
            return False
        if entry.digest not in self._as_recorded:
            hits = list(self._hits(entry, recorded))
            self._as_recorded[entry.digest] = len(recorded) <= len(hits) and all(
                any(may_lead_to(*hit, signature) for hit in hits) for signature in recorded
            )
        return self._as_recorded[entry.digest]

    def _hits(self, entry: Entry, recorded: list[str]) -> Iterator[tuple[Finding, Config]]:
        has_output = any(kind_of(signature) not in DEATHS for signature in recorded)
        judge, source = Judge(self._judge.llvm, QUICK * has_output), entry.source
        for config in source.configs(Overrides()):
            with suppress(UnsupportedConfig):  # A patch may remove a flag or a CPU.
                for judgement in judge.fully(source.module_for(config, Overrides()), config):
                    yield from ((finding, config) for finding in judgement.findings)

    def _fails_on_old(self, entry: Entry, signature: str) -> bool:
        """An assertion in one build can be a signal or invalid code in another."""
        if not self._old:
            return True
        kinds = {finding.kind for finding in self._checked(self._old, entry).findings}
        kind = kind_of(signature)
        return not kinds.isdisjoint(DEATHS if kind in DEATHS else [kind])

    def signatures(self, entry: Entry, kind: str = "") -> set[str]:
        """A death shows without any property, and so without their runs of LLVM."""
        judge = self._judge.only() if kind in DEATHS else self._judge
        return {finding.signature for finding in self._checked(judge, entry).findings}

    def notices(self, entries: Sequence[Entry]) -> list[str]:
        """About the user's entries that no longer count, or count for something else."""
        changes = ((e.name, self._change(e)) for e in entries if not e.is_built_in)
        return [f"known finding {name} {change}" for name, change in changes if change]

    def _change(self, entry: Entry) -> str:
        llvm, excused = self._judge.llvm.name, self._excused(entry)
        if excused:
            is_signature = entry.name.startswith(f"{entry.kind}: ")
            is_other = is_signature and entry.name not in excused
            return f"now shows as, and excuses, {min(excused)}" if is_other else ""
        if others := self.signatures(entry):
            return f"is gone: on {llvm}, its input shows {min(others)}"
        results = self._checked(self._judge, entry)
        doubts = [*results.errors, *(f"undecided: {item.reason}" for item in results.undecided)]
        return f"cannot be checked: {doubts[0]}" if doubts else f"is gone: it passes on {llvm}"

    def _checked(self, judge: Judge, entry: Entry) -> Results:
        if entry.digest in recorded_signatures():
            # The corpus knows nothing of the user's properties.
            judge = judge.only(*(check.__name__ for check in (*QUICK, *DEEP)))
        key = judge.llvm.name, entry.digest, len(judge.properties)
        if key not in self._results:
            self._results[key] = Results()
            check_source(judge, entry.source, Overrides(), self._results[key])
        return self._results[key]
