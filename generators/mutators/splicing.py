"""Copies a stretch of code from a donor, or from the function itself, onto fresh registers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ...model import Instruction, Operand
from ...model.mir import parse_operand
from ...model.target import RegisterClass, traits_of
from ..building.forms import nop
from ..building.registers import subregister
from .draft import Draft
from .portable import portable_code
from .survey import Gap

_LENGTHS = (6, 20, 20, 60)


@dataclass(slots=True)
class _Value:
    """What stands for one of the donor's registers."""

    name: str
    register_class: RegisterClass
    defined: int = 0
    unread: int = 0
    is_borrowed: bool = False
    """It belongs to the function, so the copy must not write it."""


def splice(draft: Draft) -> None:
    choices = draft.choices
    donor = choices.pick([draft.function, *draft.donors])
    if not donor.size:
        return
    start = choices.below(donor.size)
    for block in donor.blocks:
        if start < len(block.instructions):
            length = choices.between(2, choices.pick(_LENGTHS))
            _place(draft, portable_code(block.instructions[start:], length), donor.classes)
            return
        start -= len(block.instructions)


def _place(draft: Draft, code: list[Instruction], classes: Mapping[str, RegisterClass]) -> None:
    choices = draft.choices
    clobbered = {o.unit for i in code for o in i.operands if o.is_def and not o.is_virtual}
    gaps = [gap for gap in draft.survey.gaps if gap.held.isdisjoint(clobbered)]
    if not code or not gaps:
        return
    index = choices.below(len(gaps))
    stores = any("store" in traits_of(instruction.opcode) for instruction in code)
    copier = _Copier(draft, gaps[index], classes, stores)
    for instruction in code:
        copier.copy(instruction)
    below = [gap for gap in gaps[index:] if gap.block == gaps[index].block]
    draft.read(draft.early(below), [*copier.results()])


class _Copier:
    def __init__(
        self, draft: Draft, gap: Gap, classes: Mapping[str, RegisterClass], stores: bool
    ) -> None:
        self._draft = draft
        self._gap = gap
        self._classes = classes
        forbidden = draft.survey.constant_addresses if stores else ()
        self._available = [r for r in draft.survey.values_at(gap) if r not in forbidden]
        self._current: dict[str, _Value] = {}
        self._made: list[_Value] = []

    def copy(self, instruction: Instruction) -> None:
        virtual = [operand for operand in instruction.operands if operand.is_virtual]
        written = {operand.register for operand in virtual if operand.is_def}
        read = {operand.register for operand in virtual if not operand.is_def}
        for operand in virtual:
            if not operand.is_def:
                self._prepare_read(operand, operand.register in written)
        operands = []
        for operand in instruction.operands:
            if operand.is_virtual and operand.is_def:
                operand = self._write(operand, operand.register in read)
            elif operand.is_virtual:
                operand = _renamed(operand, self._current[operand.register], operand.flags)
            operands.append(operand)
        self._emit(instruction.replace(operands=operands).text)

    def results(self) -> Iterator[str]:
        """Each is read whole, or LLVM would have split it into independent registers."""
        for value in self._made:
            if value.unread:
                self._complete(value)
                yield value.name

    def _emit(self, line: str) -> None:
        self._draft.add(self._gap, line)

    def _fresh(self, register: str) -> _Value:
        value = _Value(self._draft.new_register(), self._classes[register])
        self._made.append(value)
        self._current[register] = value
        return value

    def _prepare_read(self, operand: Operand, is_written_too: bool) -> None:
        register = operand.register
        value = self._current.get(register) or self._bind(register)
        if value.is_borrowed and is_written_too:
            value = self._initialize(register, value.name)
        if operand.lanes & value.register_class.lane_mask & ~value.defined:
            self._complete(value)
        value.unread &= ~operand.lanes

    def _bind(self, register: str) -> _Value:
        """To a value of its class, or else to a copy of one that is wide enough."""
        wanted, classes = self._classes[register], self._draft.survey.classes
        if same := [r for r in self._available if classes[r] == wanted]:
            value = _Value(self._draft.early(same), wanted, wanted.lane_mask, is_borrowed=True)
            self._current[register] = value
            return value
        sources = [
            name + ("" if found.bits == wanted.bits else subregister(0, 1))
            for name, found in zip(
                self._available, map(classes.__getitem__, self._available), strict=True
            )
            if found.bits == wanted.bits or found.bits > wanted.bits == 32
            if found.bank == "sgpr" or wanted.bank != "sgpr"
        ]
        return self._initialize(register, self._draft.early(sources or [""]))

    def _initialize(self, register: str, source: str) -> _Value:
        value = self._fresh(register)
        value.defined = value.register_class.lane_mask
        target = f"{value.name}:{value.register_class.name}"
        self._emit(f"{target} = COPY {source}" if source else nop("implicit-def", [target]))
        return value

    def _complete(self, value: _Value) -> None:
        """Defines the words that the donor wrote outside the stretch."""
        for word in range(value.register_class.words):
            if not value.defined >> 2 * word & 1:
                self._emit(nop("implicit-def", [value.name + subregister(word, 1)]))
                value.unread |= 0b11 << 2 * word
        value.defined = value.register_class.lane_mask

    def _write(self, operand: Operand, is_read_too: bool) -> Operand:
        """A def with no flow from the old value needs a register of its own."""
        value = self._current.get(operand.register)
        is_update = is_read_too or (operand.subregister and "undef" not in operand.flags)
        flags = operand.flags - {"undef"}
        if not value or value.is_borrowed or not is_update:
            value = self._fresh(operand.register)
            flags |= {"undef"} if operand.subregister else set()
        lane_mask = operand.lanes & value.register_class.lane_mask
        if lane_mask & value.unread:
            self._complete(value)
            self._emit(nop("implicit", [value.name]))
            value.unread = 0
        value.defined |= lane_mask
        value.unread |= lane_mask
        return _renamed(operand, value, flags)


def _renamed(operand: Operand, value: _Value, flags: frozenset[str]) -> Operand:
    """Without its type, which the new register may lack."""
    register_class = value.register_class.name if operand.is_def else ""
    tie = operand.suffix if "tied-def" in operand.suffix else ""
    bare = parse_operand(value.name + tie, operand.on_left)
    return bare.replace(None, operand.subregister, register_class, flags - {"killed", "dead"})
