"""Spells a case so that its instructions can be edited one by one."""

from dataclasses import replace

from ...model import Function, Module, Operand
from ...model.mir import parse_operand
from .case import Case

_DERIVED_FLAGS = frozenset({"dead", "killed"})


def ready_for_edits(case: Case, keeps_flags: bool = False) -> Case:
    """With a class on each def, and without the flags that LLVM works out itself."""
    dropped = frozenset[str]() if keeps_flags else _DERIVED_FLAGS
    functions = [_annotated(function, dropped) for function in case.module.functions]
    return replace(case, module=Module(case.module.ir, functions))


def _annotated(function: Function, dropped: frozenset[str]) -> Function:
    defined = {operand.unit for operand in function.operands if operand.is_def}

    def annotate(operand: Operand) -> Operand:
        if not operand.is_virtual:
            return operand
        # A debug value may name a register that has no def.
        needs_class = operand.is_def or "undef" in operand.flags or operand.unit not in defined
        name = function.classes[operand.unit].name if needs_class else ""
        untyped = parse_operand(operand.text.removesuffix(operand.suffix), operand.on_left)
        operand = operand if "tied" in operand.suffix else untyped
        return operand.replace(register_class=name, flags=operand.flags - dropped)

    return function.map_instructions(lambda instruction: instruction.map_operands(annotate))
