"""The conditions that LLVM's pull request 177206 sets on what may be rematerialized."""

from collections.abc import Iterator
from typing import NamedTuple

from ...model import Function, Instruction, Operand
from ...model.target import traits_of
from ...model.trace import Stage
from ..liveness import LaneMasks, Liveness
from ..regions import is_boundary
from ..schedule import Schedule
from ..verdicts import NEED_TRACE, Finding, LeftOut, Verdict


class _Place(NamedTuple):
    instruction: Instruction
    region: tuple[int, int]
    """Its block, and the position at which it starts. A boundary goes with the region above."""


def remat_conditions(schedule: Schedule) -> Iterator[Verdict]:
    """Each register that is rematerialized, even if it is rolled back, has one def and one user, in
    different regions. The def is of a repeatable kind, and reads no physical register that
    changes, no register that is dead on entry to the user's region, and no other such register."""
    trace = schedule.trace
    if trace is None:
        yield LeftOut(f"the conditions on rematerialization {NEED_TRACE}")
    elif trace.rematerialization and trace.has_rewritten:
        yield LeftOut("no dump shows the code between the rewrite and rematerialization")
    elif trace.rematerialization:
        code, moved = _Code(schedule.before), trace.rematerialization.registers
        for register in moved:
            if cause := code.broken_condition(register, moved):
                message = f"{register} is rematerialized, though it has {cause}"
                yield Finding(
                    "invariant", f"candidate with {cause}", message, stage=Stage.REMATERIALIZE
                )


class _Code:
    """No condition depends on the order within a region, so the input can stand for the code."""

    def __init__(self, function: Function) -> None:
        self._liveness = Liveness(function)
        self._defs: dict[str, list[tuple[Operand, _Place]]] = {}
        self._users: dict[str, list[_Place]] = {}
        for block, code in enumerate(self._liveness.code):
            start = 0
            for position, effects in enumerate(code):
                self._add(_Place(effects.instruction, (block, start)))
                if is_boundary(effects):
                    start = position + 1

    def _add(self, place: _Place) -> None:
        operands = [o for part in place.instruction.parts for o in part.operands if o.register]
        for operand in operands:
            if operand.is_def:
                self._defs.setdefault(operand.unit, []).append((operand, place))
        for unit in {operand.unit for operand in operands if not operand.is_def}:
            self._users.setdefault(unit, []).append(place)

    def broken_condition(self, register: str, moved: list[str]) -> str | None:
        defs, users = self._defs.get(register, []), self._users.get(register, [])
        if len(defs) != 1:
            return "no single def"
        if len(users) != 1:
            return "no single user"
        (_, (definition, def_region)), (_, use_region) = defs[0], users[0]
        if def_region == use_region:
            return "its user in its own region"
        if "rematerializable" not in traits_of(definition.opcode):
            return "a def that cannot be repeated"
        inputs = [o for o in definition.operands if o.register and not o.is_def]
        if any(self._changes(o, definition) for o in inputs if not o.is_virtual):
            return "a physical input that changes"
        if any(operand.register in moved for operand in inputs):
            return "an input that is rematerialized too"
        live = self._live_into(*use_region)
        read = (o for o in inputs if o.is_virtual and "undef" not in o.flags)
        if not all(operand.lanes & live.get(operand.unit, 0) for operand in read):
            return "an input whose live range grows"
        return None

    def _changes(self, operand: Operand, reader: Instruction) -> bool:
        """The patch lets a vector instruction's exec mask pass, rightly or not."""
        if operand.unit == "$exec" and operand.is_implicit and "valu" in traits_of(reader.opcode):
            return False
        return any(other.lanes & operand.lanes for other, _ in self._defs.get(operand.unit, ()))

    def _live_into(self, block: int, start: int) -> LaneMasks:
        live = dict(self._liveness.live_in[block])
        for steps in self._liveness.steps(block)[:start]:
            live.update((step.touch.unit, step.live_after) for step in steps)
        return live
