"""Everything that a campaign has learnt, as it is kept in `campaign.json`."""

import pickle
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_type_hints

from ..cases.search import Feedback
from ..findings import Setup
from ..llvm import Limits
from .decoding import decoded
from .results import Exit, Reported

FORMAT = 1

_OTHER_SETTINGS = {"seed": Any, "shard": tuple[int, int], "builds": list[str]}
"""Those that are read back, beside the setup."""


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
    is_complete: bool = False
    """Whether the latest run reached its `--cases` or its `--time`."""
    next_case: int = 0
    cases: int = 0
    deep_cases: int = 0
    compared_cases: int = 0
    """With the second scheduler, or else with the model."""
    instructions: int = 0
    seconds: float = 0
    timeline: list[tuple[float, int]] = field(default_factory=list)
    """Seconds and cases, at each new finding and ever more rarely in between."""
    findings: list[Reported] = field(default_factory=list)
    """With paths relative to the campaign's folder."""
    notices: list[str] = field(default_factory=list)
    reach: dict[str, tuple[int, int]] = field(default_factory=dict)
    """For each stage and event: the traced cases that had it, and those that could have."""
    unconfirmed: int = 0
    """Hits that did not come back in a second run."""
    oddities: list[Oddity] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    hits: dict[str, int] = field(default_factory=dict)
    """By property and key; see `Hit`."""
    signatures: dict[str, str] = field(default_factory=dict)
    """For each key, what its latest sample turned out to be."""
    shrunk: dict[str, str] = field(default_factory=dict)
    """From a signature to what it became in shrinking, which may find that a flag is not needed."""
    shrunk_when_realistic: list[str] = field(default_factory=list)
    explored: list[str] = field(default_factory=list)
    """The names of Atheris's inputs that were checked."""
    feedback: Feedback = field(default_factory=Feedback)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "State":
        state = decoded(cls, data, "campaign")
        for name, kind in (get_type_hints(Setup) | _OTHER_SETTINGS).items():
            decoded(kind, state.settings[name], name)
        # They are sorted together with the tuples that the run adds.
        coverage = state.feedback.coverage
        coverage.update({feature: (count, name) for feature, (count, name) in coverage.items()})
        named = {*state.signatures.values(), *state.shrunk.values()}
        if missing := named - {finding.signature for finding in state.findings}:
            raise ValueError(f"the finding `{min(missing)}` is missing")
        return state

    def copy(self) -> "State":
        return pickle.loads(pickle.dumps(self))  # Ten times as fast as deepcopy.

    def count(self, category: str) -> int:
        return sum(oddity.count for oddity in self.oddities if oddity.category == category)

    @property
    def setup(self) -> Setup:
        llvm, against, expects_same, properties, limits = (
            self.settings[name] for name in Setup.__dataclass_fields__
        )
        return Setup(llvm, against, expects_same, tuple(properties), Limits(**limits))

    def check_command(self, finding: Reported, file: Path) -> str:
        """For a shell."""
        words = ["gcnfuzz", "check", *self.setup.options()]
        words += ["--against", "model"] * (
            finding.property == "agreement" and not self.setup.against
        )
        words += ["--no-reduce"] * ("--against" in words)
        return shlex.join([*words, f"./{file}" if str(file).startswith("-") else str(file)])

    @property
    def status(self) -> Exit:
        is_spare_shard = self.is_complete and not self.next_case and self.settings["shard"][0] > 1
        if not (self.cases or is_spare_shard) or self.count("error"):
            return Exit.OWN_ERROR
        return Exit.FINDING if any(finding.fails() for finding in self.findings) else Exit.OK
