"""The dependences within a block, from our own analysis."""

from bisect import bisect
from collections.abc import Iterator, Sequence

from .effects import Effects, Role


def register_dependences(code: Sequence[Effects]) -> Iterator[tuple[int, int]]:
    """Pairs of positions whose order matters, lane by lane. Implied pairs may be missing."""
    writers: dict[str, list[tuple[int, int, bool]]] = {}
    readers: dict[str, list[tuple[int, int]]] = {
        unit: [] for effects in code for unit, _, _ in effects.writes
    }
    for index, effects in enumerate(code):
        for unit, lanes in effects.reads:
            if unit in readers:
                readers[unit].append((index, lanes))
                for writer, written, _ in writers.get(unit, ()):
                    if written & lanes:
                        yield writer, index
        for unit, lanes, is_dead in effects.writes:
            earlier, reading = writers.get(unit), readers[unit]
            if reading:
                yield from ((at, index) for at, read in reading if read & lanes and at != index)
                if not is_dead:
                    readers[unit] = [(at, read & ~lanes) for at, read in reading if read & ~lanes]
            if earlier is None:
                writers[unit] = [(index, lanes, is_dead)]
                continue
            for writer, written, was_dead in earlier:
                if written & lanes and writer != index and not (is_dead and was_dead):
                    yield writer, index
            if not is_dead:
                earlier[:] = [(at, w & ~lanes, dead) for at, w, dead in earlier if w & ~lanes]
            earlier.append((index, lanes, is_dead))


def swapped_accesses(
    code: Sequence[Effects], positions: Sequence[int]
) -> Iterator[tuple[int, int]]:
    """Pairs that touch memory or have side effects, not both plain loads, and changed order."""
    loads: list[tuple[int, int]] = []
    others: list[tuple[int, int]] = []
    for index, effects in enumerate(code):
        if effects.role is Role.PURE or effects.role is Role.EXEC:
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


def is_overwritten(code: Sequence[Effects], start: int, end: int, unit: str, lanes: int) -> bool:
    """Whether an instruction from `start` up to but not including `end` writes these lanes."""
    return any(
        written_unit == unit and written & lanes
        for effects in code[start:end]
        for written_unit, written, _ in effects.writes
    )
