"""Reduces failing MIR to a lit test."""

from .lit import lit_test
from .realism import realism_of
from .session import Shrinker, shrink_file, shrink_file_by_script

__all__ = ["Shrinker", "lit_test", "realism_of", "shrink_file", "shrink_file_by_script"]
