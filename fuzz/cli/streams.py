"""Keeps a broken standard stream from passing for a result."""

import io
import os
import sys
from typing import Any


class _LossyFile(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data) or len(data)
        except OSError:
            return len(data)


def guard_streams() -> None:
    """After this, what cannot be written to standard error is lost, and stops nothing."""
    # The next file to be opened would take a closed descriptor, and get what is meant for it.
    # Opened the wrong way round, input and output still fail when they are used.
    for descriptor, mode in enumerate((os.O_WRONLY, os.O_RDONLY, os.O_WRONLY)):
        try:
            os.fstat(descriptor)
        except OSError:
            os.set_inheritable(os.open(os.devnull, mode), True)
    file = io.BufferedWriter(_LossyFile(2, "w", closefd=False))
    sys.stderr = io.TextIOWrapper(file, "utf-8", "backslashreplace", line_buffering=True)


def write_output(text: str) -> None:
    """Not through `sys.stdout`, which would try a failed write again when Python exits."""
    with open(1, "w", encoding="utf-8", errors="backslashreplace", closefd=False) as stream:
        stream.write(text)
