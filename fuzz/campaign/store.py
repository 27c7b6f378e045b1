"""A campaign's folder. Each file is replaced whole, and `campaign.json` last."""

import fcntl
import hashlib
import json
import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from ...model import InputError
from ..storage import PARTIAL, write_whole
from .state import FORMAT, State

_STATE_FILE = "campaign.json"


class Store:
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
        file = self.folder / _STATE_FILE
        if not file.exists():
            if any(entry.name != _STATE_FILE + PARTIAL for entry in self.folder.iterdir()):
                raise InputError(
                    "not empty, and not a campaign: choose another --out", path=str(self.folder)
                )
            return None
        try:
            data: dict[str, Any] = json.loads(file.read_text(encoding="utf-8-sig"))
            if data["format"] > FORMAT:
                raise InputError("written by a newer gcnfuzz", path=str(file))
            return State.from_json(data)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"not a campaign of gcnfuzz, or damaged: {error}", path=str(file)
            ) from None

    def save(self, state: State) -> None:
        self.write(_STATE_FILE, json.dumps(asdict(state), indent=1) + "\n")

    def write(self, relative: str, text: str) -> None:
        write_whole(self.folder / relative, text)


def file_stem(title: str) -> str:
    """Readable, safe in a shell, and different for different titles."""
    words = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:48].rstrip("-")
    return f"{words}-{hashlib.sha256(title.encode()).hexdigest()[:8]}"
