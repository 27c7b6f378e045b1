"""Writes files so that a reader, or a crash, never sees half of one."""

import os
from contextlib import suppress
from pathlib import Path

from ..model import InputError

PARTIAL = ".partial"


def write_whole(file: Path, text: str) -> None:
    partial = file.with_name(file.name + PARTIAL)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("w", encoding="utf-8") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(file)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path=str(file)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def refuse_to_overwrite(path: str, output: Path) -> None:
    if output.exists() and Path(path).exists() and output.samefile(path):
        raise InputError("the output is the input file: choose another -o", path=path)
    if output.exists() and not output.is_file():
        raise InputError("not a plain file: choose another -o", path=str(output))
