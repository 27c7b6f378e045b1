"""What there is to say about a checked file, in the form that each report for CI starts from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from ...model import PRE_RA, plural
from ..store.results import Reported, Results

Ending = Literal["failed", "error", "undecided", "known", "skipped", "passed"]


@dataclass(frozen=True, slots=True)
class Remark:
    """One thing that there is to say about a file."""

    ending: Ending
    title: str
    message: str
    function: str = ""
    line: int | None = None
    context: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.title}: {self.message}"


def label_of(finding: Reported) -> str:
    return f"known {finding.kind}" if finding.known else finding.kind


def context_of(finding: Reported) -> list[str]:
    place = "" if finding.scheduler == PRE_RA.name else finding.scheduler
    lines = [", ".join(filter(None, [finding.property, place, finding.stage, finding.config]))]
    if finding.resembles and not finding.known:
        lines.append(f"resembles the known bug {finding.resembles}")
    lines += [f"reduced: {finding.reduced}"] if finding.reduced else []
    return [*lines, "--json gives the better schedule"] if finding.witness else lines


def folded_notices(files: Mapping[str, Results]) -> list[str]:
    """One line for what is said of several files."""
    paths = defaultdict[str, list[str]](list)
    for path, results in files.items():
        for notice in results.notices:
            text = notice.removeprefix(f"{path}: ")
            paths[text].append(path if text != notice else "")
    return [
        f"{first} and {plural(len(more), 'more file')}: {text}"
        if more
        else ": ".join(filter(None, (first, text)))
        for text, (first, *more) in paths.items()
    ]


def remarks_on(path: str, results: Results) -> Iterator[Remark]:
    """For the results of one file, the gravest first, as for the exit status."""
    yield from (_remark("failed", f) for f in results.findings if f.fails())
    for error in results.errors:
        yield Remark(
            "error", "bad input", str(error), line=error.line if error.path == path else None
        )
    for item in results.undecided:
        message = f"{item.property}: {item.reason}"
        yield Remark("undecided", "undecided", message, item.function, item.line)
    yield from (_remark("known", f) for f in results.findings if f.known and f.kind != "note")
    for checked in dict.fromkeys((c.function, c.caveat) for c in results.checked if c.caveat):
        yield Remark("skipped", "not checked", checked[1], checked[0])
    yield from (_remark("passed", f) for f in results.findings if f.kind == "note")


def _remark(ending: Ending, finding: Reported) -> Remark:
    context = tuple(context_of(finding))
    return Remark(
        ending, label_of(finding), finding.message, finding.function, finding.line, context
    )


def by_function(path: str, results: Results) -> dict[str, list[Remark]]:
    """Every function that was checked. Bad input comes under the empty name."""
    remarks = defaultdict[str, list[Remark]](list, {c.function: [] for c in results.checked})
    for remark in remarks_on(path, results):
        remarks[remark.function].append(remark)
    return remarks
