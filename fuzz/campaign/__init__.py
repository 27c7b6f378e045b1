"""Campaigns: generated cases on all cores, with the findings kept in a folder."""

from .coordinator import Budget, CutShort, run_campaign
from .settings import MAY_CHANGE, Engine, Settings
from .state import Oddity, State
from .store import STATE_FILE, accept_findings, read_state

__all__ = [
    "MAY_CHANGE",
    "STATE_FILE",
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
