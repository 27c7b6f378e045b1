"""The text that `check` and `verify` print."""

from collections import Counter

from ....model import POST_RA, PRE_RA, plural
from ....properties.comparing import Standing
from ...printable import printable
from ...store.results import Reported, Results
from ..figures import ESTIMATES, affected, aligned, totals
from ..remarks import context_of, label_of

_MOST_ROWS = 30


def _finding_lines(finding: Reported) -> list[str]:
    head = f"{finding.path}: {finding.function}: {label_of(finding)}: {finding.message}"
    return [head, *(f"    {line}" for line in context_of(finding))]


def describe(results: Results, notices: list[str] | None = None) -> str:
    lines = list(results.notices if notices is None else notices)
    lines += [line for finding in results.findings for line in _finding_lines(finding)]
    for item in results.undecided:
        lines.append(f"{item.path}: {item.function}: undecided: {item.property}: {item.reason}")
    for what, count in results.left_out.items():
        lines.append(f"left out for {plural(count, 'function')}: {what}")
    if rows := affected(results.checked):
        lines += ["", *aligned(totals(results.checked)), "", *aligned(rows[: _MOST_ROWS + 1])]
        if (more := len(rows) - 1 - _MOST_ROWS) > 0:
            lines.append(f"--markdown and --json have {plural(more, 'more function')}.")
        lines += [ESTIMATES, ""]
    lines += closing_lines(results)
    # A name or a message must not pass for a line of ours.
    return "\n".join(printable(line, keeps="") for line in lines).lstrip("\n")


def closing_lines(results: Results) -> list[str]:
    lines = []
    counts = Counter(checked.standing for checked in results.checked)
    if parts := [f"{counts[standing]:,} {standing}" for standing in Standing if counts[standing]]:
        lines.append(f"Beside the other build: {', '.join(parts)}.")
    if results.checked:
        passes = Counter(name for checked in results.checked for name in checked.passes)
        lines.append(passes_line(passes[PRE_RA.name], passes[POST_RA.name], "function"))
    if results.cases:
        lines.append(f"{plural(results.cases, 'function')} checked: {_tally(results)}.")
    return lines


def passes_line(pre_ra: int, post_ra: int, noun: str) -> str:
    return (
        f"The pre-RA scheduler was checked on {plural(pre_ra, noun)}, "
        f"and the post-RA scheduler on {post_ra:,}."
    )


def _tally(results: Results) -> str:
    notes = sum(finding.kind == "note" for finding in results.findings)
    new = sum(finding.fails() for finding in results.findings)
    known = len(results.findings) - notes - new
    parts = [
        new and plural(new, "finding"),
        known and plural(known, "known finding"),
        notes and plural(notes, "note"),
        results.undecided and f"{len(results.undecided)} undecided",
        results.errors and plural(len(results.errors), "input error"),
    ]
    return ", ".join(part for part in parts if isinstance(part, str)) or "no findings"
