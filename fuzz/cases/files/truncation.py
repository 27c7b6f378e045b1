"""Tells a MIR file that was cut short from a whole one.

What is left of a file is often valid MIR, on which a check would pass. People do leave out the
`...` that ends a document, so that alone proves nothing.
"""

import re

from ....model import Function, InputError, Instruction, Module, read_module
from ....model.target import find_opcode, traits_of
from .places import last_line

_END_MARKER = re.compile(r"\s*(?:\.\.\.|---)\s*(?:#.*)?")
_PRINTED_BY_LLVM = "; ModuleID = "


def read_whole_module(text: str, notices: list[str]) -> Module:
    ending, line = _last_code(text)
    is_closed = bool(_END_MARKER.fullmatch(ending))
    try:
        module = read_module(text)
    except InputError as error:
        if is_closed or (error.line or 0) < line:
            raise
        raise InputError(f"{error.message}: is the file cut short?", line) from None
    if not any(function.blocks for function in module.functions):
        message = "no machine function with a body: is the file empty or cut short?"
        raise InputError(message, last_line(text))
    is_printed = _PRINTED_BY_LLVM in (module.ir or "")
    is_line_whole = "\n" in text[text.rindex(ending) :]
    last = module.functions[-1]
    if not is_closed and ((is_printed and not is_line_whole) or not _ends(last, is_line_whole)):
        message = f"the file is cut short in function {last.name}; if it is whole, add a line `...`"
        raise InputError(message, line)
    if lost := _lost_function(module, is_printed):
        message = f"the IR defines {lost}, but no machine function follows for it"
        if is_printed or not ending.startswith("..."):
            raise InputError(f"{message}: is the file cut short? If not, only declare it", line)
        notices.append(f"{message}, so it is not checked")
    if empty := [function.name for function in module.functions if not function.blocks]:
        notices.append(f"not checked, for want of a body: {', '.join(empty)}")
    return module


def _last_code(text: str) -> tuple[str, int]:
    """The last line that is neither blank nor a comment, and its number."""
    end = len(text)
    while end > 0:
        start = text.rfind("\n", 0, end) + 1
        if text[start:end].strip()[:1] not in ("", "#", ";"):
            return text[start:end], text.count("\n", 0, start) + 1
        end = start - 1
    return "", 1


def _ends(function: Function, is_line_whole: bool) -> bool:
    """Whether control cannot run past the last instruction, or to a block that is not there."""
    try:
        _ = function.successors
    except InputError:
        return False
    code = [i for block in function.blocks[-1:] for i in block.instructions if not i.is_debug]
    if not code:
        return False
    traits = traits_of(code[-1].opcode)
    if is_line_whole:
        return "barrier" in traits or "unknown" in traits
    return "barrier" in traits and _has_whole_operands(code[-1])


def _has_whole_operands(instruction: Instruction) -> bool:
    opcode = find_opcode(instruction.opcode)
    explicit = [operand for operand in instruction.operands if not operand.is_implicit]
    slots = len(opcode.operands) if opcode else 0
    return (
        not instruction.text.endswith(",")
        and len(explicit) >= slots
        and all(operand.register for operand in explicit[slots:])
    )


def _lost_function(module: Module, is_printed: bool) -> str | None:
    """A definition without machine code, whose code would have come after all that is there.

    LLVM prints functions in the IR's order, except that a callee comes before its caller.
    """
    ir, present = module.ir or "", {function.name for function in module.functions}
    if module.ir_functions.keys() <= present:
        return None
    for name, definition in reversed(module.ir_functions.items()):
        head = ir[definition.start : ir.index("@", definition.start)]
        call = f"@{definition.spelling}("
        if name in present:
            if call not in ir[: definition.start]:
                break
        # People define a callee only so that it exists.
        elif "available_externally" not in head and (is_printed or ir.count(call) == 1):
            return name
    return None
