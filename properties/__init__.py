"""The judge: what must hold between a function and its schedule."""

from .checking import DEEP, MEANING, METAMORPHIC, QUICK, SEARCHES, Property, check_schedule
from .invariants.metamorphic import without_debug_instructions
from .pressure import Counts, RegionPressure, region_pressures
from .schedule import Schedule
from .stages import failing_stage
from .verdicts import Finding, Kind, LeftOut, Undecided, Verdict

__all__ = [
    "DEEP",
    "MEANING",
    "METAMORPHIC",
    "QUICK",
    "SEARCHES",
    "Counts",
    "Finding",
    "Kind",
    "LeftOut",
    "Property",
    "RegionPressure",
    "Schedule",
    "Undecided",
    "Verdict",
    "check_schedule",
    "failing_stage",
    "region_pressures",
    "without_debug_instructions",
]
