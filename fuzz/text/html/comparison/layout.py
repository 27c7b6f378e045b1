"""Lays out a function before and after scheduling, side by side, cut down to what matters."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain, groupby
from typing import NamedTuple

from .....model import Function
from .....properties import Evidence
from .marking import Mark, Marking, mark_quoted
from .matching import Line, lines_of, match_lines, moved_lines

_MOST_ROWS = 44
_CONTEXT = 3
_LONGEST_LINE = 240


class Row(NamedTuple):
    style: str
    pieces: list[tuple[str, str]]
    """Each is a role (opcode, faulty or none) and text."""


@dataclass(frozen=True, slots=True)
class Pane:
    rows: list[Row]
    badges: dict[int, int]
    """The row of each mark that this side has."""
    steps: dict[int, int]
    """Where each mark is along the schedule."""


class Link(NamedTuple):
    before: int
    after: int
    style: str


@dataclass(frozen=True, slots=True)
class Comparison:
    before: Pane
    after: Pane
    links: list[Link]
    """Between the two rows of each instruction that moved or is marked."""
    marking: Marking
    moved: int
    is_cut: bool
    registers: list[str]
    """Those that the verifier objects to."""


def compare(
    before: Function, after: Function, evidence: Evidence, blamed: int | None = None,
) -> Comparison:  # fmt: skip
    """`blamed` is the instruction that the verifier objects to."""
    registers = evidence.registers if blamed is not None or not evidence.instructions else ()
    old, new, partners = lines_of(before), lines_of(after), match_lines(before, after)
    origins = {place: at for at, place in partners.items()}
    moved = moved_lines(old, new, partners)
    if blamed is None:
        marking = mark_quoted(evidence, old, new, partners, moved)
    else:
        place = [at for at, line in enumerate(new) if line.instruction][blamed]
        marking = Marking([Mark(origins.get(place), place)], {})

    pairs = [Mark(at, partners.get(at)) for at in range(len(old))]
    pairs += [Mark(None, at) for at in range(len(new)) if at not in origins]
    styles = {pair: _style(pair, old, new, moved) for pair in pairs}
    styles |= {mark: f"mark{min(index, 2)}" for index, mark in enumerate(marking.marks)}
    faulty = [pair for pair in pairs if registers and _names(_line(pair, old, new), registers)]
    changed = [pair for pair in pairs if styles[pair] not in ("", "label")]
    foci = [*marking.marks, *faulty][:_MOST_ROWS] or changed[:_MOST_ROWS] or pairs[:_MOST_ROWS]

    def pane(lines: list[Line], side: int) -> tuple[Pane, dict[int, int]]:
        style_at = {at: style for pair, style in styles.items() if (at := pair[side]) is not None}
        shown = _shown(lines, [at for pair in foci if (at := pair[side]) is not None])
        rows, row_of = _rows(lines, shown, style_at, registers)
        marked = {n: at for n, mark in enumerate(marking.marks) if (at := mark[side]) is not None}
        badges = {number: row_of[at] for number, at in marked.items()}
        return Pane(rows, badges, {n: lines[at].step for n, at in marked.items()}), row_of

    (left, old_rows), (right, new_rows) = pane(old, 0), pane(new, 1)
    links = [
        Link(old_rows[at], new_rows[place], style)
        for at, place in partners.items()
        if (style := styles[Mark(at, place)]).startswith(("moved", "mark"))
        if at in old_rows and place in new_rows
    ]
    links.sort(key=lambda link: link.style != "moved")
    is_cut = len(old_rows) < len(old) or len(new_rows) < len(new)
    return Comparison(left, right, links, marking, len(moved), is_cut, sorted(registers))


def _line(pair: Mark, old: list[Line], new: list[Line]) -> Line:
    return new[pair.after] if pair.after is not None else old[pair.before or 0]


def _names(line: Line, registers: Collection[str]) -> bool:
    return (
        any(o.register in registers for o in line.instruction.operands)
        if line.instruction
        else False
    )


def _style(pair: Mark, old: list[Line], new: list[Line], moved: set[int]) -> str:
    if not _line(pair, old, new).instruction:
        return "label"
    if pair.before is None or pair.after is None:
        return "added" if pair.before is None else "removed"
    return "moved" if pair.before in moved else ""


def _shown(lines: list[Line], foci: list[int]) -> set[int]:
    """All of a short function. Else the foci, then labels and neighbours while there is room."""
    if len(lines) <= _MOST_ROWS:
        return set(range(len(lines)))
    labels = {line.block: at for at, line in enumerate(lines) if not line.instruction}
    near = (at + side * far for far in range(1, _CONTEXT + 1) for at in foci for side in (-1, 1))
    wanted: Iterable[int] = chain(foci, (labels[lines[at].block] for at in foci), near)
    return set([at for at in dict.fromkeys(wanted) if 0 <= at < len(lines)][:_MOST_ROWS])


def _rows(
    lines: list[Line], shown: set[int], styles: dict[int, str], registers: Collection[str]
) -> tuple[list[Row], dict[int, int]]:
    """With the row of each line that is shown."""
    rows, row_of = list[Row](), dict[int, int]()
    for is_shown, group in groupby(range(len(lines)), shown.__contains__):
        run = list(group)
        if not is_shown and len(run) > 1:
            rows.append(Row("gap", [("", f"  ⋯ {len(run):,} lines")]))
            continue
        for at in run:
            row_of[at] = len(rows)
            rows.append(Row(styles[at], _pieces(lines[at], registers)))
    return rows, row_of


def _pieces(line: Line, registers: Collection[str]) -> list[tuple[str, str]]:
    text = f"{line.text[:_LONGEST_LINE]} ⋯" if len(line.text) > _LONGEST_LINE else line.text
    roles = dict.fromkeys(registers, "faulty")
    roles |= {line.instruction.opcode: "opcode"} if line.instruction else {}
    words = re.split(r"(%?\w+)", text)
    return [(role, "".join(run)) for role, run in groupby(words, lambda w: roles.get(w, ""))]
