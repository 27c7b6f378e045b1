"""The ways in which LLVM's scheduler leaves code that its own verifier rejects.

Follows the checks of operands and live intervals in `MachineVerifier.cpp`.
"""

from ...target import find_class
from .components import connected_components
from .control_flow import Values
from .liveness import Liveness
from .ops import Op
from .program import Program

WRONG_CLASS = "Illegal virtual register for instruction"
_UNIFIED_FILE_MODE = 1


def find_rewrite_fault(program: Program) -> str | None:
    """In the verifier's words. It must be asked before scheduling moves the `undef` flags."""
    old_classes = program.function.classes
    changed = {r for r, found in program.classes.items() if old_classes.get(r) != found}
    if any(_has_wrong_bank(program, op, changed) for op in program.ops()):
        return WRONG_CLASS
    values = Values(program)
    read = (register for op in program.ops() for register in op.named_reads)
    if any(register[0] == "%" and register not in values.defs for register in read):
        return "Reading virtual register without a def"
    redefined = (r for r, defs in values.defs.items() if r[0] == "%" and len(defs) > 1)
    if any(len(connected_components(program, values, register)) > 1 for register in redefined):
        return "Multiple connected components in live interval"
    return None


def find_flag_fault(program: Program, liveness: Liveness) -> str | None:
    for op, register, is_dead in liveness.dead_defs() if liveness.split else ():
        if is_dead and register in liveness.split and _lacks_dead_flag(program, op, register):
            return "Instruction ending live segment on dead slot has no dead flag"
    return None


def _has_wrong_bank(program: Program, op: Op, registers: set[str]) -> bool:
    """The MFMA rewrite changes the bank of a register without asking all its users."""
    for operand, slot in zip(op.operands, op.opcode.operands, strict=False):
        if operand.register in registers:
            name = slot.classes[_UNIFIED_FILE_MODE if len(slot.classes) > 1 else 0]
            wanted, bank = find_class(name), program.classes[operand.register].bank
            if wanted and wanted.bank in ("vgpr", "agpr") and wanted.bank != bank:
                return True
            if name.startswith("vs_") and bank == "agpr":
                return True
    return False


def _lacks_dead_flag(program: Program, op: Op, register: str) -> bool:
    """The def of an unread part has become the last mention of its register.

    A later def of a part still ends the interval, even if scheduling has made it `undef`.
    """
    ops = list(program.ops())
    later = (operand for other in ops[ops.index(op) + 1 :] for _, operand in other.virtual_defs())
    own = [index for index, operand in op.virtual_defs() if operand.register == register]
    return (
        bool(own)
        and op.dead.isdisjoint(own)
        and not any(operand.register == register and operand.subregister for operand in later)
    )
