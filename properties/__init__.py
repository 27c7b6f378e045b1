"""The judge: what must hold between a function and its schedule."""

from .checking import (
    DEEP,
    DETERMINISM,
    MEANING,
    METAMORPHIC,
    NO_CRASH,
    QUICK,
    SEARCHES,
    SLOW,
    Property,
    check_outcome,
    check_schedule,
)
from .costs import Costs, compared_costs
from .effects import Effects, Role, code_of, effects_of
from .invariants.metamorphic import run_difference, without_debug_instructions
from .liveness import LaneMasks, Liveness
from .pressure import Counts, RegionPressure, region_pressures
from .reading import as_read, printed_pair
from .realism import Definitions, Realism, is_removable, realism_of, undefined_reads
from .regions import is_boundary
from .schedule import Run, Schedule
from .verdicts import DEATHS, KINDS, Evidence, Finding, Kind, LeftOut, Undecided, Verdict

__all__ = [
    "DEATHS",
    "DEEP",
    "DETERMINISM",
    "KINDS",
    "MEANING",
    "METAMORPHIC",
    "NO_CRASH",
    "QUICK",
    "SEARCHES",
    "SLOW",
    "Costs",
    "Counts",
    "Definitions",
    "Effects",
    "Evidence",
    "Finding",
    "Kind",
    "LaneMasks",
    "LeftOut",
    "Liveness",
    "Property",
    "Realism",
    "RegionPressure",
    "Role",
    "Run",
    "Schedule",
    "Undecided",
    "Verdict",
    "as_read",
    "check_outcome",
    "check_schedule",
    "code_of",
    "compared_costs",
    "effects_of",
    "is_boundary",
    "is_removable",
    "printed_pair",
    "realism_of",
    "region_pressures",
    "run_difference",
    "undefined_reads",
    "without_debug_instructions",
]
