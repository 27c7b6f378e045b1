"""The places inside the model where paths are merged. They change a proof's cost, not its sense."""

import builtins
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from ...model.scheduler.registers import pressure, targets
from ...model.scheduler.stages import remat_scores, rewrite_costs, rules, run
from ...model.target import cpus
from .executor import merged

_MIN_AND_MAX = {name: merged(getattr(builtins, name)) for name in ("min", "max")}
_MODULES = (cpus, pressure, targets, remat_scores, rewrite_costs, rules, run)
_FUNCTIONS: tuple[tuple[Any, str], ...] = (
    (cpus, "occupancy_at"),
    (cpus.Cpu, "vector_registers"),
    (pressure.RegisterPressure, "__eq__"),
    (targets, "occupancy_at"),
    (targets.PressureTarget, "is_met"),
    (rules, "is_lower"),
    (rules, "least_allowed_occupancy"),
    (rules, "lowered_occupancy"),
    (rules, "pick_limits"),
)


@contextmanager
def merging_in_the_model() -> Iterator[None]:
    """The wrappers pass plain values straight through, so other users of the model are safe."""
    with ExitStack() as stack:
        for module in _MODULES:
            stack.enter_context(patch.dict(vars(module), _MIN_AND_MAX))
        for owner, name in _FUNCTIONS:
            stack.enter_context(patch.object(owner, name, merged(getattr(owner, name))))
        yield
