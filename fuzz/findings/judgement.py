"""What became of one function, and what speaks against it."""

from dataclasses import dataclass, field

from ...model import Failed, Function, Outcome, Scheduled
from ...properties import Finding, LeftOut, Undecided, Verdict, failing_stage
from .baseline import COMPARISONS

DEATHS = frozenset({"crash", "invalid-mir"})
"""The kinds of finding that leave no output to judge."""


@dataclass(slots=True)
class Judgement:
    function: Function
    outcome: Outcome
    verdicts: list[Verdict] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        return [verdict for verdict in self.verdicts if isinstance(verdict, Finding)]

    @property
    def rejection(self) -> Failed | None:
        """Why LLVM calls the input invalid, if it does."""
        if isinstance(self.outcome, Failed) and self.outcome.kind == "invalid-input":
            return self.outcome
        return None


def raises_doubt(verdict: Verdict) -> bool:
    """Comparisons look at outputs alone, so a closer look at the input would change nothing."""
    return not isinstance(verdict, LeftOut) and verdict.property not in COMPARISONS


def failure_verdicts(outcome: Outcome) -> list[Verdict]:
    if isinstance(outcome, Scheduled) or outcome.kind == "invalid-input":
        return []
    if outcome.kind == "not-modelled":
        return [Undecided(outcome.message, "no_crash")]
    name = "no_crash" if outcome.kind == "crash" else "valid_output"
    return [Finding(outcome.kind, outcome.message, outcome.message, name, failing_stage(outcome))]
