"""Writes generated cases to files."""

from pathlib import Path

from ....generators import case_name
from ....model import InputError
from ...llvm import open_llvm
from ..files import run_line
from .generated import case_source


def write_cases(
    folder: Path, seed: int, count: int, llvm: str, cpu: str | None, flags: tuple[str, ...] | None
) -> None:
    """The cases of a blind campaign with this seed on this LLVM. No other file is overwritten."""
    with open_llvm(llvm) as scheduler:
        source = case_source(seed, cpu, flags, scheduler)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for index in range(count):
            file = folder / f"{case_name(index)}.mir"
            text = run_line(source.config(index)) + str(source.case(index))
            if file.exists() and file.read_bytes() != text.encode():
                raise InputError("exists with other content: choose another --out", path=str(file))
            file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path=error.filename) from None
