"""Which bug a hit is, and whether a list of known findings excuses it."""

from .cause import Cause, Failure
from .corpus import identify, is_in_corpus
from .entries import BUILT_IN, Entry, Known, read_known, with_record
from .file import accept
from .format1 import claim_of_name
from .triage import Diagnosis, Triage

__all__ = [
    "BUILT_IN",
    "Cause",
    "Diagnosis",
    "Entry",
    "Failure",
    "Known",
    "Triage",
    "accept",
    "claim_of_name",
    "identify",
    "is_in_corpus",
    "read_known",
    "with_record",
]
