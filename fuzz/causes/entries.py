"""The entries of a list of known findings: the user's own, and the corpus with its record."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...corpus import FOLDER, bug_of
from ...model import InputError
from ..cases.files import Source, find_files, read_bytes
from ..storage import is_there
from .file import SUFFIXES, read_entries

BUILT_IN = "built-in"
RECORD = FOLDER / "signatures.json"
"""The corpus's signatures on some versions of LLVM. They say where to look, and are the answer
for as long as an entry fails in the recorded way."""


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    name: str
    path: str
    content: bytes
    is_built_in: bool = False
    kind: str = ""
    """The only kind of finding that it excuses, if it names one."""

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
    paths = [path for path in paths if path != accepting]
    paths += [accepting] if accepting and is_there(Path(accepting)) else []
    entries = tuple(entry for path in dict.fromkeys(paths) for entry in _entries(path))
    for entry in (entry for entry in entries if not entry.is_built_in):
        entry.source.require_checkable()
    return entries


def _entries(path: str) -> Iterator[Entry]:
    if path == BUILT_IN:
        for file in find_files([str(FOLDER)]):
            yield Entry(bug_of(Path(file)), file, read_bytes(file), is_built_in=True)
    elif path.endswith(SUFFIXES):
        for name, kind, mir in read_entries(path):
            yield Entry(name, f"{path} ({name})", mir.encode(errors="replace"), kind=kind)
    else:
        yield from (Entry(file, file, read_bytes(file)) for file in find_files([path]))


@cache
def recorded_signatures() -> dict[str, dict[str, list[str]]]:
    return json.loads(RECORD.read_text(encoding="utf-8"))
