"""Writes files so that a reader, or a crash, never sees half of one."""

import hashlib
import os
import re
import secrets
import time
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
        raise _unwritable(file, error) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def is_there(output: Path) -> bool:
    """Refuses a path that cannot even be looked at."""
    try:
        return output.exists()
    except OSError as error:
        raise _unwritable(output, error) from None


def _unwritable(file: Path, error: OSError) -> InputError:
    return InputError(f"cannot be written: {error.strerror}", path=str(file))


def refuse_to_overwrite(path: str, output: Path) -> None:
    if not is_there(output):
        return
    if os.path.exists(path) and output.samefile(path):  # noqa: PTH110 - Path raises on a long name
        raise InputError("the output is the input file: choose another -o", path=path)
    if not output.is_file():
        raise InputError("not a plain file: choose another -o", path=str(output))


def file_stem(title: str, *unseen: object) -> str:
    """Readable, safe in a shell, and different for different arguments."""
    words = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:48].rstrip("-")
    whole = " ".join([title, *map(str, unseen)])
    return f"{words}-{hashlib.sha256(whole.encode()).hexdigest()[:8]}"


def new_folder() -> Path:
    """For a command that was given no `--out`. Others may start in the same second."""
    return Path(f"gcnfuzz-out/{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}")
