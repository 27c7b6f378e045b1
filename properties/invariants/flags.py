"""Liveness flags."""

from collections.abc import Iterator
from typing import NamedTuple

from ...model import POST_RA, Function, Instruction, Operand
from ..effects import STATUS_SOURCES
from ..liveness import LIVENESS_FLAGS, Liveness, Step
from ..schedule import Schedule
from ..verdicts import Evidence, Finding, Verdict

_UNDEF = frozenset({"undef"})
_RESERVED = ("$exec", "$mode", "$m0", "$flat_scr")
"""LLVM tracks no liveness of these, so their flags mean nothing."""
_FALSE_UNDEF = "undef flag on a def whose other lanes are read"
_WORDING = {_FALSE_UNDEF: "undef flag on a def whose other subregister lanes are read"}
"""For messages. Known findings store the rules as they are."""


class FalseFlag(NamedTuple):
    rule: str
    instruction: Instruction
    operand: Operand


def truthful_flags(schedule: Schedule) -> Iterator[Verdict]:
    """Nothing reads a def marked `dead`, a register after a use marked `killed`, or the subregister
    lanes that an `undef` def throws away. A flag that was already false in the input is not held
    against the scheduler."""
    suspects = _suspects(schedule).difference(_RESERVED)
    if suspects:
        # A flag can be false only where something reads the register.
        operands = schedule.after.operands
        suspects &= {o.unit for o in operands if not o.is_def}.union(STATUS_SOURCES.values())
    false_flags = list(_false_flags(schedule, schedule.after, suspects)) if suspects else []
    if false_flags:
        units = {operand.unit for _, _, operand in false_flags}
        inherited = {
            (flag.rule, flag.operand.unit)
            for flag in _false_flags(schedule, schedule.before, units)
        }
        for rule, instruction, operand in false_flags:
            if (rule, operand.unit) not in inherited:
                what = _WORDING.get(rule, rule)
                message = f"{what}: {operand.plain} in {instruction.quoted}"
                evidence = Evidence.of(instruction, registers=(operand.register,))
                yield Finding("wrong-code", rule, message, evidence=evidence)
                return


def _suspects(schedule: Schedule) -> set[str]:
    """Units with a flag that is new, or that a moved or new reader may have made false."""
    newly_read: set[str] = set()
    added: list[Instruction] = []
    undefining: list[Instruction] = []
    for change in schedule.changes:
        new = set(change.after).difference(change.before)
        if change.positions is None:
            newly_read.update([unit for effects in new for unit, _ in effects.reads])
        added += [effects.instruction for effects in new]
        block = schedule.after.blocks[change.index].instructions
        undefining += [i for i in block if "undef" in i.text or i.members]
    suspects = {operand.unit for operand in _flagged(added, LIVENESS_FLAGS)}
    suspects.update(operand.unit for operand in _flagged(undefining, _UNDEF) if operand.subregister)
    if newly_read:
        operands = (o for o in schedule.after.operands if o.flags and o.unit in newly_read)
        suspects.update(o.unit for o in operands if o.flags & LIVENESS_FLAGS)
    if schedule.changes:
        code = [i for i in schedule.after.instructions() if "killed" in i.text]
        suspects.update(o.unit for i in code for o in i.operands if o.unit and "killed" in o.flags)
    return suspects


def _flagged(code: list[Instruction], flags: frozenset[str]) -> list[Operand]:
    return [
        operand
        for instruction in code
        for part in instruction.parts
        for operand in part.operands
        if not flags.isdisjoint(operand.flags) and operand.unit
    ]


def _false_flags(schedule: Schedule, function: Function, units: set[str]) -> Iterator[FalseFlag]:
    is_allocated = schedule.config.scheduler == POST_RA
    liveness = Liveness(function, units, trusts_undef=False, trusts_live_ins=is_allocated)
    for block, code in enumerate(liveness.instructions):
        for instruction, steps in zip(code, liveness.steps(block), strict=True):
            for step in steps:
                for part in instruction.parts:
                    for operand in part.operands:
                        if operand.unit == step.touch.unit and (
                            rule := _broken_rule(operand, liveness.lane_mask_of(operand), step)
                        ):
                            yield FalseFlag(rule, part, operand)


def _broken_rule(operand: Operand, lane_mask: int, step: Step) -> str | None:
    kept = step.live_after & ~step.touch.written
    if "dead" in operand.flags and step.live_after & lane_mask:
        return "dead flag on a def that is read"
    if "killed" in operand.flags and kept & (
        step.defined_before if operand.is_virtual else lane_mask
    ):
        return "killed flag on a register that is read again"
    if operand.is_def and operand.subregister and "undef" in operand.flags:
        return _FALSE_UNDEF if kept & step.defined_before else None
    return None
