"""What the page shows of one finding, from whichever of its files can be read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ....model import Config, Failed, Function, InputError, Module, read_module
from ....properties import DEATHS
from ...cases.files import read_run_lines
from ...llvm import logs
from ...store.merging import MergedFinding
from .comparison import Comparison, compare, read_dump
from .plots import Curve, Plot, pressure_plots

_TESTS_IN_ALL, _LEAST_TEST, _MOST_TEST, _MOST_LOG = 1_500_000, 6_000, 100_000, 4_000
"""Characters on the page."""
_SMALL_TEST, _LARGE_TESTS_IN_ALL = 50_000, 5_000_000
"""Characters that are analysed. It takes about two seconds a million."""
_WITNESS = "\nA better schedule:\n"


class Excerpt(NamedTuple):
    text: str
    omitted: int
    """Lines."""

    @classmethod
    def of(cls, text: str, most: int) -> "Excerpt":
        text = text.strip("\n")
        if len(text) <= most:
            return cls(text, 0)
        kept = text[:most].rpartition("\n")[0] or text[:most]
        return cls(kept, max(1, text.count("\n", len(kept))))


@dataclass(slots=True)
class Exhibit:
    finding: MergedFinding
    test: Excerpt | None = None
    size: int | None = None
    """Instructions."""
    log: Excerpt | None = None
    witness: Excerpt | None = None
    comparison: Comparison | None = None
    is_dump: bool = False
    plots: list[Plot] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def message(self) -> list[tuple[str, bool, int | None]]:
        """Its pieces, whether each is a quotation, and the mark that it quotes."""
        mentions = self.comparison.marking.mentions if self.comparison else {}
        pieces = re.split(r"(`[^`]+`)", self.finding.reported.message)
        return [
            (piece[1:-1], True, mentions.get(piece[1:-1])) if index % 2 else (piece, False, None)
            for index, piece in enumerate(pieces)
        ]


def gather_exhibits(findings: Sequence[MergedFinding]) -> list[Exhibit]:
    """Room and time are shared out, and the findings that come first are served first."""
    room = max(_LEAST_TEST, min(_MOST_TEST, _TESTS_IN_ALL // max(len(findings), 1)))
    allowance, gathered = _LARGE_TESTS_IN_ALL, []
    for finding in findings:
        gathered.append(exhibit := Exhibit(finding))
        test, log = _read(exhibit, ".mir"), _read(exhibit, ".log")
        output = _read(exhibit, ".out", is_needed=finding.reported.kind not in DEATHS)
        exhibit.test = Excerpt.of(test, room) if test else None
        exhibit.log = Excerpt.of(log, _MOST_LOG) if log and not output else None
        # Format 1 kept it at the end of the log.
        if witness := _read(exhibit, ".better", is_needed=False) or log.partition(_WITNESS)[2]:
            exhibit.witness = Excerpt.of(witness.rpartition("body: |\n")[2], _LEAST_TEST)
        size = max(len(test), len(output or log))
        if size > max(allowance, _SMALL_TEST):
            exhibit.problems.append("Too large to draw on this page.")
        elif test:
            allowance -= size if size > _SMALL_TEST else 0
            _analyse(exhibit, test, output, log)
    return gathered


def _read(exhibit: Exhibit, suffix: str, is_needed: bool = True) -> str:
    campaign, found = exhibit.finding.example
    relative = found.path if suffix == ".mir" else found.path.removesuffix(".mir") + suffix
    try:
        text = campaign.read(relative)
        # LLVM says nothing when it is stopped at a limit.
        if not text.strip() and suffix != ".log":
            raise InputError("empty", path=str(campaign.folder / relative))
    except InputError as error:
        exhibit.problems += [str(error)] if is_needed else []
        return ""
    return text


@contextmanager
def _attempt(exhibit: Exhibit, what: str) -> Iterator[None]:
    """The analyses presume valid MIR, and a damaged file must cost no more than its picture."""
    try:
        yield
    except Exception as error:
        reason = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        exhibit.problems.append(f"Cannot {what}: {reason}"[:_MOST_LOG])


def _last_function(module: Module) -> Function:
    if not module.functions or not module.functions[-1].blocks:
        raise InputError("it holds no machine code")
    return module.functions[-1]


def _analyse(exhibit: Exhibit, test: str, output: str, log: str) -> None:
    with _attempt(exhibit, "read the test"):
        module = read_module(test)
        before = _last_function(module)
        exhibit.size, curves = before.size, []
        with _attempt(exhibit, "show the output"):
            curves = _compare(exhibit, before, output, log)
        config = next(iter(read_run_lines(test).configs), Config())
        cpu = config.target(module.attributes(before))
        about_sgprs = exhibit.finding.reported.evidence.detail == "SGPRs"
        with _attempt(exhibit, "plot the output's pressure"):
            exhibit.plots = pressure_plots(curves, cpu, about_sgprs) if curves else []
        exhibit.plots = exhibit.plots or pressure_plots(
            [Curve("before", before, {})], cpu, about_sgprs
        )


def _compare(exhibit: Exhibit, before: Function, output: str, log: str) -> list[Curve]:
    blamed = exhibit.finding.reported.evidence
    if output:
        after = _last_function(read_module(output))
        view = compare(before, after, blamed)
    elif dump := read_dump(log):
        after, exhibit.log = dump.function, Excerpt.of(dump.reports, _MOST_LOG)
        registers = logs.invalid_output(Failed("invalid-mir", "", log)).registers
        view = compare(before, after, replace(blamed, registers=registers), dump.blamed)
        exhibit.is_dump = True
    else:
        return []
    exhibit.comparison = view
    return [Curve("before", before, view.before.steps), Curve("after", after, view.after.steps)]
