"""A function before and after scheduling, side by side."""

from .dumps import read_dump
from .layout import Comparison, compare
from .matching import lines_of

__all__ = ["Comparison", "compare", "lines_of", "read_dump"]
