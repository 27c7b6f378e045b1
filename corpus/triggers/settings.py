"""Strategies, options and what the stages did."""

import re
from collections.abc import Callable
from dataclasses import replace

from ...model import Module, flag_name
from ...model.trace import Stage
from .scene import Scene, Trigger

_STRATEGY_FLAGS = ("misched", "amdgpu-sched-strategy")
_TRACKERS = "amdgpu-use-amdgpu-trackers"
_NO_REWRITE = "amdgpu-disable-rewrite-mfma-form-sched-stage"
_NO_UNCLUSTERED = "amdgpu-disable-unclustered-high-rp-reschedule"


def _by_default(scene: Scene, *options: str) -> Scene:
    """Under the default strategy, and without these options."""
    flags = [f for f in scene.config.flags if flag_name(f) in (*_STRATEGY_FLAGS, *options)]
    ir = scene.module.ir and re.sub(r'"amdgpu-sched-strategy"="[^"]*"', "", scene.module.ir)
    module = scene.module if ir == scene.module.ir else Module(ir, scene.module.functions)
    return replace(scene, module=module, config=scene.config.without(*flags))


def _strategy(is_meant: Callable[[str], bool]) -> Trigger:
    return lambda scene: _by_default(scene) if is_meant(scene.strategy) else None


def _gcn_trackers(scene: Scene) -> Scene | None:
    is_on = scene.config.is_on(_TRACKERS) or scene.strategy == "coexec"
    return _by_default(scene, _TRACKERS) if is_on else None


def _mfma_rewrite(scene: Scene) -> Scene | None:
    trace = scene.trace
    is_on = scene.config.rewrites_mfma or scene.strategy == "coexec"
    has_run = not trace or trace.has_rewritten or trace.last_stage == Stage.REWRITE
    return _by_default(scene, _NO_REWRITE) if is_on and has_run else None


def _unclustered_revert(scene: Scene) -> Scene | None:
    """With no trace, only the run without the stage shows that it took part."""
    attempts = scene.trace.attempts if scene.trace else []
    is_seen = not attempts or any(a.stage == Stage.UNCLUSTERED and a.is_reverted for a in attempts)
    is_on = scene.strategy == "max-occupancy" and not scene.config.is_on(_NO_UNCLUSTERED)
    return scene.with_flag(f"-{_NO_UNCLUSTERED}") if is_on and is_seen else None


TRIGGERS: dict[str, Trigger] = {
    "max-memory-clause": _strategy(lambda name: name == "max-memory-clause"),
    "iterative-strategy": _strategy(lambda name: name.startswith("iterative")),
    "iterative-ilp": _strategy(lambda name: name == "iterative-ilp"),
    "gcn-trackers": _gcn_trackers,
    "mfma-rewrite": _mfma_rewrite,
    "unclustered-revert": _unclustered_revert,
}
