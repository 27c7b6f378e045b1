"""Finds and reads the files that a user names."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

from ....model import InputError
from .limits import MOST_BYTES

IR_SUFFIXES = (".ll", ".bc", ".llir")
STANDARD_INPUT = "-"


def find_files(paths: Iterable[str], suffixes: tuple[str, ...] = (".mir",)) -> list[str]:
    """A folder stands for the files below it that have one of the suffixes."""
    files: list[str] = []
    for path in paths:
        # To `Path`, an empty argument is the working directory.
        if path == STANDARD_INPUT or not os.path.isdir(path):  # noqa: PTH112
            files.append(path)
        elif found := _files_below(path, suffixes):
            files += found
        else:
            raise InputError(f"no {' or '.join(suffixes)} file in this folder", path=path)
    return list(dict.fromkeys(files))


def _files_below(folder: str, suffixes: tuple[str, ...]) -> list[str]:
    """Nothing hidden counts: macOS leaves such files, and `.venv` holds our own corpus."""
    files: list[str] = []
    for parent, children, names in os.walk(folder, onerror=lambda e: _unreadable(e, e.filename)):
        children[:] = _visible(children)
        files += [str(Path(parent, name)) for name in _visible(names) if name.endswith(suffixes)]
    return sorted(files)


def _visible(names: list[str]) -> list[str]:
    return [name for name in names if not name.startswith(".")]


def read_bytes(path: str, limit: int = MOST_BYTES) -> bytes:
    is_file = path != STANDARD_INPUT
    try:
        with open(path if is_file else 0, "rb", closefd=is_file) as file:
            content = file.read(limit + 1)
    except OSError as error:
        _unreadable(error, path)
    if len(content) > limit:
        size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
        raise InputError(f"over the limit of {size} in a file", path=path)
    return content


def _unreadable(error: OSError, path: str) -> NoReturn:
    raise InputError(error.strerror or "cannot be read", path=path) from None


def as_text(content: bytes) -> str:
    if b"\0" in content:
        raise InputError("not UTF-8 text: it holds NUL bytes, as UTF-16 and binary files do")
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read()
