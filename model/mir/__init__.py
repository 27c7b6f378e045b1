"""Machine IR: reading, printing (`str`) and editing."""

from .function import Block, Function
from .instruction import Instruction, parse_instruction
from .ir import IrFunction, unescape
from .lexing import split_outside_brackets, strip_comments
from .memory_operand import MemoryOperand, parse_memory_operand
from .module import Module
from .operand import Operand, parse_operand
from .order import reverse_postorder
from .reader import read_function, read_module
from .renumber import number_in_order, renumber
from .spelling import has_narrowed_vcc, narrow_vcc

__all__ = [
    "Block",
    "Function",
    "Instruction",
    "IrFunction",
    "MemoryOperand",
    "Module",
    "Operand",
    "has_narrowed_vcc",
    "narrow_vcc",
    "number_in_order",
    "parse_instruction",
    "parse_memory_operand",
    "parse_operand",
    "read_function",
    "read_module",
    "renumber",
    "reverse_postorder",
    "split_outside_brackets",
    "strip_comments",
    "unescape",
]
