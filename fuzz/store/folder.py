"""A campaign's folder. Each file is replaced whole, and `campaign.json` last."""

import fcntl
import json
import os
from pathlib import Path
from typing import Any, Self

import msgspec

from ...model import InputError
from ..cases.files import as_text, read_bytes
from ..causes import accept, with_record
from ..storage import PARTIAL, file_stem, write_whole
from .format1 import migrated
from .state import FORMAT, State

STATE_FILE = "campaign.json"
_AS_GOOD_AS_EMPTY = (STATE_FILE + PARTIAL, "lost+found")


def read_state(folder: Path) -> State:
    """No field takes its default, since a count that restarts at zero would count cases twice."""
    file = folder / STATE_FILE
    try:
        data: dict[str, Any] = json.loads(file.read_text(encoding="utf-8-sig"))
        if data["format"] > FORMAT:
            raise InputError("written by a newer gcnfuzz", path=str(file))
        if data["format"] not in (1, FORMAT):
            raise ValueError(f"there is no format {data['format']}")
        data = migrated(data) if data["format"] == 1 else data
        state = msgspec.convert(
            {**{name: data[name] for name in State.__struct_fields__}, **data}, State
        )
        state.require_sound()
        return state
    except OSError as error:
        raise InputError(f"not a campaign: {error.strerror}", path=str(file)) from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else error
        message = f"not a campaign of gcnfuzz, or damaged: {reason}"
        raise InputError(message, path=str(file)) from None


def accept_findings(folder: Path, path: str) -> State:
    """Adds the campaign's new findings to a known-findings file."""
    with Store(folder) as store:
        state = read_state(folder)
        pairs = zip(state.findings, state.rows, strict=True)
        new = [(f, row) for f, row in pairs if f.fails() and f.kind != "divergence"]
        new = [(f, row) for f, row in new if os.path.lexists(folder / f.path)]  # Or it stays new.
        accept(path, [(f.signature, row.cause, with_record(store.read(f.path))) for f, row in new])
        for finding, row in new:
            row.excuse = finding.signature
        state.settle()
        store.save(state)
    return state


class Store:
    """Holds the folder's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._corpus: set[str] = set()
        """The cases there that are ours to remove."""
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            reason = "not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(f"cannot hold a campaign: {reason}", path=str(folder)) from None
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._lock)
            raise InputError("another campaign is running here", path=str(folder)) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._lock)

    def load(self) -> State | None:
        """None for an empty folder."""
        if (self.folder / STATE_FILE).exists():
            state = read_state(self.folder)
            self._corpus = set(state.feedback.kept)
            return state
        if any(entry.name not in _AS_GOOD_AS_EMPTY for entry in self.folder.iterdir()):
            message = "not empty, and not a campaign: choose another --out"
            raise InputError(message, path=str(self.folder))
        return None

    def save(self, state: State) -> None:
        """Cases leave the corpus only once the state no longer names them."""
        self.write(STATE_FILE, json.dumps(msgspec.to_builtins(state), indent=1) + "\n")
        for name in self._corpus - state.feedback.kept.keys():
            (self.folder / _corpus_file(name)).unlink(missing_ok=True)
            self._corpus.remove(name)

    def keep_case(self, name: str, text: str) -> None:
        self._corpus.add(name)
        self.write(_corpus_file(name), text)

    def read(self, relative: str) -> str:
        file = self.folder / relative
        if not file.resolve().is_relative_to(self.folder.resolve()):
            raise InputError(f"{relative} leads out of the folder", path=str(self.folder))
        return as_text(read_bytes(str(file)))

    def write(self, relative: str, text: str) -> None:
        write_whole(self.folder / relative, text)


def _corpus_file(name: str) -> str:
    """Not the plain name, which `gen` gives to files that a user may put here."""
    return f"corpus/{file_stem(name)}.mir"
