"""What a scheduler reports about its own decisions."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple


class Stage(StrEnum):
    """LLVM's names."""

    INITIAL = "OccInitialSchedule"
    REWRITE = "RewriteMFMAForm"
    UNCLUSTERED = "UnclusteredHighRPReschedule"
    CLUSTERED = "ClusteredLowOccupancyReschedule"
    REMATERIALIZE = "PreRARematerialize"
    ILP = "ILPInitialSchedule"
    MEMORY_CLAUSE = "MemoryClauseInitialSchedule"


class Pressure(NamedTuple):
    sgprs: int
    vgprs: int
    agprs: int


Lines = list[str]
"""Instructions in the trace's own spelling, without liveness flags. A bundle is its first line."""

_NOISE = re.compile(
    r"\b(?:dead|killed|undef|renamable) |\(tied-def \d+\)|(?<=\w):\w+(?:\([^()]*\))?"
    r"|(?: ::|,? (?:debug-location|mmra|pcsections) |; | \{$).*|<0x[0-9a-f]+>"
)


@lru_cache(maxsize=1 << 12)
def plain_line(line: str) -> str:
    """Without what differs between the ways in which the trace prints one instruction."""
    return _NOISE.sub("", line)


class Pick(NamedTuple):
    node: int
    """The instruction's position in the region before the attempt, without debug instructions."""
    at_top: bool
    reason: str = ""
    """The last heuristic that it won by, in the scheduler's own words."""


class Decision(NamedTuple):
    """What a stage decides for the whole function, such as not to run."""

    stage: str
    reason: str
    attempts_before: int


@dataclass(slots=True)
class Attempt:
    """One stage schedules one region. The orders leave out debug instructions."""

    stage: str
    block: int
    region: int = -1
    before: Lines = field(default_factory=list)
    after: Lines = field(default_factory=list)
    pressure_after: Pressure | None = None
    is_reverted: bool = False
    picks: list[Pick] = field(default_factory=list)
    lowers_occupancy: bool = False
    pressure_before: Pressure | None = None
    occupancy: int | None = None
    """The function's, after the attempt."""
    reason: str = ""
    """Why the order is kept or reverted. Only the model gives this and the two above."""

    @property
    def result(self) -> Lines:
        return self.before if self.is_reverted else self.after


class Goal(NamedTuple):
    """An occupancy, and the most registers that the scheduler believes to allow it."""

    waves: int
    sgprs: int
    vgprs: int
    """With the AGPRs, where they share a file."""


@dataclass(slots=True)
class Rematerialization:
    registers: list[str] = field(default_factory=list)
    original_occupancy: int | None = None
    target_occupancy: int | None = None
    """None if the objective was to spill less."""
    is_rolled_back: bool = False


@dataclass(slots=True)
class Trace:
    initial: list[Lines] = field(default_factory=list)
    """The blocks before scheduling."""
    final: list[Lines] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    remat_goal: Goal | None = None
    """Set if a region misses it, even if no def moves. Against spills, it has the least waves."""
    rematerialization: Rematerialization | None = None
    has_rewritten: bool = False
    last_stage: str = ""
    """The stage that was running when the trace ended."""
    decisions: list[Decision] = field(default_factory=list)
    """Only the model gives these."""

    @property
    def final_without_debug(self) -> list[Lines]:
        return [[line for line in block if not line.startswith("DBG_")] for block in self.final]

    @property
    def keeps_rematerialization(self) -> bool:
        return self.rematerialization is not None and not self.rematerialization.is_rolled_back
