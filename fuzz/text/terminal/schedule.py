"""The text of `schedule --explain`."""

from collections.abc import Iterator

from ....model import Failed, Function, Outcome, plural
from ....model.trace import Attempt, Pressure, Trace


def explain(outcomes: dict[Function, Outcome]) -> str:
    lines = []
    for function, outcome in outcomes.items():
        lines.append(f"{function.name}:")
        lines += _steps(outcome.trace) if outcome.trace else []
        if isinstance(outcome, Failed):
            lines.append(f"  {outcome.message}")
        else:
            lines.append(f"  occupancy {outcome.function.occupancy}")
    return "\n".join(lines)


def _steps(trace: Trace) -> Iterator[str]:
    """Decisions and attempts in the order of time, under the name of their stage."""
    steps = [(d.attempts_before, 0, d.stage, d.reason) for d in trace.decisions]
    steps += [(n, 1, a.stage, _attempt(a)) for n, a in enumerate(trace.attempts)]
    current = None
    for _, _, stage, text in sorted(steps, key=lambda step: step[:2]):
        if stage != current:
            current = stage
            yield f"  {stage}"
        yield f"    {text}"


def _attempt(attempt: Attempt) -> str:
    before, after = map(_pressure, (attempt.pressure_before, attempt.pressure_after))
    size = plural(len(attempt.before), "instruction")
    verdict = "reverted" if attempt.is_reverted else "kept"
    return (
        f"region {attempt.region} in bb.{attempt.block}, {size}: "
        f"{before} -> {after}; {': '.join(filter(None, (verdict, attempt.reason)))}; "
        f"occupancy {attempt.occupancy}"
    )


def _pressure(pressure: Pressure | None) -> str:
    if not pressure:
        return "?"
    agprs = f" {plural(pressure.agprs, 'AGPR')}" if pressure.agprs else ""
    return f"{plural(pressure.sgprs, 'SGPR')} {plural(pressure.vgprs, 'VGPR')}{agprs}"
