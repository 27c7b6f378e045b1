"""How far a function is from what the passes before the scheduler can leave."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..model import Function, Instruction, Operand
from ..model.mir import reverse_postorder
from ..model.target import RegisterClass, physical_lane_mask
from .effects import Effects, Role
from .liveness import LaneMasks, Liveness

_ALLOCATED_FILES = ("$vgpr", "$agpr", "$sgpr", "$vcc", "$scc")


class Realism(NamedTuple):
    undefined_reads: int
    dead_instructions: int


def is_removable(effects: Effects) -> bool:
    """Whether the instruction is there only for its results."""
    return effects.role <= Role.LOAD and bool(effects.writes) and not effects.is_inherent_boundary


def realism_of(function: Function) -> Realism:
    explicit = sum(
        instruction.opcode == "IMPLICIT_DEF"
        or any("undef" in o.flags and not o.is_def for o in instruction.operands)
        for instruction in function.instructions()
    )
    undefined = explicit + sum(1 for _ in undefined_reads(function))
    liveness = Liveness(function)
    dead = sum(
        is_removable(effects)
        and all(unit[0] == "%" or is_dead for unit, _, is_dead in effects.writes)
        and not any(step.touch.written & step.live_after for step in steps)
        for block, code in enumerate(liveness.code)
        for effects, steps in zip(code, liveness.steps(block), strict=True)
    )
    return Realism(undefined, dead)


def undefined_reads(function: Function) -> Iterator[tuple[str, int]]:
    """The register and subregister lanes of each read that some path reaches without a write."""
    definitions = Definitions(function, function.classes)
    for block in definitions.blocks():
        for bundle in function.blocks[block].instructions:
            for instruction in () if bundle.is_debug else bundle.parts:
                for operand in instruction.operands:
                    if missing := definitions.missing(operand):
                        yield operand.unit, missing
                definitions.run(instruction)


class Definitions:
    """Walks a function and knows which subregister lanes have a value on every path.

    One sweep is enough: a path around a loop can only add to what the way in has defined.
    """

    def __init__(self, function: Function, classes: Mapping[str, RegisterClass]) -> None:
        self._function = function
        self._classes = classes
        self.defined: LaneMasks = {}

    def blocks(self) -> Iterator[int]:
        function, at_end = self._function, dict[int, LaneMasks]()
        for block in reverse_postorder(function):
            first, *others = [at_end[p] for p in function.predecessors[block] if p in at_end] or [
                {}
            ]
            self.defined = {unit: lane_mask for unit, lane_mask in first.items() if unit[0] == "%"}
            for other in others:
                self.defined = {
                    u: lane_mask & other[u] for u, lane_mask in self.defined.items() if u in other
                }
            for unit, lane_mask in map(physical_lane_mask, function.blocks[block].livein_registers):
                self.defined[unit] = self.defined.get(unit, 0) | lane_mask
            yield block
            at_end[block] = self.defined

    def lane_mask_of(self, operand: Operand) -> int:
        return operand.lanes if operand.lanes > 0 else self._classes[operand.unit].lane_mask

    def missing(self, operand: Operand) -> int:
        if operand.is_def or not (operand.is_virtual or operand.unit in _ALLOCATED_FILES):
            return 0
        lane_mask = self.lane_mask_of(operand) & ~self.defined.get(operand.unit, 0)
        if operand.unit == "$vcc" and operand.is_implicit and not lane_mask & 0b11:
            return 0  # In wave32, only the low word exists.
        return 0 if "undef" in operand.flags else lane_mask

    def run(self, instruction: Instruction) -> None:
        for operand in (o for o in instruction.operands if o.is_def and o.unit):
            if not operand.is_virtual and "dead" in operand.flags:
                self.defined[operand.unit] = self.defined.get(operand.unit, 0) & ~operand.lanes
            else:
                kept = 0 if operand.is_virtual and "undef" in operand.flags else -1
                lane_mask = self.defined.get(operand.unit, 0) & kept
                self.defined[operand.unit] = lane_mask | self.lane_mask_of(operand)
