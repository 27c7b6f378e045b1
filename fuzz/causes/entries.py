"""A list of known findings: the user's entries, and the corpus if it is asked for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from ...corpus import FOLDER, bug_of
from ...model import InputError
from ..cases.files import Source, as_text, find_files, read_bytes
from ..storage import is_there
from .cause import Cause, Failure
from .corpus import corpus_causes
from .file import SUFFIXES, read_entries
from .format1 import claim_of_name, claim_of_test

BUILT_IN = "built-in"
_RECORD = re.compile(r"^[#;] gcnfuzz: (\{.*)\n?", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    reproducers: tuple[tuple[str, bytes], ...]
    """Each path and content."""
    causes: tuple[Cause, ...] = ()
    claim: Failure = Failure()  # noqa: RUF009 - it is frozen
    """For one that declares no cause: what it says of how its reproducer fails."""
    remark: str = ""
    """Where that is only a message."""
    is_built_in: bool = False

    @property
    def ways(self) -> list[Failure]:
        return [failure for cause in self.causes for failure in cause.fails] or [self.claim]


@dataclass(frozen=True, slots=True)
class Known:
    own: tuple[Entry, ...] = ()
    has_corpus: bool = False

    @property
    def entries(self) -> list[Entry]:
        return [*(_corpus_entries() if self.has_corpus else ()), *self.own]


def read_known(paths: Sequence[str], accepting: str | None = None) -> Known:
    """Each is a known-findings file, a reproducer, a folder of those, or the built-in list.

    `accepting` is a known-findings file that need not exist yet.
    """
    if accepting is not None and not accepting.endswith(SUFFIXES):
        raise InputError("a known-findings file must end in .yaml", path=accepting)
    files = [path for path in paths if path not in (accepting, BUILT_IN)]
    files += [accepting] if accepting and is_there(Path(accepting)) else []
    entries = tuple(entry for path in dict.fromkeys(files) for entry in _entries(path))
    for entry in entries:
        Source.of(*entry.reproducers[0]).require_checkable()
    return Known(entries, BUILT_IN in paths)


def with_record(test: str, cause: Cause | None = None) -> str:
    """A test that says as data what it fails by, so that it can serve as an entry."""
    if not cause:
        return _RECORD.sub("", test)
    record = msgspec.json.encode(msgspec.structs.replace(cause, name="")).decode()
    # Lit and FileCheck look for their directives anywhere in a line.
    record = re.sub(r"(?<=[A-Z}])[:.]", lambda mark: rf"\u{ord(mark[0]):04x}", record)
    return f"{with_record(test)}{';' if test.startswith(';') else '#'} gcnfuzz: {record}\n"


def _entries(path: str) -> Iterator[Entry]:
    if path.endswith(SUFFIXES):
        for name, kind, excuses, mir in read_entries(path):
            reproducer = f"{path} ({name})", mir.encode(errors="replace")
            causes = (excuses,) if excuses else ()
            yield Entry(name, (reproducer,), causes, claim_of_name(name, kind))
        return
    for file in find_files([path]):
        content = read_bytes(file)
        text = as_text(content) if b"\0" not in content else ""
        try:
            causes = [msgspec.json.decode(line, type=Cause) for line in _RECORD.findall(text)]
        except msgspec.DecodeError as error:
            raise InputError(f"the line `# gcnfuzz:` is damaged: {error}", path=file) from None
        yield Entry(file, ((file, content),), (*causes,), *claim_of_test(text))


@cache
def _corpus_entries() -> list[Entry]:
    """One for each cause, so that their order stays."""
    files = [*sorted(FOLDER.glob("*.mir")), *sorted(FOLDER.glob("variants/*.mir"))]
    files += sorted(FOLDER.glob("*.ll"))
    reproducers: dict[str, tuple[tuple[str, bytes], ...]] = {}
    for file in files:
        reproducers[bug_of(file)] = (
            *reproducers.get(bug_of(file), ()),
            (str(file), file.read_bytes()),
        )
    return [Entry(c.name, reproducers[c.name], (c,), is_built_in=True) for c in corpus_causes()]
