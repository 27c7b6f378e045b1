"""Machine functions and their blocks.

Follows `MachineFunction` and `MachineBasicBlock`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from typing import NoReturn

from ..errors import InputError
from ..target import RegisterClass, find_class, traits_of
from .instruction import Instruction
from .operand import Operand

BLOCK_REFERENCE = re.compile(r"%bb\.(\d+)")
_OCCUPANCY = re.compile(r"\boccupancy:\s*(\d{1,9})")
_LIST_ITEM = re.compile(r"\{[^{}]*+\}|\n[ \t]*+-\s++(?!\{).*(?:\n(?![ \t]*+-\s).*)*")
_ITEM_FIELD = re.compile(r"(?<![\w-])([\w-]++):\s*'?([^,'\s{}]*)")


@dataclass(slots=True)
class Block:
    number: int
    suffix: str = ""
    """The name and the attributes, as in `.entry (align 4)`."""
    successors: str | None = None
    """None leaves it to be inferred from the branches."""
    liveins: str = ""
    instructions: list[Instruction] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"  bb.{self.number}{self.suffix}:"]
        if self.successors is not None:
            lines.append(f"successors: {self.successors}".rstrip())
        if self.liveins:
            lines.append(f"liveins: {self.liveins}")
        lines += [
            str(i).replace("\n", "\n    ") if i.members else i.text for i in self.instructions
        ]
        return "\n    ".join(lines) + "\n"

    def with_instructions(self, instructions: Sequence[Instruction]) -> "Block":
        return Block(self.number, self.suffix, self.successors, self.liveins, list(instructions))

    @property
    def livein_registers(self) -> list[str]:
        return re.findall(r"\$\w+", self.liveins)


@dataclass(eq=False)
class Function:
    """Treated as immutable: what is derived from it is cached."""

    name: str
    header: str
    """Every YAML key but the body, as it was written."""
    blocks: list[Block]

    def __str__(self) -> str:
        body = "body: |\n" + "".join(map(str, self.blocks)) if self.blocks else ""
        return f"---\n{self.header}{body}...\n"

    @property
    def size(self) -> int:
        return sum(len(block.instructions) for block in self.blocks)

    def instructions(self) -> Iterator[Instruction]:
        """Every instruction in layout order, the members of bundles included."""
        return iter(self._instructions)

    @cached_property
    def _instructions(self) -> list[Instruction]:
        code = [*chain.from_iterable([block.instructions for block in self.blocks])]
        if any([instruction.members for instruction in code]):  # noqa: C419
            return [part for instruction in code for part in (instruction, *instruction.members)]
        return code

    @cached_property
    def operands(self) -> Iterable[Operand]:
        """Each spelling once, in the order of first mention."""
        return dict.fromkeys(chain.from_iterable([i.operands for i in self._instructions])).keys()

    def map_instructions(self, change: Callable[[Instruction], Instruction | None]) -> "Function":
        """A copy with each instruction or bundle replaced, or dropped for None."""
        blocks = [
            block.with_instructions([*filter(None, map(change, block.instructions))])
            for block in self.blocks
        ]
        return Function(self.name, self.header, blocks)

    def section(self, key: str) -> str:
        """The text under a top-level key of the header."""
        match = re.search(rf"\n{key}:(.*\n(?:[ \-#].*\n|\n)*+)", "\n" + self.header)
        return match[1] if match else ""

    def table(self, key: str) -> list[dict[str, str]]:
        """A list of flat records such as `registers` or `stack`.

        A YAML library would take as long for this as LLVM takes to schedule the function.
        """
        return [_record(item).copy() for item in _LIST_ITEM.findall(self.section(key))]

    @property
    def occupancy(self) -> int | None:
        match = _OCCUPANCY.search(self.header)
        return int(match[1]) if match else None

    @cached_property
    def classes(self) -> dict[str, RegisterClass]:
        """The class of each virtual register that an instruction names."""
        names: dict[str, str] = {}
        for operand in self.operands:
            if operand.is_virtual and not names.get(operand.register):
                names[operand.register] = operand.register_class
        if not all(names.values()):
            declared = {row.get("id"): row for row in self.table("registers")}
            for register in [register for register, name in names.items() if not name]:
                names[register] = declared.get(register[1:], {}).get("class", "")
        return {
            register: find_class(name) or self._refuse_class(register, name)
            for register, name in names.items()
        }

    def _refuse_class(self, register: str, name: str) -> NoReturn:
        problem = f"`{name}`, which is no AMDGPU register class" if name else "no register class"
        raise InputError(f"{register} in function {self.name} has {problem}")

    @cached_property
    def successors(self) -> list[list[int]]:
        """By position in `blocks`, which need not be a block's number."""
        position = {block.number: index for index, block in enumerate(self.blocks)}
        result: list[list[int]] = []
        for index, block in enumerate(self.blocks):
            text = block.successors
            if text is None:
                branches = [i for i in block.instructions if "%bb." in i.text]
                text = " ".join([i.text for i in branches if i.opcode != "PHI"]) if branches else ""
            try:
                targets = [*map(position.__getitem__, _block_numbers(text))]
            except KeyError as missing:
                raise InputError(f"function {self.name} has no block bb.{missing}") from None
            if block.successors is None and index + 1 < len(self.blocks) and _falls_through(block):
                targets.append(index + 1)
            result.append(list(dict.fromkeys(targets)))
        return result

    @cached_property
    def predecessors(self) -> list[list[int]]:
        result: list[list[int]] = [[] for _ in self.blocks]
        for index, successors in enumerate(self.successors):
            for successor in successors:
                result[successor].append(index)
        return result


@lru_cache(maxsize=1 << 14)
def _record(item: str) -> dict[str, str]:
    return dict(_ITEM_FIELD.findall(item))


@lru_cache(maxsize=1 << 10)
def _block_numbers(text: str) -> list[int]:
    """Cut short where too long to be a label's, as Python refuses to convert very long ones."""
    return [int(number[:20]) for number in BLOCK_REFERENCE.findall(text)]


def _falls_through(block: Block) -> bool:
    for last in reversed(block.instructions):
        if not last.is_debug:
            return not any("barrier" in traits_of(part.opcode) for part in last.parts)
    return True
