"""Finds and reads the files that a user names."""

import io
import sys
from collections.abc import Iterable
from pathlib import Path

from ...model import InputError

MOST_BYTES = 256 << 20
IR_SUFFIXES = (".ll", ".bc", ".llir")
STANDARD_INPUT = "-"


def find_files(paths: Iterable[str]) -> list[str]:
    """A folder stands for the `.mir` files below it."""
    files: list[str] = []
    for path in paths:
        if path == STANDARD_INPUT or not Path(path).is_dir():
            files.append(path)
        elif found := sorted(str(file) for file in Path(path).rglob("*.mir") if not file.is_dir()):
            files += found
        else:
            raise InputError("no .mir file in this folder", path=path)
    return list(dict.fromkeys(files))


def read_bytes(path: str) -> bytes:
    try:
        with open(
            sys.stdin.fileno() if path == STANDARD_INPUT else path,
            "rb",
            closefd=path != STANDARD_INPUT,
        ) as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(error.strerror or "cannot be read", path=path) from None
    if len(content) > MOST_BYTES:
        raise InputError(f"larger than the limit of {MOST_BYTES >> 20} MiB", path=path)
    return content


def as_text(content: bytes) -> str:
    if b"\0" in content:
        raise InputError("not UTF-8 text: it holds NUL bytes, as UTF-16 and binary files do")
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read()
