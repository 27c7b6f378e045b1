"""Campaigns: generated cases on all cores, with the findings kept in a folder."""

from .coordinator import Budget, CutShort, run_campaign
from .settings import Engine, Settings
from .state import Oddity, State
from .store import accept_findings, read_state

__all__ = [
    "Budget",
    "CutShort",
    "Engine",
    "Oddity",
    "Settings",
    "State",
    "accept_findings",
    "read_state",
    "run_campaign",
]
