"""Users' files: finding, reading and repairing them, and their RUN lines."""

from .configurations import Overrides
from .files import find_files, read_bytes
from .flags import parse_flags
from .run_lines import run_line
from .sources import Source, require_checkable

__all__ = [
    "Overrides",
    "Source",
    "find_files",
    "parse_flags",
    "read_bytes",
    "require_checkable",
    "run_line",
]
