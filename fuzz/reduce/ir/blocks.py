"""Passes that remove a function's branches and blocks."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ....model.mir import split_outside_brackets
from .search import Edits
from .syntax import NAME, Definition, is_phi, result, source
from .values import TYPE, substituted

_PHI = re.compile(rf"(%{NAME}\s*=\s*phi\s[a-z ]*?{TYPE})\s*(\[.*)", re.S)


def straighten(function: Definition, side: int) -> Edits[Definition]:
    """A branch or switch keeps only its target of this index, unless a loop would never end."""
    old = function.blocks
    forks = {
        label: target
        for label, lines in old.items()
        if re.match(r"(br|switch)\s", lines[-1]) and len(_targets(lines)) > 1
        for target in list(dict.fromkeys(_targets(lines)))[side : side + 1]
    }

    def edit(chosen: Sequence[str]) -> Definition | None:
        blocks = old | {k: [*old[k][:-1], f"br label {forks[k]}"] for k in chosen}
        live = _reached(list(blocks)[:1], {k: _targets(lines) for k, lines in blocks.items()})
        blocks = {label: lines for label, lines in blocks.items() if label in live}
        if _endless(blocks) - _endless(old):
            return None
        sources = _sources(blocks)
        blocks = {k: [_pruned(x, sources[k]) for x in lines] for k, lines in blocks.items()}
        return replace(function, blocks=blocks)

    return list(forks), edit


def merge_blocks(function: Definition) -> Edits[Definition]:
    """Into their only predecessor, if it goes nowhere else."""
    sources = _sources(function.blocks)
    followers = [
        label
        for label, found in sources.items()
        if len(found) == 1 and found != [label]
        if function.blocks[found[0]][-1].startswith("br label")
    ]

    def edit(chosen: Sequence[str]) -> Definition:
        blocks, values = dict(function.blocks), dict[str, str]()
        for label in chosen:
            into = sources[label][0]
            while into in values:
                into = values[into]
            if into == label:  # An unreachable loop.
                continue
            lines, values[label] = blocks.pop(label), into
            for phi in filter(None, map(_PHI.match, lines)):
                incoming = split_outside_brackets(phi[2], ",")[0]
                values[result(phi[0])] = incoming[1:].rpartition(",")[0].strip()
            blocks[into] = [*blocks[into][:-1], *(line for line in lines if not is_phi(line))]
        if "" in values.values():  # Phis may now have to name the entry.
            entry = next(label for label, into in values.items() if not into)
            values = {name: value or entry for name, value in values.items() if name != entry}
            blocks = {label or entry: lines for label, lines in blocks.items()}
        return substituted(replace(function, blocks=blocks), values)

    return followers, edit


def _targets(lines: Sequence[str]) -> list[str]:
    return re.findall(rf"\blabel\s+(%{NAME})", lines[-1])


def _sources(blocks: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """One for each edge, as a phi has."""
    sources = {label: list[str]() for label in blocks}
    for label, lines in blocks.items():
        for target in _targets(lines):
            sources.get(target, []).append(label)
    return sources


def _reached(starts: Iterable[str], edges: Mapping[str, list[str]]) -> set[str]:
    reached, waiting = set[str](), list(starts)
    while waiting:
        if (label := waiting.pop()) not in reached:
            reached.add(label)
            waiting += edges.get(label, [])
    return reached


def _endless(blocks: Mapping[str, list[str]]) -> set[str]:
    """Those from which no path returns."""
    exits = [k for k, lines in blocks.items() if lines[-1].startswith(("ret", "resume"))]
    return set(blocks) - _reached(exits, _sources(blocks))


def _pruned(line: str, sources: Sequence[str]) -> str:
    if not (phi := _PHI.match(line)):
        return line
    edges, kept = Counter(sources), []
    for part in split_outside_brackets(phi[2], ","):
        edges[source(part)] -= 1
        if not source(part) or edges[source(part)] >= 0:
            kept.append(part.strip())
    return f"{phi[1]} {', '.join(kept)}"
