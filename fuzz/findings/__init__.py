"""From the runs of a case to verdicts, and from a finding to the least that reproduces it."""

from .confirming import confirm, reproduce, with_needed_flags
from .inheritance import Inherited
from .judge import Judge
from .passes import Course, follow
from .records import Hit, Judgement
from .setup import Setup

__all__ = [
    "Course",
    "Hit",
    "Inherited",
    "Judge",
    "Judgement",
    "Setup",
    "confirm",
    "follow",
    "reproduce",
    "with_needed_flags",
]
