"""Which of two schedules costs more, and by which measure."""

from typing import NamedTuple

from ...model import plural
from ..costs import Costs
from ..verdicts import Evidence, Finding

_LEAST_CYCLES, _LEAST_PERCENT = 10, 10
_LEAST_SLOWDOWN, _LEAST_SECONDS = 2, 1
SLOWER = "a slower compile than the other build"


class Measure(NamedTuple):
    title: str
    unit: str
    loss: str = ""
    """What to call a change for the worse, if one counts."""


MEASURES = {
    "waves": Measure("Waves", "wave", "lower occupancy"),
    "spills": Measure("Spills", "spilled register", "more spills"),
    "scratch": Measure("Scratch", "scratch byte", "more scratch"),
    "cycles": Measure("Cycles", "cycle", "a longer schedule"),
    "vgprs": Measure("VGPRs", "VGPR"),
    "agprs": Measure("AGPRs", "AGPR"),
    "sgprs": Measure("SGPRs", "SGPR"),
}
"""By their names in `Costs`, the gravest first."""


def loss(measure: str, new: Costs, old: Costs) -> int:
    now, was = getattr(new, measure), getattr(old, measure)
    growth = 0 if now is None or was is None else now - was
    return -growth if measure == "waves" else growth


def deciding_measure(new: Costs, old: Costs) -> str | None:
    """No gain makes up for a lost wave, a spill or scratch. Length counts where those are equal."""
    changed = [name for name in ("waves", "spills", "scratch") if loss(name, new, old)]
    if changed:
        return next((name for name in changed if loss(name, new, old) > 0), changed[0])
    least = max(_LEAST_CYCLES, old.cycles * _LEAST_PERCENT / 100)
    return "cycles" if abs(loss("cycles", new, old)) >= least else None


def regression(measure: str, new: Costs, old: Costs, names: tuple[str, str]) -> Finding:
    def unit(name: str) -> str:
        is_estimated = name in (*new.estimated, *old.estimated)
        return f"estimated {MEASURES[name].unit}" if is_estimated else MEASURES[name].unit

    now, was = getattr(new, measure), getattr(old, measure)
    message = f"{plural(now, unit(measure))} with {names[0]}, but {was:,} with {names[1]}"
    others = [
        f"{unit(name)}s {getattr(old, name):,} -> {getattr(new, name):,}"
        for name in MEASURES
        if name != measure and loss(name, new, old)
    ]
    message += f" ({', '.join(others)})" if others else ""
    rule = f"{MEASURES[measure].loss} than the other build"
    return Finding("divergence", rule, message, evidence=Evidence(detail=measure))


def is_slower(seconds: float, other: float) -> bool:
    """By far more than two runs of one compile differ."""
    return seconds >= _LEAST_SLOWDOWN * other + _LEAST_SECONDS


def slowdown(new: float, old: float, names: tuple[str, str]) -> Finding:
    message = f"the compile takes {new:.1f} s with {names[0]}, but {old:.1f} s with {names[1]}"
    return Finding("divergence", SLOWER, message)
