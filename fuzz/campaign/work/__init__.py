"""What a campaign's workers do. Each task depends only on its arguments."""

from .confirming import Confirmed, confirm_hit, review_known, shrink_hit
from .screening import BatchResult, Hit, run_batch
from .tools import Rules

__all__ = [
    "BatchResult",
    "Confirmed",
    "Hit",
    "Rules",
    "confirm_hit",
    "review_known",
    "run_batch",
    "shrink_hit",
]
