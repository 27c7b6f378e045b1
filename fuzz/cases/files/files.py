"""Finds and reads the files that a user names."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NoReturn

from ....model import InputError, plural
from .limits import MOST_BYTES

IR_SUFFIXES = (".ll", ".bc", ".llir")
SUFFIXES = (".mir", *IR_SUFFIXES)
STANDARD_INPUT = "-"


def find_files(paths: Iterable[str], suffixes: tuple[str, ...] = (".mir",)) -> list[str]:
    """A folder stands for the files below it that have one of the suffixes, in any letter case."""
    return find_inputs(paths, (), [], suffixes)


def find_inputs(
    paths: Iterable[str], excluded: Sequence[str], notices: list[str],
    suffixes: tuple[str, ...] = SUFFIXES,
) -> list[str]:  # fmt: skip
    """The same for MIR and IR, without the files that one of the globs excludes."""
    kept: dict[str, str] = {}
    left_out: set[str] = set()
    for path in paths:
        folder, found = "", [path]
        # To `Path`, an empty argument is the working directory.
        if path != STANDARD_INPUT and os.path.isdir(path):  # noqa: PTH112
            folder, found = path, sorted(_files_below(path, suffixes, excluded, notices))
        if not found:
            raise InputError(f"no {' or '.join(suffixes)} file in this folder", path=path)
        for file in found:
            if _is_excluded(file, folder, excluded):
                left_out.add(os.path.realpath(file))
            else:
                kept.setdefault(os.path.realpath(file), file)
    if excluded:
        count = plural(len(left_out - kept.keys()), "file")
        if not kept:
            raise InputError(f"--exclude left out {count}, and none remains")
        notices.append(f"--exclude left out {count}")
    return list(kept.values())


def _files_below(
    folder: str, suffixes: tuple[str, ...], excluded: Sequence[str], notices: list[str]
) -> Iterator[str]:
    """Nothing hidden counts: macOS leaves such files, and `.venv` holds our own corpus."""
    # Links wait for their turn, so that what has several names goes by its own.
    pending, links, seen = [Path(folder)], list[Path](), set[str]()
    while pending or links:
        path = pending.pop() if pending else links.pop(0)
        is_folder, is_wanted = os.path.isdir(path), path.name.lower().endswith(suffixes)  # noqa: PTH112
        if not (is_folder or is_wanted):
            if not os.path.exists(path):  # noqa: PTH110 - Path raises where it may not look
                notices.append(f"{path}: passed over, as it leads nowhere")
        elif (real := os.path.realpath(path)) not in seen:
            seen.add(real)
            if not is_folder:
                yield str(path)
                continue
            try:
                for child in sorted(path.iterdir()):
                    if not child.name.startswith("."):
                        (links if child.is_symlink() else pending).append(child)
            except OSError as error:
                if not _is_excluded(str(path), folder, excluded):
                    _unreadable(error, str(path))


def _is_excluded(path: str, folder: str, globs: Sequence[str]) -> bool:
    """A glob matches names below the given folder, or the path from its start."""
    below = os.path.relpath(path, folder) if folder else path
    return any(
        fnmatchcase(f"/{below}/", f"*/{glob}/*") or fnmatchcase(f"{Path(path)}/", f"{glob}/*")
        for written in globs
        for glob in (Path(written), Path(written.replace("**/", "")))
    )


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
