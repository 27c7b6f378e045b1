"""The dependences within a block, from our own analysis."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence

from .effects import Effects, Role

_Touches = list[tuple[int, int]]
"""Positions, and the subregister lanes that each reads or writes."""

_UNORDERED = frozenset({Role.PURE, Role.EXEC})


def register_dependences(code: Sequence[Effects]) -> Iterator[tuple[int, int]]:
    """Pairs of positions whose order matters, by subregister lane. Implied pairs may be missing."""
    readers: dict[str, _Touches] = {}
    writers: dict[str, _Touches] = {}
    # Apart from the others, as they need no order among themselves and can be thousands.
    dead_writers: dict[str, _Touches] = {}
    for index, effects in enumerate(code):
        for unit, lane_mask in effects.reads:
            readers.setdefault(unit, []).append((index, lane_mask))
            for writer, written in writers.get(unit, ()):
                if written & lane_mask:
                    yield writer, index
            if unit in dead_writers:
                yield from (
                    (at, index) for at, written in dead_writers[unit] if written & lane_mask
                )
        for unit, lane_mask, is_dead in effects.writes:
            for table in (readers, writers) if is_dead else (readers, writers, dead_writers):
                if unit in table:
                    earlier = table[unit]
                    yield from [
                        (at, index) for at, used in earlier if used & lane_mask and at != index
                    ]
                    if not is_dead:
                        table[unit] = [
                            (at, used & ~lane_mask) for at, used in earlier if used & ~lane_mask
                        ]
            (dead_writers if is_dead else writers).setdefault(unit, []).append((index, lane_mask))


def swapped_accesses(
    code: Sequence[Effects], positions: Sequence[int]
) -> Iterator[tuple[int, int]]:
    """Pairs that touch memory or have side effects, not both plain loads, and changed order."""
    loads: list[tuple[int, int]] = []
    others: list[tuple[int, int]] = []
    for index, effects in enumerate(code):
        if effects.role in _UNORDERED:
            continue
        entry = positions[index], index
        own = loads if effects.role is Role.LOAD else others
        for seen in (others,) if own is loads else (loads, others):
            if seen and seen[-1] > entry:
                yield from ((earlier, index) for _, earlier in seen[bisect(seen, entry) :])
        own.insert(bisect(own, entry), entry)


def find_positions(before: Sequence[Effects], after: Sequence[Effects]) -> list[int] | None:
    """Where each instruction went, or None unless `after` is `before` in another order."""
    if len(before) != len(after):
        return None
    places: dict[object, list[int]] = {}
    for position in range(len(after) - 1, -1, -1):
        places.setdefault(after[position].key, []).append(position)
    try:
        return [places[effects.key].pop() for effects in before]
    except LookupError:
        return None


def all_stay(indices: Iterable[int], positions: Sequence[int]) -> bool:
    """Whether these instructions, in ascending order, keep their places and nothing crosses one."""
    start = 0
    for index in indices:
        if positions[index] != index or (start < index and max(positions[start:index]) > index):
            return False
        start = index + 1
    return True


def is_overwritten(
    code: Sequence[Effects], start: int, end: int, unit: str, lane_mask: int
) -> bool:
    """Whether an instruction in `code[start:end]` writes these subregister lanes."""
    return any(
        written_unit == unit and written & lane_mask
        for effects in code[start:end]
        for written_unit, written, _ in effects.writes
    )
