"""What `run` shows while it works, and when it is done."""

from pathlib import Path
from typing import Any

from msgspec import structs, to_builtins

from ....model import plural
from ...store.results import Reported
from ...store.state import Category, State
from .check import passes_line
from .status_line import StatusLine

_INTERNAL = ("format", "next_case", "rows", "shrinking_work", "explored", "feedback")
_ODDITIES: dict[Category, str] = {
    "undecided": "undecided, which is not a pass",
    "rejected": "not checked, as this LLVM rejects the input",
    "error": "not checked, through a fault of gcnfuzz",
}


class Progress(StatusLine):
    def __init__(self, most_cases: int | None, folder: Path) -> None:
        super().__init__()
        self._most_cases = most_cases
        self._folder = folder
        self._announced: set[tuple[str, bool]] = set()

    def show(self, state: State) -> None:
        causes = state.causes
        for finding in causes:
            if (key := (finding.path, finding.fails())) not in self._announced:
                self._announced.add(key)
                if finding.fails():
                    self.announce(f"found {_title(finding)}: {self._folder / finding.path}", "bold")
                else:
                    self.announce(
                        f"found {'known ' if finding.known else ''}{_title(finding)}", "dim"
                    )
        total = self._most_cases if state.settings["shard"][1] == 1 else None
        cases = (
            f"{state.cases:,} of {plural(total, 'case')}" if total else plural(state.cases, "case")
        )
        rate, new = state.cases / max(state.seconds, 0.1), sum(f.fails() for f in causes)
        self.update(
            f"{state.seconds:.0f} s: {cases}, {rate:,.0f} a second, "
            f"{plural(len(causes), 'finding')} ({new} new)"
        )


def _title(finding: Reported) -> str:
    is_named = finding.signature == finding.resembles
    return f"{finding.kind}: {finding.signature}" if is_named else finding.signature


def _reach_table(state: State) -> list[str]:
    width = max(map(len, state.reach), default=0)
    rows = [
        f"  {row:<{width}}  {seen / possible:6.1%} of {possible:,}"
        for row, (seen, possible) in state.reach.items()
    ]
    return ["Traced cases in which a stage ran or an event occurred:", *rows] if rows else []


def _describe(state: State, finding: Reported, folder: Path) -> list[str]:
    row = state.row_of(finding)
    facts = [plural(finding.hits, "hit")]
    facts += [] if finding.realistic else ["only with dead code or undef reads"]
    facts += [finding.known_as] if finding.known_as not in ("", finding.signature) else []
    if finding.fails():
        is_like = finding.resembles not in ("", finding.signature)
        facts += [f"resembles {finding.resembles}"] if is_like else []
        facts += [] if row.is_reduced else ["not reduced"]
        if (tally := state.tallies.get(row.cause.name)) and tally.has_risen:
            new, old = tally.both + tally.new, tally.both + tally.old
            facts.append(f"in {new:,} cases, against {old:,} on the old build")
    command = state.check_command(finding, folder / finding.path)
    return [f"  {_title(finding)} ({', '.join(facts)})", f"    {command}"]


def summary(state: State, folder: Path) -> str:
    lines, causes = _reach_table(state), state.causes
    groups = {
        "Notes": [f for f in causes if f.kind == "note"],
        "Known findings": [f for f in causes if f.known and f.kind != "note"],
        "New findings": [f for f in causes if f.fails()],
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
    if changed := state.balance.changed:
        real, estimated = state.balance, state.estimated_balance
        verdict = "a regression" if state.is_worse else "no significant loss"
        lines.append(
            f"Of {changed:,} that changed, {real.worse:,} are worse and {real.better:,} better, "
            f"and by the estimate before allocation {estimated.worse:,} and {estimated.better:,}: "
            f"{verdict}."
        )
    lines.append(passes_line(state.cases, state.allocated_cases, "case"))
    if state.explored:
        lines.append(f"{plural(len(state.explored), 'case')} came from Atheris.")
    if state.unconfirmed:
        hits = plural(state.unconfirmed, "hit")
        lines.append(f"{hits} did not come back in a second run: see {folder / 'unconfirmed'}")
    lines += [f"Not a pass: {reason}." for reason in state.shortfalls]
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
    located = structs.replace(
        state,
        findings=[structs.replace(item, path=str(folder / item.path)) for item in state.causes],
        oddities=[structs.replace(item, path=str(folder / item.path)) for item in state.oddities],
    )
    return {
        name: value for name, value in to_builtins(located).items() if name not in _INTERNAL
    } | {
        "atheris_cases": len(state.explored),
        "undecided": state.count("undecided"),
        "shortfalls": state.shortfalls,
        "folder": str(folder),
    }
