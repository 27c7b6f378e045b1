"""The blocks of a function as lists that stages edit, and the regions in them.

Follows `getSchedRegions` in `MachineScheduler.cpp`, and `SIInstrInfo::isSchedulingBoundary`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...mir import Function, Instruction
from ...target import RegisterClass
from ..errors import NotModelled
from ..registers.pressure import RegisterPressure
from .ops import LaneMasks, Op

_BOUNDARY_OPCODES = frozenset(
    {
        "ANNOTATION_LABEL", "CFI_INSTRUCTION", "EH_LABEL", "FAKE_USE", "GC_LABEL", "INLINEASM_BR",
        "S_SETPRIO", "S_SETPRIO_INC_WG", "S_SETREG_B32", "S_SETREG_IMM32_B32",
        "S_SET_GPR_IDX_MODE", "S_SET_GPR_IDX_OFF", "S_SET_GPR_IDX_ON",
    }
)  # fmt: skip
_UNSUPPORTED_OPCODES = ("PHI", "DBG_LABEL", "DBG_INSTR_REF", "PSEUDO_PROBE")
_HASH_FACTOR = 37


@dataclass(slots=True, eq=False)
class Region:
    """What LLVM remembers of a region. It does not keep all of this up to date."""

    index: int
    block: int
    first: Op | None
    end: Op | None
    """The boundary below it. None is the end of the block."""
    live_in: LaneMasks = field(default_factory=dict)
    live_out: LaneMasks = field(default_factory=dict)
    pressure: RegisterPressure = field(default_factory=RegisterPressure)
    is_high: bool = False
    """Its pressure came near a limit."""
    is_excess: bool = False
    """Its pressure passed the function's budget."""


class Program:
    def __init__(self, function: Function) -> None:
        """The function must be numbered as LLVM's parser numbers it."""
        if not function.blocks:
            raise NotModelled("a function without a body")
        self.function = function
        self.classes = dict(function.classes)
        self.blocks = [
            [Op(i, self.classes) for i in block.instructions] for block in function.blocks
        ]
        if unsupported := next((op for op in self.ops() if op.name in _UNSUPPORTED_OPCODES), None):
            raise NotModelled(f"the opcode {unsupported.name}")
        tables = function.section("registers") + function.section("liveins")
        declared = [f"%{number}" for number in re.findall(r"(?:\bid:\s*|%)(\d+)", tables)]
        self.numbers = {name: n for n, name in enumerate(dict.fromkeys([*declared, *self.classes]))}
        """LLVM's index of each virtual register, named ones included."""
        self.regions: list[Region] = []
        for block in range(len(self.blocks)):
            self._find_regions(block)

    def _find_regions(self, block: int) -> None:
        """Regions are numbered by block, and bottom-up within a block."""
        ops = self.blocks[block]
        stop = len(ops)
        for start in range(len(ops), -1, -1):
            if start == 0 or _is_boundary(ops[start - 1]):
                if any(not op.is_debug for op in ops[start:stop]):
                    end = ops[stop] if stop < len(ops) else None
                    self.regions.append(Region(len(self.regions), block, ops[start], end))
                stop = start - 1

    def ops(self) -> Iterator[Op]:
        return (op for block in self.blocks for op in block)

    def span(self, region: Region) -> slice:
        ops = self.blocks[region.block]
        start, stop = (ops.index(op) if op else len(ops) for op in (region.first, region.end))
        return slice(start, stop)

    def ops_of(self, region: Region) -> list[Op]:
        return self.blocks[region.block][self.span(region)]

    def reorder(self, region: Region, order: list[Op]) -> None:
        self.blocks[region.block][self.span(region)] = order
        region.first = order[0]

    def new_op(self, instruction: Instruction) -> Op:
        return Op(instruction, self.classes)

    def new_register(self, register_class: RegisterClass) -> str:
        register = f"%{len(self.numbers)}"
        self.numbers[register] = len(self.numbers)
        self.classes[register] = register_class
        return register

    def count_defs(self) -> Counter[str]:
        """Operands are counted, so a bundle's header and its member make two."""
        return Counter(o.unit for op in self.ops() for o in op.operands if o.is_def)


def hash_bucket(register_number: int, buckets: int) -> int:
    """Where LLVM's hash tables try a virtual register first."""
    return register_number * _HASH_FACTOR % buckets


def _is_boundary(op: Op) -> bool:
    return (
        "terminator" in op.traits
        or "call" in op.traits
        or op.name in _BOUNDARY_OPCODES
        or (op.name == "SCHED_BARRIER" and op.operands[0].immediate == 0)
        or any(operand.is_def and operand.unit == "$exec" for operand in op.instruction.operands)
    )
