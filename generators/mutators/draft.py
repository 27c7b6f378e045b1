"""The edits of one mutant. All refer to the original, so that one survey serves every mutation."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import TypeVar

from ...model import Block, Function, Instruction
from ...model.mir import fresh_registers, parse_instruction, renumber
from ...model.target import Cpu
from ..building.forms import nop
from ..choices import Choices
from .survey import Gap, survey_of

T = TypeVar("T")

_OUTDATED_CLAIM = re.compile(r"^(?:isSSA|noVRegs):\s*true\b.*\n", re.MULTILINE)


class Draft:
    def __init__(
        self, choices: Choices, function: Function, cpu: Cpu, donors: Sequence[Function]
    ) -> None:
        self.choices = choices
        self.function = function
        self.cpu = cpu
        self.donors = donors
        self.survey = survey_of(function)
        self.new_edges: list[Gap] = []
        """Where mutations have ended a region."""
        self._fresh = fresh_registers(function)
        self._added: dict[tuple[int, int], list[Instruction | None]] = defaultdict(list)
        """By block and position. None starts a new block."""
        self._replaced: dict[tuple[int, int], Instruction] = {}

    @property
    def is_empty(self) -> bool:
        return not self._added and not self._replaced

    def early(self, options: Sequence[T]) -> T:
        """One of the options, most often one of the first."""
        return self.choices.pick(options[: self.choices.pick((2, 8, len(options)))])

    def new_register(self) -> str:
        return next(self._fresh)

    def add(self, gap: Gap, *lines: str, on_top: bool = False) -> None:
        """Below what the gap has been given so far, or above it."""
        added = self._added[gap.block, gap.position]
        at = 0 if on_top else len(added)
        added[at:at] = map(parse_instruction, lines)

    def read(self, gap: Gap, registers: Sequence[str]) -> None:
        """Keeps the registers alive up to the gap."""
        while registers:
            size = self.choices.between(1, 8)
            self.add(gap, nop("implicit", registers[:size]))
            registers = registers[size:]

    def start_block(self, gap: Gap) -> None:
        self._added[gap.block, gap.position].append(None)

    def is_edited(self, block: int, position: int) -> bool:
        return (block, position) in self._added or (block, position) in self._replaced

    def replace(self, block: int, position: int, instruction: Instruction) -> None:
        self._replaced[block, position] = instruction

    def finish(self) -> Function:
        numbers = count(1 + max(block.number for block in self.survey.blocks))
        blocks: list[Block] = []
        for index, block in enumerate(self.survey.blocks):
            blocks.append(replace(block, instructions=[]))
            for position in range(len(block.instructions) + 1):
                for added in self._added.get((index, position), ()):
                    if added:
                        blocks[-1].instructions.append(added)
                    else:
                        rest = Block(next(numbers), successors=block.successors)
                        blocks[-1].successors = f"%bb.{rest.number}"
                        blocks.append(rest)
                for old in block.instructions[position : position + 1]:
                    blocks[-1].instructions.append(self._replaced.get((index, position), old))
        header = _OUTDATED_CLAIM.sub("", self.function.header)
        return renumber(Function(self.function.name, header, blocks)).map_instructions(_as_new)


def _as_new(instruction: Instruction) -> Instruction:
    """Messages must quote the mutant, and not the text from before it was renumbered."""
    is_renamed = instruction.source != instruction.text
    return instruction.bundled_with(instruction.members) if is_renamed else instruction
