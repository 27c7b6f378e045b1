"""What became of one function, and a finding with the case that shows it."""

from dataclasses import dataclass

from ...model import Failed, Function, Outcome
from ...properties import Costs, Finding, LeftOut, Schedule, Verdict
from ...properties.comparing import COMPARISONS, Standing
from ..cases import Case


@dataclass(frozen=True, eq=False)
class Hit:
    finding: Finding
    case: Case
    outcome: Outcome | None = None
    origin: "Hit | None" = None
    """In the full compile, if this one was narrowed from there."""


@dataclass(slots=True, eq=False)
class Judgement:
    function: Function
    outcome: Outcome
    verdicts: list[Verdict]
    schedule: Schedule | None = None
    standing: Standing | None = None
    """Beside an older build."""
    costs: tuple[Costs, Costs] | None = None
    """The new and the old."""
    old_outcome: Outcome | None = None
    own_findings: list[Finding] | None = None
    """With those that the older build has too."""
    old: "Judgement | None" = None

    @property
    def findings(self) -> list[Finding]:
        return [verdict for verdict in self.verdicts if isinstance(verdict, Finding)]

    @property
    def doubts(self) -> list[Verdict]:
        """Comparisons look at outputs alone, so a closer look at the input would change nothing."""
        others = (verdict for verdict in self.verdicts if verdict.property not in COMPARISONS)
        return [verdict for verdict in others if not isinstance(verdict, LeftOut)]

    @property
    def rejection(self) -> Failed | None:
        """Why LLVM calls the input invalid, if it does."""
        is_rejected = isinstance(self.outcome, Failed) and self.outcome.kind == "invalid-input"
        return self.outcome if isinstance(self.outcome, Failed) and is_rejected else None

    def hits(self, case: Case, findings: list[Finding] | None = None) -> list[Hit]:
        """Each with this function of the case alone."""
        findings = self.findings if findings is None else findings
        return [Hit(f, case.with_functions([self.function]), self.outcome) for f in findings]
