"""What `run` shows while it works, and when it is done."""

import itertools
import shlex
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..agreement import AGREEMENT
from ..campaign import Budget, State
from ..llvm import Limits
from .check_output import plural
from .status_line import StatusLine

_ODDITIES = {
    "undecided": "undecided, which is not a pass",
    "rejected": "not checked, as this LLVM rejects the input",
    "error": "not checked, through a fault of gcnfuzz",
}


def new_folder() -> Path:
    stem = f"gcnfuzz-out/{time.strftime('%Y%m%d-%H%M%S')}"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(folder for folder in map(Path, names) if not folder.exists())


class Progress(StatusLine):
    def __init__(self, budget: Budget) -> None:
        super().__init__()
        self._budget = budget
        self._announced = 0

    def show(self, state: State) -> None:
        for finding in state.findings[self._announced :]:
            line = f"found {'known ' * finding.known}{finding.signature}"
            self.announce(line, "bold" if finding.fails() else "dim")
        self._announced = len(state.findings)
        total = f" of {self._budget.cases:,}" if self._budget.cases else ""
        new = sum(finding.fails() for finding in state.findings)
        line = (
            f"{state.seconds:.0f} s: {state.cases:,}{total} cases, {_rate(state)} a second, "
            f"{plural(len(state.findings), 'finding')} ({new} new)"
        )
        self.update(line)


def _rate(state: State) -> str:
    return f"{state.cases / max(state.seconds, 0.1):,.0f}"


def _check_command(state: State, path: Path, property_name: str) -> str:
    settings, words = state.settings, ["gcnfuzz", "check"]
    limits, usual = Limits(**settings["limits"]), Limits()
    words += ["--llvm", settings["llvm"]] if settings["llvm"] != "embedded" else []
    words += ["--against", settings["against"] or "model"] if property_name == AGREEMENT else []
    words += ["--timeout", f"{limits.seconds:g}s"] if limits.seconds != usual.seconds else []
    words += ["--memory", str(limits.megabytes)] if limits.megabytes != usual.megabytes else []
    words += [word for name in settings["properties"] for word in ("--property", name)]
    return shlex.join([*words, f"./{path}" if str(path).startswith("-") else str(path)])


def summary(state: State, folder: Path) -> str:
    lines = []
    groups = {
        "Notes": [f for f in state.findings if f.kind == "note"],
        "Known findings": [f for f in state.findings if f.known and f.kind != "note"],
        "New findings": [f for f in state.findings if f.fails()],
    }
    for title, findings in groups.items():
        lines += ["", f"{title}:"] if findings else []
        for finding in sorted(findings, key=lambda finding: (finding.kind, -finding.hits)):
            lines.append(f"  {finding.signature} ({plural(finding.hits, 'hit')})")
            lines.append(f"    {_check_command(state, folder / finding.path, finding.property)}")
    lines.append("")
    for category, meaning in _ODDITIES.items():
        if count := state.count(category):
            lines.append(f"{plural(count, 'case')} {meaning}: see {folder / category}")
    for what, count in state.left_out.items():
        lines.append(f"Left out for {plural(count, 'case')}: {what}")
    if state.compared_cases:
        other = state.settings["against"] or "the model"
        share = f"{state.compared_cases / state.cases:.0%}"
        lines.append(f"{plural(state.compared_cases, 'case')} ({share}) compared with {other}.")
    if state.unconfirmed:
        hits = plural(state.unconfirmed, "hit")
        lines.append(f"{hits} did not come back in a second run: see {folder / 'unconfirmed'}")
    tally = ", ".join(
        f"{len(findings)} {title.lower()}" for title, findings in reversed(groups.items())
    )
    lines.append(
        f"{plural(state.cases, 'case')} ({state.deep_cases:,} with the costly checks) in "
        f"{state.seconds:.0f} s on {state.settings['llvm_version']}, seed {state.settings['seed']}."
    )
    lines.append(f"{tally}. The campaign is in {folder}.")
    return "\n".join(lines)


def campaign_json(state: State, folder: Path) -> dict[str, Any]:
    located = replace(
        state,
        findings=[replace(item, path=str(folder / item.path)) for item in state.findings],
        oddities=[replace(item, path=str(folder / item.path)) for item in state.oddities],
    )
    internal = ("hits", "signatures", "shrunk", "next_case", "format")
    fields = {name: value for name, value in asdict(located).items() if name not in internal}
    return {**fields, "undecided": state.count("undecided"), "folder": str(folder)}
