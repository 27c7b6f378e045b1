"""What a command found, and the exit status that follows from it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from operator import iadd
from typing import Annotated, Any, Generic, TypeVar

from msgspec import Meta, Struct, field, to_builtins

from ...model import BACK_END, PRE_RA, Config, Function, InputError, Module, Resources
from ...properties import Costs, Evidence, Finding, LeftOut, Undecided, Verdict
from ..cases import Case
from ..causes import Diagnosis
from ..findings import Hit
from ..llvm import EmbeddedLlvm

Count = Annotated[int, Meta(ge=0, lt=10**18)]
_Figure = TypeVar("_Figure")


class Exit(IntEnum):
    OK = 0
    FINDING = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    OWN_ERROR = 4


class Reported(Struct, forbid_unknown_fields=True):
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
    hits: Count = 1
    first_case: Count = 0
    """How many cases a campaign had checked when it found this."""
    reduced: str | None = None
    """The path of a reduced case, where `path` is the user's own file."""
    witness: str | None = None
    """MIR of a better schedule."""
    line: int | None = None
    """In a user's file: of the first instruction of the evidence, or else of the function."""
    resembles: str = ""
    """The bug of the corpus that fails in this way, and whose trigger is there."""
    evidence: Evidence = Evidence()
    scheduler: str = field(default=PRE_RA.name, name="pass")

    @classmethod
    def of(cls, diagnosis: Diagnosis, path: str) -> "Reported":
        finding, case = diagnosis.hit.finding, diagnosis.hit.case
        needs_pipeline = case.config.in_pipeline and finding.pass_name != BACK_END.name
        return cls(
            finding.kind,
            finding.property,
            diagnosis.signature,
            f"{finding.message} (in a full compile)" if needs_pipeline else finding.message,
            path,
            case.function.name,
            str(finding.stage),
            str(case.config),
            bool(diagnosis.excuse),
            diagnosis.excuse,
            case.is_realistic,
            witness=str(finding.witness) if finding.witness else None,
            resembles=diagnosis.resembles,
            evidence=finding.evidence,
            scheduler=finding.pass_name,
        )

    def mark_known(self, entry: str) -> None:
        self.known, self.known_as = bool(entry), entry

    def fails(self) -> bool:
        return self.kind != "note" and not self.known


class Open(Struct):
    """A property that could not be decided for a function."""

    path: str
    function: str
    property: str
    reason: str
    line: int | None = None


class Sides(Struct, Generic[_Figure]):
    new: _Figure | None = None
    old: _Figure | None = None


class Checked(Struct):
    """A function under one configuration."""

    path: str
    function: str
    config: str
    caveat: str = ""
    """Why the lack of a finding is no pass."""
    standing: str = ""
    """Beside an older build."""
    passes: list[str] = []
    resources: Sides[Resources] = field(default_factory=Sides[Resources])
    costs: Sides[Costs] = field(default_factory=Sides[Costs])
    """What the standing goes by."""
    seconds: Sides[float] = field(default_factory=Sides[float])
    """Of the compile to assembly, with the verifier. The largest function has the file's."""


class Results(Struct):
    cases: int = 0
    findings: list[Reported] = []
    undecided: list[Open] = []
    errors: list[InputError] = []
    notices: list[str] = []
    left_out: Counter[str] = field(default_factory=Counter)
    """What was not checked, and for how many functions."""
    checked: list[Checked] = []

    @classmethod
    def of(cls, parts: Iterable["Results"]) -> "Results":
        """It shares its findings with the parts."""
        whole = cls()
        for part in parts:
            for name in cls.__struct_fields__:
                setattr(whole, name, iadd(getattr(whole, name), getattr(part, name)))
        return whole

    def add(
        self, path: str, function: Function, verdicts: Sequence[Verdict], config: Config
    ) -> None:
        """With the findings as they are, where no LLVM is there to confirm them."""
        self.add_open(path, function, verdicts)
        for finding in (verdict for verdict in verdicts if isinstance(verdict, Finding)):
            hit = Hit(finding, Case(Module(None, [function]), config))
            self.findings.append(Reported.of(Diagnosis.of(hit, EmbeddedLlvm.release), path))

    def add_open(self, path: str, function: Function, verdicts: Sequence[Verdict]) -> None:
        """What is undecided or left out."""
        for verdict in verdicts:
            if isinstance(verdict, Undecided):
                self.undecided.append(Open(path, function.name, verdict.property, verdict.reason))
            elif isinstance(verdict, LeftOut):
                self.left_out[f"{verdict.property}: {verdict.reason}"] += 1

    @property
    def status(self) -> Exit:
        if any(finding.fails() for finding in self.findings):
            return Exit.FINDING
        if self.errors:
            return Exit.BAD_INPUT
        return Exit.UNDECIDED if self.undecided else Exit.OK

    def as_json(self) -> dict[str, Any]:
        return to_builtins(self, enc_hook=str)
