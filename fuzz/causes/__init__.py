"""Known findings: reproducers whose signatures a run does not fail on."""

from .entries import BUILT_IN, Entry, read_known
from .excusing import KnownList
from .file import accept

__all__ = ["BUILT_IN", "Entry", "KnownList", "accept", "read_known"]
