"""From a module to verdicts, and from a finding to a named reproducer."""

from .baseline import COMPARISONS, Baseline, Standing
from .inheritance import Inherited
from .judge import MOST_TRACED, Judge
from .judgement import DEATHS, Judgement, failure_verdicts
from .setup import Setup
from .triage import Reproducer, Triage, broader, symptom

__all__ = [
    "COMPARISONS",
    "DEATHS",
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
