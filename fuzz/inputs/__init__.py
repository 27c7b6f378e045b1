"""Users' files: finding, reading and repairing them, and their RUN lines."""

from .files import find_files, read_bytes
from .run_lines import parse_flags, run_line
from .sources import Overrides, Source

__all__ = ["Overrides", "Source", "find_files", "parse_flags", "read_bytes", "run_line"]
