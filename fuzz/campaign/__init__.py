"""Campaigns: generated cases on all cores, with the findings kept in a folder."""

from ..store.folder import STATE_FILE, accept_findings, read_state
from ..store.settings import MAY_CHANGE, Engine, Settings
from ..store.state import Oddity, State
from .coordinator import Budget, CutShort, run_campaign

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
