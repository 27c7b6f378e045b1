"""What `run` shows while it works, and when it is done."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ....model import plural
from ...campaign import Budget, State
from ...store.results import Reported
from .status_line import StatusLine

_INTERNAL = (
    "format", "next_case", "hits", "signatures", "shrunk", "shrunk_when_realistic", "explored",
    "feedback",
)  # fmt: skip
_ODDITIES = {
    "undecided": "undecided, which is not a pass",
    "rejected": "not checked, as this LLVM rejects the input",
    "error": "not checked, through a fault of gcnfuzz",
}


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
        total = self._budget.cases if state.settings["shard"][1] == 1 else None
        cases = (
            f"{state.cases:,} of {plural(total, 'case')}" if total else plural(state.cases, "case")
        )
        new = sum(finding.fails() for finding in state.findings)
        line = (
            f"{state.seconds:.0f} s: {cases}, {_rate(state)} a second, "
            f"{plural(len(state.findings), 'finding')} ({new} new)"
        )
        self.update(line)


def _rate(state: State) -> str:
    return f"{state.cases / max(state.seconds, 0.1):,.0f}"


def _reach_table(state: State) -> list[str]:
    width = max(map(len, state.reach), default=0)
    rows = [
        f"  {row:<{width}}  {seen / possible:6.1%} of {possible:,}"
        for row, (seen, possible) in state.reach.items()
    ]
    return ["Traced cases in which a stage ran or an event occurred:", *rows] if rows else []


def _describe(state: State, finding: Reported, folder: Path) -> list[str]:
    facts = [
        plural(finding.hits, "hit"),
        "realistic" if finding.realistic else "only on wild input",
    ]
    facts += [finding.known_as] if finding.known_as not in ("", finding.signature) else []
    command = state.check_command(finding, folder / finding.path)
    return [f"  {finding.signature} ({', '.join(facts)})", f"    {command}"]


def summary(state: State, folder: Path) -> str:
    lines = _reach_table(state)
    groups = {
        "Notes": [f for f in state.findings if f.kind == "note"],
        "Known findings": [f for f in state.findings if f.known and f.kind != "note"],
        "New findings": [f for f in state.findings if f.fails()],
    }
    for title, findings in groups.items():
        lines += ["", f"{title}:"] if findings else []
        for finding in sorted(findings, key=lambda finding: (finding.kind, -finding.hits)):
            lines += _describe(state, finding, folder)
    lines += ["", *state.notices]
    for category, meaning in _ODDITIES.items():
        if count := state.count(category):
            lines.append(f"{plural(count, 'case')} {meaning}: see {folder / category}")
    for what, count in state.left_out.items():
        lines.append(f"Left out for {plural(count, 'case')}: {what}")
    if state.compared_cases:
        other = state.settings["against"] or "the model"
        share = f"{state.compared_cases / state.cases:.0%}"
        lines.append(f"{plural(state.compared_cases, 'case')} ({share}) compared with {other}.")
    if state.explored:
        lines.append(f"{plural(len(state.explored), 'case')} came from Atheris.")
    if state.unconfirmed:
        hits = plural(state.unconfirmed, "hit")
        lines.append(f"{hits} did not come back in a second run: see {folder / 'unconfirmed'}")
    tally = ", ".join(
        plural(len(findings), title.lower().removesuffix("s"))
        for title, findings in reversed(groups.items())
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
    fields = {name: value for name, value in asdict(located).items() if name not in _INTERNAL}
    return {
        **fields,
        "atheris_cases": len(state.explored),
        "undecided": state.count("undecided"),
        "folder": str(folder),
    }
