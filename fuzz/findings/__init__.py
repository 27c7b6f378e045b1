"""From a module to verdicts, and from a finding to a named reproducer."""

from .baseline import COMPARISONS, Baseline, Standing
from .ingredients import is_unexplained
from .inheritance import Inherited
from .judge import MOST_TRACED, Judge
from .judgement import DEATHS, Judgement, failure_verdicts
from .reproducer import Reproducer, broader, may_lead_to, symptom
from .setup import Setup, load_properties
from .triage import Triage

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
    "is_unexplained",
    "load_properties",
    "may_lead_to",
    "symptom",
]
