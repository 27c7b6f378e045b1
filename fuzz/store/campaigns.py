"""Finds and reads campaign folders. They come from CI artifacts, so nothing in them is trusted."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ...model import InputError
from ..cases.files import as_text, read_bytes
from .folder import STATE_FILE, read_state
from .state import State

_MOST_BYTES = 32 << 20


@dataclass(eq=False, slots=True)
class Campaign:
    folder: Path
    state: State

    @property
    def build(self) -> str:
        return " against ".join(self.state.settings["builds"])

    def locate(self, relative: str) -> Path | None:
        """None if the name or a link leads out of the folder."""
        return self.folder / relative if _is_inside(self.folder, relative) else None

    def size(self, relative: str) -> int | None:
        """None unless it is a plain file inside the folder."""
        file = self.locate(relative)
        return file.stat().st_size if file and os.path.isfile(file) else None  # noqa: PTH113

    def read(self, relative: str) -> str:
        _require_plain_file(self.folder, relative)
        path = str(self.folder / relative)
        try:
            return as_text(read_bytes(path, _MOST_BYTES))
        except InputError as error:
            raise error.in_file(path) from None


@dataclass(slots=True)
class Found:
    campaigns: list[Campaign] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def find_campaigns(paths: Iterable[str]) -> Found:
    """A folder stands for the campaigns below it. One that is damaged does not hide the others."""
    found, seen = Found(), set[str]()
    for path in paths:
        for folder in _campaign_folders(path, found):
            if (real := os.path.realpath(folder)) not in seen:
                seen.add(real)
                try:
                    found.campaigns.append(_read_campaign(folder))
                except InputError as error:
                    found.errors.append(str(error))
    return found


def _campaign_folders(path: str, found: Found) -> list[Path]:
    def unreadable(error: OSError) -> None:
        found.errors.append(f"{error.filename}: {error.strerror}")

    folders, errors = list[Path](), len(found.errors)
    for parent, children, files in os.walk(path, onerror=unreadable):
        children.sort()
        if STATE_FILE in (*files, *children):
            folders.append(Path(parent))
            continue
        if "findings" in children:
            found.notices.append(f"{parent} has findings but no {STATE_FILE}, and is left out.")
        for child in (Path(parent, name) for name in children):
            if child.is_symlink() and not _is_inside(Path(path), os.path.relpath(child, path)):
                found.notices.append(f"{child} is a link out of {path}, and was not followed.")
    if not folders and len(found.errors) == errors:
        found.errors.append(f"{path}: no campaign in this folder or below it")
    return folders


def _read_campaign(folder: Path) -> Campaign:
    _require_plain_file(folder, STATE_FILE)
    return Campaign(folder, read_state(folder))


def _is_inside(folder: Path, relative: str) -> bool:
    try:
        return Path(os.path.realpath(folder / relative)).is_relative_to(os.path.realpath(folder))
    except ValueError:  # No file can have this name.
        return False


def _require_plain_file(folder: Path, relative: str) -> None:
    """A pipe would make the reader wait for ever."""
    if not _is_inside(folder, relative):
        raise InputError(f"{relative} leads out of the folder, and was not read", path=str(folder))
    if not os.path.isfile(folder / relative):  # noqa: PTH113 - Path raises on a long name
        raise InputError("missing, or not a plain file", path=str(folder / relative))
