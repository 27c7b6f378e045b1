"""The modelled scheduler. docs/model.md describes its parts and its limits.

Follows `GCNScheduleDAGMILive` in `GCNSchedStrategy.cpp`, and what that uses.
"""

from .dag.graph import Unit
from .errors import NotModelled
from .options import Strategy
from .picking.tracker import Limits
from .pipeline import Model
from .plain import DagSchedule, schedule_dag
from .policies import POLICIES

__all__ = [
    "POLICIES",
    "DagSchedule",
    "Limits",
    "Model",
    "NotModelled",
    "Strategy",
    "Unit",
    "schedule_dag",
]
