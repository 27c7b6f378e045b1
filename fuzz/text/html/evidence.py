"""What the page shows of one finding, from whichever of its files can be read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ....model import Config, Function, InputError, Module, read_module
from ....properties import faulty_registers
from ...cases.files import read_run_lines
from ...findings import COMPARISONS, DEATHS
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
class Evidence:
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
            (piece[1:-1], True, mentions.get(piece)) if index % 2 else (piece, False, None)
            for index, piece in enumerate(pieces)
        ]


def gather_evidence(findings: Sequence[MergedFinding]) -> list[Evidence]:
    """Room and time are shared out, and the findings that come first are served first."""
    room = max(_LEAST_TEST, min(_MOST_TEST, _TESTS_IN_ALL // max(len(findings), 1)))
    allowance, gathered = _LARGE_TESTS_IN_ALL, []
    for finding in findings:
        gathered.append(evidence := Evidence(finding))
        test, log = _read(evidence, ".mir"), _read(evidence, ".log")
        output = _read(evidence, ".out", is_needed=finding.reported.kind not in DEATHS)
        evidence.test = Excerpt.of(test, room) if test else None
        evidence.log = Excerpt.of(log, _MOST_LOG) if log and not output else None
        if witness := log.partition(_WITNESS)[2]:
            evidence.witness = Excerpt.of(witness.rpartition("body: |\n")[2], _LEAST_TEST)
        size = max(len(test), len(output or log))
        if size > max(allowance, _SMALL_TEST):
            evidence.problems.append("Too large to draw on this page.")
        elif test:
            allowance -= size * (size > _SMALL_TEST)
            _analyse(evidence, test, output, log)
    return gathered


def _read(evidence: Evidence, suffix: str, is_needed: bool = True) -> str:
    campaign, found = evidence.finding.example
    relative = found.path if suffix == ".mir" else found.path.removesuffix(".mir") + suffix
    try:
        text = campaign.read(relative)
        # LLVM says nothing when it is stopped at a limit.
        if not text.strip() and suffix != ".log":
            raise InputError("empty", path=str(campaign.folder / relative))
    except InputError as error:
        evidence.problems += [str(error)] * is_needed
        return ""
    return text


@contextmanager
def _attempt(evidence: Evidence, what: str) -> Iterator[None]:
    """The analyses presume valid MIR, and a damaged file must cost no more than its picture."""
    try:
        yield
    except Exception as error:
        reason = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        evidence.problems.append(f"Cannot {what}: {reason}"[:_MOST_LOG])


def _last_function(module: Module) -> Function:
    if not module.functions or not module.functions[-1].blocks:
        raise InputError("it holds no machine code")
    return module.functions[-1]


def _analyse(evidence: Evidence, test: str, output: str, log: str) -> None:
    with _attempt(evidence, "read the test"):
        module = read_module(test)
        before = _last_function(module)
        evidence.size, curves = before.size, []
        with _attempt(evidence, "show the output"):
            curves = _compare(evidence, before, output, log)
        config = next(iter(read_run_lines(test).configs), Config())
        cpu, message = config.target(module.attributes(before)), evidence.finding.reported.message
        with _attempt(evidence, "plot the output's pressure"):
            evidence.plots = pressure_plots(curves, cpu, message) if curves else []
        evidence.plots = evidence.plots or pressure_plots(
            [Curve("before", before, {})], cpu, message
        )


def _compare(evidence: Evidence, before: Function, output: str, log: str) -> list[Curve]:
    message = evidence.finding.reported.message
    if output:
        after = _last_function(read_module(output))
        view = compare(before, after, message)
        if evidence.finding.reported.property in COMPARISONS:
            # It quotes two schedulers' picks, which no dependence ties.
            view = replace(view, marking=replace(view.marking, ends=None))
    elif dump := read_dump(log):
        after, evidence.log = dump.function, Excerpt.of(dump.reports, _MOST_LOG)
        view = compare(before, after, message, dump.blamed, faulty_registers(log))
        evidence.is_dump = True
    else:
        return []
    evidence.comparison = view
    return [Curve("before", before, view.before.steps), Curve("after", after, view.after.steps)]
