"""Reduces failing MIR to a lit test."""

from .files import shrink_file, shrink_file_by_script
from .lit import lit_test
from .shrinker import Shrinker

__all__ = ["Shrinker", "lit_test", "shrink_file", "shrink_file_by_script"]
