"""A list of known findings, and which signatures it excuses on a given LLVM."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ...corpus import FOLDER, bug_of
from ...model import InputError
from ...properties import DEEP, QUICK
from ..check import check_source
from ..inputs import Overrides, Source, find_files, read_bytes
from ..judging import COMPARISONS, Judge, broader
from ..results import Results
from .file import SUFFIXES, read_entries

BUILT_IN = "built-in"
RECORD = FOLDER / "signatures.json"
"""The corpus's signatures on some builds. They say where to look first, and for the embedded LLVM,
which is pinned, they are the answer."""


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    name: str
    path: str
    content: bytes
    is_built_in: bool = False

    @property
    def source(self) -> Source:
        return Source.of(self.path, self.content)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()[:16]


def read_known(paths: Sequence[str], accepting: str | None = None) -> tuple[Entry, ...]:
    """Each is a known-findings file, a reproducer, a folder of those, or the built-in list.

    `accepting` is a known-findings file that need not exist yet.
    """
    if accepting is not None and not accepting.endswith(SUFFIXES):
        raise InputError("a known-findings file must end in .yaml", path=accepting)
    paths = [*paths, accepting] if accepting and Path(accepting).exists() else paths
    paths = [path for path in paths if path != accepting or Path(path).exists()]
    entries = tuple(entry for path in dict.fromkeys(paths) for entry in _entries(path))
    for entry in (entry for entry in entries if not entry.is_built_in):
        entry.source.require_checkable()
    return entries


def _entries(path: str) -> Iterator[Entry]:
    if path == BUILT_IN:
        for file in find_files([str(FOLDER)]):
            yield Entry(bug_of(Path(file)), file, read_bytes(file), is_built_in=True)
    elif path.endswith(SUFFIXES):
        for name, text in read_entries(path):
            yield Entry(name, f"{path}: {name}", text.encode())
    else:
        yield from (Entry(file, file, read_bytes(file)) for file in find_files([path]))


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
        self._results: dict[tuple[str, str], Results] = {}

    def name_for(self, signature: str, entries: Sequence[Entry]) -> str:
        """Of the entry that excuses it; empty if it is new.

        In a comparison, an entry that passes on the old build is a bug that the patch brings back.
        """
        if signature.startswith("divergence"):
            return ""
        if signature.startswith("note"):
            # It fails no run, so it is not worth a search through the corpus.
            entries = [e for e in entries if not e.is_built_in or _is_recorded(e, signature)]
        for entry in sorted(entries, key=lambda entry: not _is_recorded(entry, signature)):
            if not self.signatures(entry).isdisjoint((signature, broader(signature))):
                if not self._old or self._checked(self._old, entry).findings:
                    return entry.name
        return ""

    def signatures(self, entry: Entry) -> set[str]:
        recorded = recorded_signatures().get(entry.digest)
        if recorded is not None and self._judge.llvm.name == "embedded":
            return set(recorded["embedded"])
        return self.found_signatures(entry)

    def found_signatures(self, entry: Entry) -> set[str]:
        return {finding.signature for finding in self._checked(self._judge, entry).findings}

    def notices(self, entries: Sequence[Entry]) -> list[str]:
        """About the user's entries that no longer count."""
        notices = []
        for entry in (e for e in entries if not e.is_built_in and not self.signatures(e)):
            errors, llvm = self._checked(self._judge, entry).errors, self._judge.llvm.name
            why = f"cannot be checked: {errors[0]}" if errors else f"is gone: it passes on {llvm}"
            notices.append(f"known finding {entry.name} {why}")
        return notices

    def _checked(self, judge: Judge, entry: Entry) -> Results:
        key = judge.llvm.name, entry.digest
        if key not in self._results:
            # The corpus knows nothing of the user's properties.
            used = (
                Judge(judge.llvm, (*QUICK, *DEEP))
                if entry.digest in recorded_signatures()
                else judge
            )
            self._results[key] = Results()
            check_source(used, entry.source, Overrides(), self._results[key])
        return self._results[key]


def _is_recorded(entry: Entry, signature: str) -> bool:
    builds = recorded_signatures().get(entry.digest, {}).values()
    return any(signature in found or broader(signature) in found for found in builds)


@cache
def recorded_signatures() -> dict[str, dict[str, list[str]]]:
    return json.loads(RECORD.read_text(encoding="utf-8"))
