"""Reduces a failing case to a lit test."""

from .lit import lit_test
from .oracles import Script
from .reducer import Budget
from .shrinking import reduce_hit, reduce_with_script

__all__ = ["Budget", "Script", "lit_test", "reduce_hit", "reduce_with_script"]
