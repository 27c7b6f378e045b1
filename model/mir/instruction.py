"""Machine instructions and bundles.

Follows `MachineInstr`, in the syntax of `MIParser.cpp`.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import takewhile
from sys import intern

from ..errors import InputError
from .lexing import split_outside_brackets
from .operand import Operand, parse_operand

# Flags are lower case and opcodes are not, so flags of newer LLVMs need no list.
_HEAD = re.compile(r"\s*+((?:[a-z][a-z0-9-]*+\s++)*+)([A-Z]\w*+)(?:\s++|$)(.*)", re.DOTALL)
_ATTACHMENT = re.compile(
    r"\s*(?:debug-location|debug-instr-number|pre-instr-symbol|post-instr-symbol|heap-alloc-marker"
    r"|pcsections|mmra|cfi-type|deactivation-symbol)\s"
)


class Instruction:
    """Immutable. Equal lines may share one object, so only a position identifies an instruction.

    A bundle is its first instruction, with the others as `members`.
    """

    __slots__ = (
        "attachments",
        "flags",
        "members",
        "memory",
        "opcode",
        "operands",
        "source",
        "text",
    )

    def __init__(
        self,
        text: str,
        opcode: str,
        flags: tuple[str, ...],
        operands: tuple[Operand, ...],
        attachments: tuple[str, ...],
        memory: tuple[str, ...],
        members: tuple["Instruction", ...] = (),
    ) -> None:
        self.text = text
        self.source = text
        """As the user wrote it, before any renumbering."""
        self.opcode = opcode
        self.flags = flags
        self.operands = operands
        """In LLVM's order: defs, explicit operands, implicit operands."""
        self.attachments = attachments
        self.memory = memory
        self.members = members

    def __repr__(self) -> str:
        return f"Instruction({self.text!r})"

    def __str__(self) -> str:
        if not self.members:
            return self.text
        return "\n".join([self.text + " {", *(f"  {member}" for member in self.members), "}"])

    @property
    def is_debug(self) -> bool:
        return self.opcode.startswith("DBG_")

    @property
    def parts(self) -> tuple["Instruction", ...]:
        """What executes: a BUNDLE header only sums up its members."""
        if not self.members:
            return (self,)
        return self.members if self.opcode == "BUNDLE" else (self.bundled_with(()), *self.members)

    def unbundled(self) -> list["Instruction"]:
        """The parts, as they must be written outside a bundle."""

        def plain(operand: Operand) -> Operand:
            is_internal = "internal" in operand.flags
            return operand.replace(flags=operand.flags - {"internal"}) if is_internal else operand

        return [part.map_operands(plain) for part in self.parts] if self.members else [self]

    def bundled_with(self, members: Sequence["Instruction"]) -> "Instruction":
        fields = self.text, self.opcode, self.flags, self.operands, self.attachments, self.memory
        return Instruction(*fields, tuple(members))

    def written_as(self, original: "Instruction") -> "Instruction":
        """A copy that messages quote in the original's words."""
        if self.text == original.source:
            return self
        copy = self.bundled_with(self.members)
        copy.source = original.source
        return copy

    @property
    def code(self) -> str:
        """As the user wrote it, without memory operands."""
        return self.source.partition(" :: ")[0]

    @property
    def quoted(self) -> str:
        return f"`{self.code}`"

    def replace(
        self,
        opcode: str | None = None,
        operands: Sequence[Operand] | None = None,
        attachments: Sequence[str] | None = None,
        memory: Sequence[str] | None = None,
    ) -> "Instruction":
        operands = self.operands if operands is None else operands
        memory = self.memory if memory is None else memory
        left = ", ".join(operand.text for operand in operands if operand.on_left)
        right = [operand.text for operand in operands if not operand.on_left]
        right += self.attachments if attachments is None else attachments
        words = [left and left + " =", *self.flags, opcode or self.opcode, ", ".join(right)]
        if memory:
            words.append(":: " + ", ".join(memory))
        replaced = parse_instruction(" ".join(filter(None, words)))
        return replaced.bundled_with(self.members) if self.members else replaced

    def map_operands(self, change: Callable[[Operand], Operand]) -> "Instruction":
        operands = tuple(map(change, self.operands))
        mapped = self if operands == self.operands else self.replace(operands=operands)
        if self.members:
            return mapped.bundled_with([member.map_operands(change) for member in self.members])
        return mapped


@lru_cache(maxsize=1 << 17)
def parse_instruction(text: str) -> Instruction:
    """Parse one line that has no comments and no surrounding space."""
    code, memory = text, ()
    if "::" in text:
        code, memory = _split_memory(text)
    operands: tuple[Operand, ...] = ()
    head = None if code.startswith("%") else _HEAD.match(code)
    if not head:
        left, _, code = code.partition("=")
        head = _HEAD.match(code)
        if not head:
            raise InputError(f"expected an instruction, not `{text}`")
        operands = _defs(left)
    flags, opcode, right = head.groups()
    attachments: tuple[str, ...] = ()
    if right := right.rstrip().removesuffix(","):
        parts = split_outside_brackets(right, ",")
        if _ATTACHMENT.match(parts[-1]):
            attachments = (*map(str.strip, takewhile(_ATTACHMENT.match, parts[::-1])),)[::-1]
            del parts[-len(attachments) :]
        operands = (*operands, *map(parse_operand, parts))
    return Instruction(text, intern(opcode), (*flags.split(),), operands, attachments, memory)


@lru_cache(maxsize=1 << 14)
def _defs(text: str) -> tuple[Operand, ...]:
    return tuple([parse_operand(part, True) for part in split_outside_brackets(text, ",")])


def _split_memory(text: str) -> tuple[str, tuple[str, ...]]:
    code, _, tail = text.partition("::")
    if '"' in code or "`" in code:
        code, *tails = split_outside_brackets(text, "::")
        tail = "::".join(tails)
    return code, _memory_operands(tail) if tail else ()


@lru_cache(maxsize=1 << 12)
def _memory_operands(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in split_outside_brackets(text, ","))
