"""Everything that a campaign has learnt, as it is kept in `campaign.json`."""

from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

from ..results import Exit, Reported

FORMAT = 1


@dataclass(slots=True)
class Oddity:
    """Cases that are no finding, but no pass either."""

    category: str
    """undecided, unconfirmed, rejected (LLVM calls the input invalid) or error (our fault)."""
    reason: str
    path: str
    count: int = 0


@dataclass(slots=True)
class State:
    settings: dict[str, Any]
    format: int = FORMAT
    next_case: int = 0
    cases: int = 0
    deep_cases: int = 0
    compared_cases: int = 0
    """With the second scheduler, or else with the model."""
    instructions: int = 0
    seconds: float = 0
    findings: list[Reported] = field(default_factory=list)
    """With paths relative to the campaign's folder."""
    hits: dict[str, int] = field(default_factory=dict)
    """By key; see `Hit`."""
    signatures: dict[str, str] = field(default_factory=dict)
    """For each key, what its latest sample turned out to be."""
    shrunk: dict[str, str] = field(default_factory=dict)
    """From a signature to what it became in shrinking, which may find that a flag is not needed."""
    unconfirmed: int = 0
    """Hits that did not come back in a second run."""
    oddities: list[Oddity] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "State":
        state = cls(**data)
        state.findings = [Reported(**row) for row in data["findings"]]
        state.oddities = [Oddity(**row) for row in data["oddities"]]
        return state

    def copy(self) -> "State":
        return replace(
            self,
            findings=list(map(copy, self.findings)),
            hits=dict(self.hits),
            signatures=dict(self.signatures),
            shrunk=dict(self.shrunk),
            oddities=list(map(copy, self.oddities)),
        )

    def count(self, category: str) -> int:
        return sum(oddity.count for oddity in self.oddities if oddity.category == category)

    @property
    def status(self) -> Exit:
        if not self.cases or self.count("error"):
            return Exit.OWN_ERROR
        return Exit.FINDING if any(finding.fails() for finding in self.findings) else Exit.OK
