"""What a command found, and the exit status that follows from it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from enum import IntEnum
from typing import Any

from ...model import Config, Function, Module
from ...properties import Finding, LeftOut, Undecided, Verdict
from ..findings import Reproducer


class Exit(IntEnum):
    OK = 0
    FINDING = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    OWN_ERROR = 4


@dataclass(slots=True)
class Reported:
    kind: str
    property: str
    signature: str
    message: str
    path: str
    function: str
    stage: str = ""
    config: str = ""
    known: bool = False
    known_as: str = ""
    """The entry that excuses it."""
    realistic: bool = False
    """Whether an input with no dead code and no undefined reads shows it."""
    hits: int = 1
    first_case: int = 0
    """How many cases a campaign had checked when it found this."""
    reduced: str | None = None
    """The path of a reduced case, where `path` is the user's own file."""
    witness: str | None = None
    """MIR of a better schedule."""
    line: int | None = None
    """In a user's file: of the instruction that the message quotes, or else of the function."""

    @classmethod
    def of(cls, reproducer: Reproducer, path: str) -> "Reported":
        finding = reproducer.finding
        return cls(
            finding.kind,
            finding.property,
            reproducer.signature,
            finding.message,
            path,
            reproducer.module.functions[-1].name,
            str(finding.stage),
            str(reproducer.config),
            realistic=reproducer.is_realistic,
            witness=str(finding.witness) if finding.witness else None,
        )

    def mark_known(self, entry: str) -> None:
        self.known, self.known_as = bool(entry), entry

    def fails(self) -> bool:
        return self.kind != "note" and not self.known


@dataclass(frozen=True, slots=True)
class Open:
    """A property that could not be decided for a function."""

    path: str
    function: str
    property: str
    reason: str
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Checked:
    """A function under one configuration."""

    path: str
    function: str
    config: str
    caveat: str = ""
    """Why the lack of a finding is no pass."""
    standing: str = ""
    """Beside an older build."""


@dataclass(slots=True)
class Results:
    cases: int = 0
    findings: list[Reported] = field(default_factory=list)
    undecided: list[Open] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """Bad input."""
    notices: list[str] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    """What was not checked, and for how many functions."""
    checked: list[Checked] = field(default_factory=list)

    @classmethod
    def of(cls, parts: Iterable["Results"]) -> "Results":
        """It shares its findings with the parts."""
        whole = cls()
        for part in parts:
            whole.extend(part)
        return whole

    def extend(self, other: "Results") -> None:
        self.cases += other.cases
        self.findings += other.findings
        self.undecided += other.undecided
        self.errors += other.errors
        self.notices += other.notices
        self.checked += other.checked
        for what, count in other.left_out.items():
            self.left_out[what] = self.left_out.get(what, 0) + count

    def add(
        self, path: str, function: Function, verdicts: Sequence[Verdict], config: Config
    ) -> None:
        """With the findings as they are, where no LLVM is there to confirm them."""
        self.add_open(path, function, verdicts)
        for finding in (verdict for verdict in verdicts if isinstance(verdict, Finding)):
            self.report(Reproducer(finding, Module(None, [function]), config), path)

    def report(self, found: Reproducer, path: str) -> None:
        self.findings.append(Reported.of(found, path))

    def add_open(self, path: str, function: Function, verdicts: Sequence[Verdict]) -> None:
        """What is undecided or left out."""
        for verdict in verdicts:
            if isinstance(verdict, Undecided):
                self.undecided.append(Open(path, function.name, verdict.property, verdict.reason))
            elif isinstance(verdict, LeftOut):
                what = f"{verdict.property}: {verdict.reason}"
                self.left_out[what] = self.left_out.get(what, 0) + 1

    @property
    def status(self) -> Exit:
        if any(finding.fails() for finding in self.findings):
            return Exit.FINDING
        if self.errors:
            return Exit.BAD_INPUT
        return Exit.UNDECIDED if self.undecided else Exit.OK

    def as_json(self) -> dict[str, Any]:
        return asdict(self)
