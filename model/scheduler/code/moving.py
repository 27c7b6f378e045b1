"""Liveness within a region while its instructions are moved to the top and to the bottom.

Follows the queries of `LiveIntervals` in `RegisterPressure.cpp`, such as `getLiveLanesAt`.
"""

from typing import NamedTuple

from .ops import LaneMasks, Op


class Around(NamedTuple):
    """One register's subregister lanes at an instruction, where that instruction now stands."""

    before: int
    after: int
    passing: int
    """Live after it with the value that they had before it."""
    ending: int
    """Read for the last time. LLVM misses this where an early-clobber def overwrites them."""
    read_above: int
    """Read by instructions that are above it and not placed yet."""


class MovingLiveness:
    def __init__(self, ops: list[Op], boundary: Op | None, live_out: LaneMasks) -> None:
        """`live_out` holds after the boundary."""
        self._live_out = live_out
        self._size = len(ops)
        self._position = {op: index for index, op in enumerate(ops)}
        self._next_top, self._next_bottom = -len(ops), 2 * len(ops)
        if boundary:
            self._position[boundary] = self._next_bottom + 1
        self.users: dict[str, set[Op]] = {}
        for op in self._position:
            for register in op.writes.keys() | op.named_reads.keys():
                self.users.setdefault(register, set()).add(op)
        self._known: dict[str, dict[Op, Around]] = {}

    def place(self, op: Op, at_top: bool) -> None:
        if at_top:
            self._position[op], self._next_top = self._next_top, self._next_top + 1
        else:
            self._position[op], self._next_bottom = self._next_bottom, self._next_bottom - 1
        for register in (*op.writes, *op.named_reads):
            self._known.pop(register, None)

    def is_placed(self, op: Op) -> bool:
        return not 0 <= self._position[op] < self._size

    def around(self, op: Op, register: str) -> Around:
        known = self._known.get(register)
        if known is None:
            known = self._known[register] = self._follow(register)
        return known[op]

    def _follow(self, register: str) -> dict[Op, Around]:
        users = sorted(self.users[register], key=self._position.__getitem__)
        read_above, read = [], 0
        for op in users:
            read_above.append(read)
            if self._position[op] >= 0:
                read |= op.named_reads.get(register, 0)
        result: dict[Op, Around] = {}
        after = self._live_out.get(register, 0)
        for op in reversed(users):
            passing = after & ~op.writes.get(register, 0)
            before = passing | op.reads.get(register, 0)
            ending = before & ~passing
            if ending and register in op.writes and op.clobbers_early(register):
                ending &= ~op.writes[register]
            result[op] = Around(before, after, passing, ending, read_above.pop())
            after = before
        return result
