"""Passes that drop what surrounds the code: other functions, flags and debug info."""

from collections.abc import Sequence
from dataclasses import replace

from ....model import Function, Instruction
from ....model.mir import parse_instruction
from ....properties import without_debug_instructions
from ..draft import Draft, Edits, function_edits


def drop_functions(case: Draft) -> Edits:
    functions = case.module.functions

    def apply(chosen: Sequence[Function]) -> Draft | None:
        kept = [function for function in functions if function not in chosen]
        return replace(case, module=case.module.with_functions(kept), focus=-1) if kept else None

    return Edits(functions, apply)


def drop_flags(case: Draft) -> Edits:
    def apply(chosen: Sequence[str]) -> Draft:
        flags = tuple(flag for flag in case.config.flags if flag not in chosen)
        return replace(case, config=replace(case.config, flags=flags))

    return Edits(case.config.flags, apply)


def drop_debug_info(case: Draft) -> Edits:
    """The locations too; or where a debug value matters, only what ties it to the IR."""

    def plain(instruction: Instruction) -> Instruction | None:
        if not instruction.is_debug:
            return instruction.replace(attachments=()) if instruction.attachments else instruction
        registers = (o.replace(flags=frozenset()) for o in instruction.operands if o.is_virtual)
        register = next((operand.text for operand in registers), "$noreg")
        return parse_instruction(f"DBG_VALUE {register}, $noreg")

    def apply(chosen: Sequence[bool]) -> Function:
        function = case.function.map_instructions(plain)
        return without_debug_instructions(function) if chosen[-1] else function

    return function_edits(case, [False, True], apply)
