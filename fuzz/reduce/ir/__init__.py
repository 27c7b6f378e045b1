"""Reduces LLVM IR: by passes of our own on the text, and then by llvm-reduce if there is one."""

from .reducing import reduce_ir
from .syntax import instruction_count

__all__ = ["instruction_count", "reduce_ir"]
