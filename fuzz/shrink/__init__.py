"""Reduces failing MIR to a lit test."""

from .lit import lit_test
from .session import Shrinker, shrink_file, shrink_file_by_script

__all__ = ["Shrinker", "lit_test", "shrink_file", "shrink_file_by_script"]
