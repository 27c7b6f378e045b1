"""Users' files: finding, reading and repairing them, and their RUN lines."""

from .configurations import Overrides
from .files import IR_SUFFIXES, as_text, find_files, find_inputs, read_bytes
from .run_lines import read_run_lines, run_line
from .sources import Source, as_mir, printed_module

__all__ = [
    "IR_SUFFIXES",
    "Overrides",
    "Source",
    "as_mir",
    "as_text",
    "find_files",
    "find_inputs",
    "printed_module",
    "read_bytes",
    "read_run_lines",
    "run_line",
]
