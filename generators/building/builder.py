"""Collects the text of one function, and knows which values exist and which are still unread."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import accumulate

from ...model.target import Cpu
from ..choices import Choices
from ..options import Feature, Options
from .forms import nop
from .frames import SCRATCH_RESOURCE, has_flat_scratch
from .registers import class_name, subregister
from .vocabulary import vocabulary

Lines = list["str | Lines"]
"""A nested list is a gap, to be filled once later code is known."""

_REGISTER = re.compile(r"(%\d+)")
_ARGUMENTS = {
    "workitem_id": ("vgpr", 1, "$vgpr0"),
    "offset": ("vgpr", 1, "$vgpr1"),
    "pointer": ("vgpr", 2, "$vgpr2_vgpr3"),
    "count": ("sgpr", 1, "$sgpr6"),
    "base": ("sgpr", 2, "$sgpr4_sgpr5"),
    "buffer": ("sgpr", 4, "$sgpr8_sgpr9_sgpr10_sgpr11"),
    "image": ("sgpr", 8, "$sgpr12_sgpr13_sgpr14_sgpr15_sgpr16_sgpr17_sgpr18_sgpr19"),
    "a": ("vgpr", 2, "$vgpr12_vgpr13"),
    "b": ("vgpr", 2, "$vgpr14_vgpr15"),
}


@dataclass(slots=True, eq=False)
class Value:
    """A virtual register whose words are all defined."""

    name: str
    bank: str
    words: int
    register_class: str
    first: int
    last: int
    unread: int
    """The words that were written and not read since, as bits."""
    is_accumulator: bool = False
    has_one_def: bool = True
    is_ballast: bool = False
    """Only there for its pressure, so two halves would do as well."""
    must_be_read: bool = False
    """Its defs are joined only by a later read; without one LLVM calls the input invalid."""

    @property
    def was_read(self) -> bool:
        return self.unread != (1 << self.words) - 1

    def part(self, first: int, words: int) -> str:
        return self.name if words == self.words else self.name + subregister(first, words)


@dataclass(slots=True)
class BlockText:
    number: int
    successors: str = ""
    lines: Lines = field(default_factory=list)


class Role(Enum):
    USE = auto()
    DEF = auto()
    UNDEFINED = auto()

    def code(self, values: Iterable[Value]) -> "str | Lines":
        if self is Role.USE:
            return nop("implicit", [value.name for value in values])
        defs = [f"{value.name}:{value.register_class}" for value in values]
        if self is Role.DEF:
            return nop("implicit-def", defs)
        return [f"{register} = IMPLICIT_DEF" for register in defs]


@dataclass(slots=True)
class Crowd:
    """An `S_NOP` that only reads or only writes, and so can be divided."""

    lines: Lines
    index: int
    values: list[Value]
    role: Role
    is_alone: bool
    """In its region."""


class Builder:
    def __init__(self, choices: Choices, cpu: Cpu, options: Options) -> None:
        self.choices = choices
        self.cpu = cpu
        self.options = options
        self.features = options.features
        self.vocabulary = vocabulary(cpu, options.refused)
        self.position = 0
        """How many instructions there are so far."""
        self.visible: list[Value] = []
        """Values that are defined on every path to here."""
        self.values: list[Value] = []
        self.crowds: list[Crowd] = []
        self.has_calls = False
        self.blocks = [BlockText(0)]
        self.lines = self.blocks[0].lines
        self._arguments: dict[str, Value] = {}
        self._prologue = self.gap()
        self._is_aligned = cpu.aligns_vgprs

    def sometimes(self, feature: Feature, percent: int) -> bool:
        return feature in self.features and self.choices.percent(percent)

    def sometimes_unrealistically(self, feature: Feature, percent: int) -> bool:
        return self.options.wild and self.sometimes(feature, percent)

    def emit(self, line: str) -> None:
        self.lines.append(line)
        self.position += 1

    def crowd(
        self, values: list[Value], role: Role, is_alone: bool = False, gap: Lines | None = None
    ) -> None:
        """Writes or reads whole registers in one `S_NOP`, here or in a gap."""
        lines = self.lines if gap is None else gap
        if len(values) > 1 or values[0].is_ballast:
            self.crowds.append(Crowd(lines, len(lines), values, role, is_alone))
        lines.append(role.code(values))
        self.position += gap is None

    @property
    def last_line(self) -> str:
        return self.lines[-1] if self.lines and isinstance(self.lines[-1], str) else ""

    def gap(self) -> Lines:
        gap: Lines = []
        self.lines.append(gap)
        return gap

    def start_block(self) -> BlockText:
        block = BlockText(len(self.blocks))
        self.blocks.append(block)
        self.lines = block.lines
        return block

    def new(self, bank: str, words: int = 1) -> Value:
        """A register that the caller is about to define."""
        register_class = class_name(bank, words, self._is_aligned)
        at = self.position
        value = Value(f"%{len(self.values)}", bank, words, register_class, at, at, (1 << words) - 1)
        self.values.append(value)
        return value

    def ballast(self, bank: str, words: int) -> Value:
        value = self.new(bank, words)
        value.is_ballast = True
        return value

    def define(self, bank: str, words: int, code: str, is_private: bool = False) -> Value:
        """Nothing reads a private value but the code that made it."""
        value = self.new(bank, words)
        self.emit(f"{value.name}:{value.register_class} = {code}")
        if not is_private:
            self.visible.append(value)
        return value

    def write(self, value: Value, first: int, words: int, code: str, flag: str = "") -> None:
        value.unread |= (1 << words) - 1 << first
        value.last, value.has_one_def = self.position, False
        self.emit(f"{flag}{value.part(first, words)}:{value.register_class} = {code}")

    def read(self, value: Value, first: int = 0, words: int = 0) -> str:
        """The operand for some words of the value, or by default for all."""
        words = words or value.words
        value.unread &= ~((1 << words) - 1 << first)
        value.last = self.position
        return value.part(first, words)

    def argument(self, role: str) -> Value:
        if role not in self._arguments:
            bank, words, _ = _ARGUMENTS[role]
            value = self._arguments[role] = self.new(bank, words)
            value.first = 0
        return self._arguments[role]

    def keep_alive_around(self, loop_start: int) -> None:
        for value in self.values:
            if value.first < loop_start <= value.last:
                value.last = self.position

    def peak_pressure(self, is_scalar: bool, start: int, end: int) -> int:
        """An estimate, which counts a register whole from its first def to its last use."""
        changes = [0] * (self.position + 2)
        for value in self.values:
            if (value.bank == "sgpr") == is_scalar and (value.was_read or value.first):
                changes[value.first] += value.words
                changes[value.last + 1] -= value.words
        return max([*accumulate(changes)][start : end + 1])

    def body(self) -> str:
        """With registers numbered as LLVM will print them, so that unchanged lines stay equal."""
        used = {_ARGUMENTS[role][2]: v for role, v in self._arguments.items() if v.was_read}
        has_buffer_stack = Feature.STACK in self.features and not has_flat_scratch(self.cpu)
        everywhere = [SCRATCH_RESOURCE] if has_buffer_stack else []
        self._prologue[:] = [f"{v.name}:{v.register_class} = COPY {r}" for r, v in used.items()]
        lines = []
        for block in self.blocks:
            lines.append(f"bb.{block.number}:")
            if block.successors:
                lines.append(f"successors: {block.successors}")
            if liveins := [*used, *everywhere] if block.number == 0 else everywhere:
                lines.append(f"liveins: {', '.join(liveins)}")
            lines += _flattened(block.lines)
        pieces = _REGISTER.split("\n  ".join(lines))
        numbers = {name: f"%{number}" for number, name in enumerate(dict.fromkeys(pieces[1::2]))}
        pieces[1::2] = [numbers[name] for name in pieces[1::2]]
        return "  " + "".join(pieces) + "\n"


def _flattened(lines: Lines) -> Iterator[str]:
    for line in lines:
        if isinstance(line, str):
            yield line
        else:
            yield from _flattened(line)
