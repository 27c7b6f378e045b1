"""Reduces a failing case to a lit test."""

from .from_ir import as_text
from .lit import lit_test
from .oracles import Script
from .reducer import Budget
from .shrinking import reduce_hit, reduce_with_script

__all__ = ["Budget", "Script", "as_text", "lit_test", "reduce_hit", "reduce_with_script"]
