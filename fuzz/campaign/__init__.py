"""Campaigns: generated cases on all cores, with the findings kept in a folder."""

from .coordinator import Budget, CutShort, run_campaign

__all__ = ["Budget", "CutShort", "run_campaign"]
