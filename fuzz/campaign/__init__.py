"""Campaigns: generated cases on all cores, with the findings kept in a folder."""

from .coordinator import Budget, run_campaign
from .settings import Settings, case_source, case_text
from .state import State

__all__ = ["Budget", "Settings", "State", "case_source", "case_text", "run_campaign"]
