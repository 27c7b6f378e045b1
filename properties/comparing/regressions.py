"""Which of two schedules costs more, and by which measure."""

from ...model import plural
from ..costs import Costs
from ..verdicts import Evidence, Finding

_LEAST_PERCENT = 10
_MEASURES = {
    "spills": ("more spills", "spilled register", 1),
    "waves": ("lower occupancy", "wave", 1),
    "cycles": ("a longer schedule", "estimated cycle", 10),
    "vgprs": ("more vector pressure", "VGPR", 4),
    "sgprs": ("more scalar pressure", "SGPR", 4),
}
"""What to call a change for the worse, the unit, and the least change that counts."""


def loss(measure: str, new: Costs, old: Costs) -> int:
    growth = getattr(new, measure) - getattr(old, measure)
    return -growth if measure == "waves" else growth


def deciding_measure(new: Costs, old: Costs) -> str | None:
    for measure, (_, _, least) in _MEASURES.items():
        share = getattr(old, measure) * _LEAST_PERCENT / 100 if least > 1 else 0
        if abs(loss(measure, new, old)) >= max(least, share):
            return measure
    return None


def regression(measure: str, new: Costs, old: Costs, names: tuple[str, str]) -> Finding:
    rule, unit, _ = _MEASURES[measure]
    now, was = getattr(new, measure), getattr(old, measure)
    message = f"{plural(now, unit)} with {names[0]}, but {was:,} with {names[1]}"
    others = [
        f"{unit}s {getattr(old, name)} -> {getattr(new, name)}"
        for name, (_, unit, _) in _MEASURES.items()
        if name != measure and loss(name, new, old)
    ]
    message += f" ({', '.join(others)})" if others else ""
    return Finding(
        "divergence", f"{rule} than the other build", message, evidence=Evidence(detail=f"{unit}s")
    )
