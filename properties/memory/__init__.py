"""Which memory accesses may change places."""

from .addresses import Address
from .aliasing import Aliasing, CompareAddresses, compare_offsets
from .answers import Answer, Disjoint, Overlap, Unknown

__all__ = [
    "Address",
    "Aliasing",
    "Answer",
    "CompareAddresses",
    "Disjoint",
    "Overlap",
    "Unknown",
    "compare_offsets",
]
