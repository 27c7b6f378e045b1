"""The judge: what must hold between a function and its schedule."""

from .checking import DEEP, MEANING, METAMORPHIC, QUICK, SEARCHES, Property, check_schedule
from .costs import Costs, compared_costs
from .effects import Effects, Role, effects_of
from .invariants.metamorphic import without_debug_instructions
from .liveness import Lanes, Liveness
from .pressure import Counts, RegionPressure, region_pressures
from .realism import Definitions, Realism, is_removable, realism_of, undefined_reads
from .regions import is_boundary
from .schedule import Schedule
from .stages import failing_stage, faulty_registers
from .verdicts import KINDS, Finding, Kind, LeftOut, Undecided, Verdict

__all__ = [
    "DEEP",
    "KINDS",
    "MEANING",
    "METAMORPHIC",
    "QUICK",
    "SEARCHES",
    "Costs",
    "Counts",
    "Definitions",
    "Effects",
    "Finding",
    "Kind",
    "Lanes",
    "LeftOut",
    "Liveness",
    "Property",
    "Realism",
    "RegionPressure",
    "Role",
    "Schedule",
    "Undecided",
    "Verdict",
    "check_schedule",
    "compared_costs",
    "effects_of",
    "failing_stage",
    "faulty_registers",
    "is_boundary",
    "is_removable",
    "realism_of",
    "region_pressures",
    "undefined_reads",
    "without_debug_instructions",
]
