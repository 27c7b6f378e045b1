"""Machine IR: reading, printing (`str`) and editing."""

from .faults import first_fault
from .function import Block, Function
from .instruction import Instruction, parse_instruction
from .ir import IrFunction, unescape, with_declaration, without_unneeded
from .lexing import split_outside_brackets, strip_comments
from .memory_operand import MemoryOperand, parse_memory_operand, sync_scopes
from .module import Module
from .operand import Operand, parse_operand
from .order import reverse_postorder
from .reader import read_function, read_module
from .renumber import fresh_registers, renumber
from .spelling import has_narrowed_vcc, narrow_vcc, widen_vcc

__all__ = [
    "Block",
    "Function",
    "Instruction",
    "IrFunction",
    "MemoryOperand",
    "Module",
    "Operand",
    "first_fault",
    "fresh_registers",
    "has_narrowed_vcc",
    "narrow_vcc",
    "parse_instruction",
    "parse_memory_operand",
    "parse_operand",
    "read_function",
    "read_module",
    "renumber",
    "reverse_postorder",
    "split_outside_brackets",
    "strip_comments",
    "sync_scopes",
    "unescape",
    "widen_vcc",
    "with_declaration",
    "without_unneeded",
]
