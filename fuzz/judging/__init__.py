"""From a module to verdicts, and from a finding to a named reproducer."""

from .baseline import COMPARISONS, Baseline, Inherited, Standing
from .judge import MOST_TRACED, Judge, Judgement, failure_verdicts
from .setup import Setup
from .triage import Reproducer, Triage, broader, symptom

__all__ = [
    "COMPARISONS",
    "MOST_TRACED",
    "Baseline",
    "Inherited",
    "Judge",
    "Judgement",
    "Reproducer",
    "Setup",
    "Standing",
    "Triage",
    "broader",
    "failure_verdicts",
    "symptom",
]
