"""The flags and attributes that steer the scheduler.

Follows the `cl::opt`s of `GCNSchedStrategy.cpp` and `MachineScheduler.cpp`, and the choice of a
strategy in `AMDGPUTargetMachine.cpp`.
"""

from dataclasses import dataclass
from enum import StrEnum

from ..interface import Config, flag_name
from .errors import NotModelled


class Strategy(StrEnum):
    MAX_OCCUPANCY = "max-occupancy"
    MAX_ILP = "max-ilp"
    MAX_MEMORY_CLAUSE = "max-memory-clause"
    COEXEC = "coexec"


class Direction(StrEnum):
    BOTH = "bidirectional"
    TOP_DOWN = "topdown"
    BOTTOM_UP = "bottomup"


# Each flag with the option that it sets, and whether it says the opposite.
_SWITCHES = {
    "verify-misched": ("verifies_picks", False),
    "misched-cluster": ("clusters", False),
    "enable-aa-sched-mi": ("analyses_aliases", False),
    "amdgpu-use-amdgpu-trackers": ("uses_gcn_trackers", False),
    "amdgpu-schedule-relaxed-occupancy": ("relaxes_occupancy", False),
    "amdgpu-disable-rewrite-mfma-form-sched-stage": ("rewrites_mfma", True),
    "amdgpu-disable-unclustered-high-rp-reschedule": ("reschedules_unclustered", True),
    "amdgpu-disable-clustered-low-occupancy-reschedule": ("reschedules_clustered", True),
}
_NUMBERS = {
    "misched-limit": "ready_limit",
    "stress-regalloc": "register_limit",
    "amdgpu-schedule-metric-bias": "metric_bias",
    "amdgpu-scheduler-pending-queue-limit": "pending_limit",
    "amdgpu-vgpr-threshold-percent": "vgpr_threshold_percent",
    "amdgpu-barrier-signal-wait-latency": "signal_latency",
}
_READ_ELSEWHERE = frozenset(
    {"enable-misched", "misched", "amdgpu-sched-strategy", "misched-prera-direction", "mattr"}
)
_WITHOUT_EFFECT = frozenset(
    {
        "amdgpu-enable-rewrite-partial-reg-uses", "amdgpu-igrouplp-exact-solver",
        "amdhsa-code-object-version", "verify-coalescing", "verify-machineinstrs",
        "verify-regalloc",
    }
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Options:
    """The defaults are LLVM's."""

    strategy: Strategy = Strategy.MAX_OCCUPANCY
    direction: Direction = Direction.BOTH
    verifies_picks: bool = False
    clusters: bool = True
    analyses_aliases: bool = True
    uses_gcn_trackers: bool = False
    relaxes_occupancy: bool = False
    rewrites_mfma: bool = False
    reschedules_unclustered: bool = True
    reschedules_clustered: bool = True
    ready_limit: int = 256
    pending_limit: int = 256
    register_limit: int = 0
    metric_bias: int = 10
    vgpr_threshold_percent: int = 0
    signal_latency: int = 16


def read_options(config: Config, attributes: dict[str, str]) -> Options:
    strategy = config.strategy(attributes)
    if strategy not in tuple(Strategy):
        raise NotModelled(f"the scheduler `{strategy}`")
    direction = config.option("misched-prera-direction") or Direction.BOTH
    if direction not in tuple(Direction):
        raise NotModelled(f"the direction `{direction}`")
    values: dict = {"strategy": Strategy(strategy), "direction": Direction(direction)}
    if strategy == Strategy.COEXEC:
        if config.option("misched-prera-direction") not in (None, Direction.TOP_DOWN):
            raise NotModelled("coexec in any direction but top-down")
        values |= {"direction": Direction.TOP_DOWN, "uses_gcn_trackers": True}
    for name in map(flag_name, config.flags):
        value = config.option(name) or ""
        if name in _SWITCHES:
            option, is_negated = _SWITCHES[name]
            values[option] = config.is_on(name) != is_negated
        elif name in _NUMBERS and value.isdecimal():
            values[_NUMBERS[name]] = int(value)
        elif name not in _READ_ELSEWHERE | _WITHOUT_EFFECT:
            raise NotModelled(f"the flag -{name}")
    return Options(**values)
