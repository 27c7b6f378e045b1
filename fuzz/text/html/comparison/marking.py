"""Finds the instructions that a finding is about, and the two ends of the broken dependence."""

from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

from .....properties import Evidence
from .matching import Line

_MOST_MARKS, _MOST_ALIKE = 6, 200


class Mark(NamedTuple):
    """An instruction's line in the input and in the output."""

    before: int | None
    after: int | None


@dataclass(frozen=True, slots=True)
class Marking:
    marks: list[Mark]
    mentions: dict[str, int]
    """For each instruction of the evidence, its mark."""
    ends: tuple[int, int] | None = None
    """Two marks that changed places, in the order of the input."""
    read: tuple[int, str] | None = None
    """Which of the two reads a register that the other writes, and that register."""
    sources: tuple[int | None, ...] = ()
    """Or else a reader, and what it gets its value from in the input and in the output."""

    def arc(self, side: int) -> tuple[int | None, int | None]:
        """The dependence, from the input's side (0) or the output's."""
        if self.sources:
            return self.sources[1 + side], self.sources[0]
        return self.ends or (None, None)


def mark_quoted(
    evidence: Evidence, old: list[Line], new: list[Line], partners: dict[int, int], moved: set[int]
) -> Marking:
    """Evidence is from the input or the output, and several lines may read the same."""
    origins = {place: at for at, place in partners.items()}
    alike: dict[str, dict[Mark, None]] = {}
    sides = [(line, Mark(at, partners.get(at))) for at, line in enumerate(old)]
    sides += [(line, Mark(origins.get(at), at)) for at, line in enumerate(new)]
    for line, mark in sides:
        if line.instruction and (code := line.instruction.code) in evidence.instructions:
            alike.setdefault(code, {})[mark] = None
    quotes = [code for code in evidence.instructions if code in alike][:_MOST_MARKS]
    choices = [sorted(alike[q], key=lambda m: m.before not in moved)[:_MOST_ALIKE] for q in quotes]
    chosen = [candidates[0] for candidates in choices]
    swapped: tuple[Mark, ...] = ()
    for first, second in combinations(range(len(quotes)), 2):
        pairs = product(choices[first], choices[second])
        if swapped := next((pair for pair in pairs if _changed_places(*pair)), ()):
            chosen[first], chosen[second] = swapped
            break
    marks = list(dict.fromkeys(chosen))
    mentions = {text: marks.index(mark) for text, mark in zip(quotes, chosen, strict=True)}
    if swapped:
        return Marking(marks, mentions, _in_order(marks, *swapped))
    for number, reader in enumerate(marks):
        if reader.before in moved and (crossed := _crossed_writer(reader, old, partners)):
            writer, register = crossed
            marks = [*marks, writer]
            return Marking(marks, mentions, _in_order(marks, reader, writer), (number, register))
    has_reader = evidence.flow and evidence.flow[0] in mentions
    sources = tuple(map(mentions.get, evidence.flow)) if has_reader else ()
    return Marking(marks, mentions, sources=sources)


def _in_order(marks: list[Mark], one: Mark, other: Mark) -> tuple[int, int]:
    return marks.index(min(one, other)), marks.index(max(one, other))


def _changed_places(one: Mark, other: Mark) -> bool:
    if one.before is None or one.after is None or other.before is None or other.after is None:
        return False
    return (one.before - other.before) * (one.after - other.after) < 0


def _crossed_writer(
    reader: Mark, old: list[Line], partners: dict[int, int]
) -> tuple[Mark, str] | None:
    """The first writer of one of its inputs, such as $exec, that the reader passed."""
    instruction = old[reader.before].instruction if reader.before is not None else None
    inputs = [o for o in instruction.operands if o.unit and not o.is_def] if instruction else []
    for mark in map(Mark._make, partners.items()):
        writer = old[mark.before or 0].instruction
        for written in writer.operands if writer and _changed_places(reader, mark) else ():
            if written.is_def and any(
                read.unit == written.unit and read.lanes & written.lanes for read in inputs
            ):
                return mark, written.plain
    return None
