"""True liveness of each subregister lane, computed without regard to `dead` and `killed` flags."""

import re
from collections.abc import Callable, Container, Iterator
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from ..model import Block, Function, Instruction, Operand
from ..model.target import physical_lane_mask, traits_of
from .effects import STATUS_SOURCES, Effects, code_of, operands_of

LaneMasks = dict[str, int]
"""For each virtual register or physical register file, some of its subregister lanes."""

LIVENESS_FLAGS = frozenset({"dead", "killed", "undef"})
_CLOBBERED = ("$sgpr", "$vgpr", "$agpr", "$vcc", "$scc")
_IS_DEF = attrgetter("is_def")


class Touch(NamedTuple):
    """What one instruction does to one register."""

    unit: str
    read: int
    written: int
    is_cleared: bool
    """An `undef` subregister def: the other subregister lanes lose their values."""


class Step(NamedTuple):
    touch: Touch
    defined_before: int
    """The subregister lanes that have a value on some path to the instruction."""
    live_after: int
    """The subregister lanes that some path reads before it writes them."""


def _listed_live_ins(block: Block) -> LaneMasks:
    listed: LaneMasks = {}
    for register, lanes in re.findall(r"(\$\w+)(?::\s*(0x[\dA-Fa-f]+))?", block.liveins):
        unit, whole = physical_lane_mask(register)
        part = int(lanes, 16) * (whole & -whole) & whole if lanes else whole
        listed[unit] = listed.get(unit, 0) | part
    return listed


class Liveness:
    def __init__(
        self, function: Function, units: Container[str] | None = None, trusts_undef: bool = True,
        trusts_live_ins: bool = False,
    ) -> None:  # fmt: skip
        """Follows all virtual registers, or else the given units and only the code naming one.

        After allocation, a register that a block does not list as live-in has no value there. Nor
        is one followed across a call, whose register mask we do not read.
        """
        self._listed = [*map(_listed_live_ins, function.blocks)] if trusts_live_ins else None
        self._function = function
        self._units = units
        self._trusts_undef = trusts_undef
        code = [block.instructions for block in function.blocks]
        if units is not None:
            named = {o for o in function.operands if o.unit in units or o.unit in STATUS_SOURCES}
            code = [
                [
                    i
                    for i in b
                    if i.members or "CALL" in i.opcode or not named.isdisjoint(i.operands)
                ]
                for b in code
            ]
        self.instructions = [[i for i in block if not i.is_debug] for block in code]
        self._touches = [[*map(self._touches_of, block)] for block in self.instructions]
        blocks = range(len(function.blocks))
        self.live_out = self._solve(reversed(blocks), function.predecessors, self._backwards)
        self.live_in = [self._backwards(block, self.live_out[block]) for block in blocks]
        self.defined_in = self._solve(iter(blocks), function.successors, self._forwards)

    @cached_property
    def code(self) -> list[list[Effects]]:
        return [*map(code_of, self.instructions)]

    def lane_mask_of(self, operand: Operand) -> int:
        return (
            operand.lanes if operand.lanes > 0 else self._function.classes[operand.unit].lane_mask
        )

    def steps(self, block: int) -> list[list[Step]]:
        """For each instruction of the block."""
        live = dict(self.live_out[block])
        live_after: list[list[int]] = []
        for touches in reversed(self._touches[block]):
            live_after.append([live.get(touch.unit, 0) for touch in touches])
            self._step_back(live, touches)
        defined = dict(self.defined_in[block])
        steps = []
        for touches in self._touches[block]:
            pairs = zip(touches, live_after.pop(), strict=True)
            steps.append([Step(touch, defined.get(touch.unit, 0), after) for touch, after in pairs])
            self._step_forward(defined, touches)
        return steps

    def _touches_of(self, instruction: Instruction) -> list[Touch]:
        touches: dict[str, Touch] = {}
        for part in instruction.parts:
            if self._units is None:
                followed = [operand for operand in part.operands if operand.is_virtual]
            else:
                followed = [operand for operand in operands_of(part) if operand.unit in self._units]
            for operand in sorted(followed, key=_IS_DEF) if followed else ():
                unit = operand.unit
                _, read, written, is_cleared = touches.get(unit) or (unit, 0, 0, False)
                if operand.is_def:
                    written |= self.lane_mask_of(operand)
                    is_cleared |= self._trusts_undef and "undef" in operand.flags
                elif "undef" not in operand.flags:
                    read |= self.lane_mask_of(operand) & ~written
                touches[unit] = Touch(unit, read, written, is_cleared and operand.is_virtual)
        if self._listed and any("call" in traits_of(part.opcode) for part in instruction.parts):
            return [touch._replace(written=-1) for touch in touches.values()] + [
                Touch(unit, 0, -1, False) for unit in _CLOBBERED if unit not in touches
            ]
        return list(touches.values())

    def _solve(
        self,
        order: Iterator[int],
        followers: list[list[int]],
        through: Callable[[int, LaneMasks], LaneMasks],
    ) -> list[LaneMasks]:
        """The least fixpoint of what flows into each block, in either direction."""
        incoming: list[LaneMasks] = [{} for _ in followers]
        blocks = list(order)
        pending = set(blocks)
        while pending:
            for block in blocks:
                if block not in pending:
                    continue
                pending.remove(block)
                for unit, lane_mask in through(block, incoming[block]).items():
                    for follower in followers[block]:
                        known = incoming[follower].get(unit, 0)
                        if lane_mask & ~known:
                            incoming[follower][unit] = known | lane_mask
                            pending.add(follower)
        return incoming

    def _backwards(self, block: int, live_out: LaneMasks) -> LaneMasks:
        live = dict(live_out)
        for touches in reversed(self._touches[block]):
            self._step_back(live, touches)
        if self._listed:
            live = {unit: mask & self._listed[block].get(unit, 0) for unit, mask in live.items()}
        return {unit: lane_mask for unit, lane_mask in live.items() if lane_mask}

    def _forwards(self, block: int, defined_in: LaneMasks) -> LaneMasks:
        """Keeps only registers that are live, or the sets would grow with the function."""
        defined = dict(defined_in)
        for touches in self._touches[block]:
            self._step_forward(defined, touches)
        return {unit: defined[unit] for unit in self.live_out[block] if unit in defined}

    @staticmethod
    def _step_back(live: LaneMasks, touches: list[Touch]) -> None:
        for unit, read, written, is_cleared in touches:
            live[unit] = read if is_cleared else live.get(unit, 0) & ~written | read

    @staticmethod
    def _step_forward(defined: LaneMasks, touches: list[Touch]) -> None:
        for unit, _, written, is_cleared in touches:
            defined[unit] = written if is_cleared else defined.get(unit, 0) | written
