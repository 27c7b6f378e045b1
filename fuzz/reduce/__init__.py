"""Reduces failing MIR to a lit test."""

from .lit import lit_test
from .shrinker import Shrinker

__all__ = ["Shrinker", "lit_test"]
