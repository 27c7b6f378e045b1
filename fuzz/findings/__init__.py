"""From the runs of a case to verdicts, and from a finding to the least that reproduces it."""

from .confirming import confirm, reproduce, with_needed_flags
from .inheritance import Inherited
from .judge import Judge
from .records import Hit, Judgement
from .setup import Setup

__all__ = [
    "Hit",
    "Inherited",
    "Judge",
    "Judgement",
    "Setup",
    "confirm",
    "reproduce",
    "with_needed_flags",
]
