"""Everything that a campaign has learnt, as it is kept in `campaign.json`."""

import pickle
import shlex
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, convert, field, structs

from ...model import Config, plural
from ...properties.comparing import AGREEMENT, NO_REGRESSION
from ..cases.search import Feedback
from ..causes import Cause, is_in_corpus
from ..findings import Setup
from ..llvm import logs
from .rates import LEVEL_FOR_ESTIMATES, LEVEL_FOR_REAL_FIGURES, Balance, Tally
from .results import Count, Exit, Reported

FORMAT = 2
MOST_UNCHECKED_SHARE = 0.01
_LEAST_FOR_A_CHANGE = 20
"""Among this many cases, any scheduler moves something."""
OLD_BUILD = "a bug of the old build"

Seconds = Annotated[float, Meta(ge=0, lt=1e18)]
Category = Literal["undecided", "unconfirmed", "rejected", "error"]


class Oddity(Struct):
    """Cases that are no finding, but no pass either. An error is a fault of ours."""

    category: Category
    reason: str
    path: str
    count: Count = 0


class Row(Struct):
    """What a campaign keeps beside each of its findings."""

    cause: Cause
    """What its hits have in common."""
    needs: tuple[str, ...]
    """The part of the trigger that a hit must have to be counted here."""
    excuse: str = ""
    has_realistic_hit: bool = False
    allowance: Count = 0
    """The work that its reduction was granted."""
    is_reduced: bool = False
    is_migrated: bool = False
    """Its cause was read off a signature, until a run replays it."""


class _ReadBack(Struct):
    """The settings that are used, beside the setup."""

    seed: int
    shard: tuple[int, int]
    builds: list[str]
    flags: tuple[str, ...] | None


class State(Struct, forbid_unknown_fields=True):
    settings: dict[str, Any]
    format: int = FORMAT
    is_complete: bool = False
    """Whether the latest run reached its `--cases` or its `--time`."""
    next_case: Count = 0
    cases: Count = 0
    deep_cases: Count = 0
    allocated_cases: Count = 0
    """Those that went on to assembly, and whose post-RA schedule was checked."""
    compared_cases: Count = 0
    """With the second scheduler, or else with the model."""
    untouched_cases: Count = 0
    """Those that the scheduler left as they were."""
    instructions: Count = 0
    seconds: Seconds = 0
    shrinking_seconds: Seconds = 0
    """Of the workers, all together."""
    shrinking_work: Count = 0
    timeline: list[tuple[Seconds, Count]] = []
    """Seconds and cases, at each new finding and ever more rarely in between."""
    findings: list[Reported] = []
    """With paths relative to the campaign's folder."""
    rows: list[Row] = []
    tallies: dict[str, Tally] = {}
    """Against an older build, by the name of the cause."""
    balance: Balance = field(default_factory=Balance)
    estimated_balance: Balance = field(default_factory=Balance)
    """By the output of the pre-RA scheduler alone."""
    notices: list[str] = []
    reach: dict[str, tuple[Count, Count]] = {}
    """For each stage and event: the traced cases that had it, and those that could have."""
    unconfirmed: Count = 0
    """Hits that did not come back in a second run."""
    oddities: list[Oddity] = []
    left_out: dict[str, Count] = {}
    explored: list[str] = []
    """The names of Atheris's inputs that were checked."""
    feedback: Feedback = field(default_factory=Feedback)

    def require_sound(self) -> None:
        _ = self.setup, convert(self.settings, _ReadBack)
        if len(self.rows) != len(self.findings):
            raise ValueError("a finding or its row is missing")

    def copy(self) -> "State":
        return pickle.loads(pickle.dumps(self))  # Ten times as fast as deepcopy.

    def count(self, category: Category) -> int:
        return sum(oddity.count for oddity in self.oddities if oddity.category == category)

    def settle(self) -> None:
        """Against an older build, only the counts tell an old bug from one that a patch spreads."""
        for finding, row in zip(self.findings, self.rows, strict=True):
            tally = self.tallies.get(row.cause.name, Tally())
            # A signal with no frames on the old build may be any other bug.
            is_bare = (
                logs.says_nothing(row.cause.fails[0].rules[0]) and not finding.evidence.stack[1:]
            )
            is_old = tally.both + tally.old and (not is_bare or is_in_corpus(row.cause))
            excuse = row.excuse or (OLD_BUILD if is_old else "")
            finding.mark_known("" if tally.has_risen else excuse)
            if finding.property == NO_REGRESSION:
                finding.kind = "divergence" if self.is_worse else "note"

    @property
    def is_worse(self) -> bool:
        """Either balance counts only if some case is worse by its real figures."""
        by_estimate = self.balance.worse > 0 and self.estimated_balance.is_lost(LEVEL_FOR_ESTIMATES)
        return by_estimate or self.balance.is_lost(LEVEL_FOR_REAL_FIGURES)

    @property
    def causes(self) -> list[Reported]:
        """One finding for each, with the hits of all. The example is the best that there is."""
        alike: dict[tuple[str, bool], list[tuple[Reported, Row]]] = {}
        for finding, row in zip(self.findings, self.rows, strict=True):
            name = finding.known_as if row.excuse and finding.known else finding.signature
            alike.setdefault((name, finding.known), []).append((finding, row))
        return [
            structs.replace(
                max(pairs, key=lambda pair: (pair[0].realistic, pair[1].is_reduced))[0],
                hits=sum(finding.hits for finding, _ in pairs),
                first_case=min(finding.first_case for finding, _ in pairs),
            )
            for pairs in alike.values()
        ]

    def row_of(self, finding: Reported) -> Row:
        return next(
            r for f, r in zip(self.findings, self.rows, strict=True) if f.path == finding.path
        )

    @property
    def setup(self) -> Setup:
        return convert({name: self.settings[name] for name in Setup.__dataclass_fields__}, Setup)

    def check_command(self, finding: Reported, file: Path) -> str:
        """For a shell."""
        words, against = ["gcnfuzz", "check", *self.setup.options()], self.setup.against
        if finding.property == AGREEMENT and not against:
            words += ["--against", against := "model"]
        words += ["--no-reduce"] if against else []
        return shlex.join([*words, f"./{file}" if str(file).startswith("-") else str(file)])

    @property
    def shortfalls(self) -> list[str]:
        """Why the lack of a finding would not show that the build is safe."""
        reasons, total = [], self.cases + self.count("rejected")
        unchecked = [oddity for oddity in self.oddities if oddity.category != "error"]
        if (count := sum(oddity.count for oddity in unchecked)) > MOST_UNCHECKED_SHARE * total:
            most = max(unchecked, key=lambda oddity: oddity.count)
            reasons.append(
                f"{count:,} of {plural(total, 'case')} are rejected or undecided, which is over "
                f"{MOST_UNCHECKED_SHARE:.0%}; the commonest is {most.category}: {most.reason}"
            )
        elif self.count("unconfirmed"):
            reasons.append(
                "a failure that no known bug explains came once, and not in a second run"
            )
        if not Config(flags=tuple(self.settings["flags"] or ())).schedules({}):
            reasons.append("the scheduler never ran: --flags switches it off")
        elif self.untouched_cases == self.cases >= _LEAST_FOR_A_CHANGE:
            reasons.append(f"the scheduler never ran: it moved nothing in {self.cases:,} cases")
        return reasons

    @property
    def status(self) -> Exit:
        is_spare_shard = self.is_complete and not self.next_case and self.settings["shard"][0] > 1
        if not (self.cases or is_spare_shard) or self.count("error"):
            return Exit.OWN_ERROR
        if any(finding.fails() for finding in self.findings):
            return Exit.FINDING
        return Exit.UNDECIDED if self.shortfalls and self.cases else Exit.OK
