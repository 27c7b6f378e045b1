"""A campaign's folder. Each file is replaced whole, and `campaign.json` last."""

import fcntl
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from ...model import InputError
from ..known import accept
from ..storage import PARTIAL, write_whole
from .state import FORMAT, State

CORPUS = "corpus"

_STATE_FILE = "campaign.json"


def read_state(folder: Path) -> State:
    file = folder / _STATE_FILE
    try:
        data: dict[str, Any] = json.loads(file.read_text(encoding="utf-8-sig"))
        if data["format"] > FORMAT:
            raise InputError("written by a newer gcnfuzz", path=str(file))
        return State.from_json(data)
    except OSError as error:
        raise InputError(f"not a campaign: {error.strerror}", path=str(file)) from None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(
            f"not a campaign of gcnfuzz, or damaged: {error}", path=str(file)
        ) from None


def accept_findings(folder: Path, state: State, path: str) -> None:
    """Adds the campaign's new findings to a known-findings file."""
    new = [
        finding for finding in state.findings if finding.fails() and finding.kind != "divergence"
    ]
    accept(path, {f.signature: (folder / f.path).read_text(encoding="utf-8") for f in new})
    for finding in new:
        finding.mark_known(finding.signature)
    with Store(folder) as store:
        store.save(state)


class Store:
    """Holds the folder's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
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
        if (self.folder / _STATE_FILE).exists():
            return read_state(self.folder)
        if any(entry.name != _STATE_FILE + PARTIAL for entry in self.folder.iterdir()):
            message = "not empty, and not a campaign: choose another --out"
            raise InputError(message, path=str(self.folder))
        return None

    def save(self, state: State) -> None:
        """Cases leave the corpus only once the state no longer names them."""
        self.write(_STATE_FILE, json.dumps(asdict(state), indent=1) + "\n")
        for file in (self.folder / CORPUS).glob("case_*.mir"):
            if file.stem not in state.feedback.kept:
                file.unlink()

    def write(self, relative: str, text: str) -> None:
        write_whole(self.folder / relative, text)
