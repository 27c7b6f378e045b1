"""How long instructions take on each CPU, and which of its resources they hold.

Follows `MCSchedModel`, as `SISchedule.td` fills it.
"""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

from .tables import tables


@dataclass(frozen=True, slots=True)
class Timing:
    micro_ops: int
    resources: dict[int, int]
    """The cycles for which each resource is held. Resources are numbered from 1."""
    latencies: tuple[int, ...]
    """One for each def."""
    advances: dict[int, int]
    """How many cycles later than usual the n-th register input is read."""


@dataclass(frozen=True, slots=True)
class TimingChoice:
    """The timing depends on the operands."""

    question: str
    answers: tuple[Timing, ...]


@dataclass(frozen=True, slots=True, eq=False)
class MachineModel:
    """Every AMDGPU model issues one micro-op a cycle, in order, and has one of each resource."""

    resources: tuple[str, ...]
    reserved: frozenset[int]
    """The resources that an instruction must wait for before it can be picked."""
    timings: tuple[Timing | TimingChoice | None, ...]


@cache
def find_machine_model(cpu: str) -> MachineModel | None:
    """None for a CPU that LLVM has no model of, such as `generic`."""
    rows = (text for text, cpus in tables()["machine_models"].items() if cpu in cpus.split())
    row = json.loads(next(rows, "null"))
    if not row:
        return None
    timings = tuple(map(_timing_or_choice, row["timings"]))
    return MachineModel(tuple(row["resources"]), frozenset(row["reserved"]), timings)


def _timing_or_choice(row: dict[str, Any] | None) -> Timing | TimingChoice | None:
    if row and "question" in row:
        return TimingChoice(row["question"], tuple(map(_timing, row["answers"])))
    return _timing(row) if row else None


def _timing(row: dict[str, Any]) -> Timing:
    latencies = tuple(row["latencies"])
    return Timing(row["micro_ops"], dict(row["resources"]), latencies, dict(row["advances"]))
