"""The text that `check` and `verify` print."""

from ..results import Results


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe(results: Results) -> str:
    lines = list(results.notices)
    for finding in results.findings:
        label = f"known {finding.kind}" if finding.known else finding.kind
        lines.append(f"{finding.path}: {finding.function}: {label}: {finding.message}")
        context = [finding.property, finding.stage, finding.config]
        lines.append(f"    {', '.join(filter(None, context))}")
        if finding.reduced:
            lines.append(f"    reduced: {finding.reduced}")
        if finding.witness:
            lines.append("    --json gives the better schedule")
    for item in results.undecided:
        lines.append(f"{item.path}: {item.function}: undecided: {item.property}: {item.reason}")
    for what, count in results.left_out.items():
        lines.append(f"left out for {plural(count, 'function')}: {what}")
    if results.cases:
        lines.append(f"{plural(results.cases, 'function')} checked: {_tally(results)}.")
    return "\n".join(lines)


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
