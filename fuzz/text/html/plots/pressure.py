"""Register pressure along a schedule, against the steps at which the CPU loses a wave."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .....model import Function, plural
from .....model.target import Cpu, Steps, occupancy_at
from .....properties import Counts, region_pressures
from ..comparison import lines_of
from .geometry import Dot, Label, Plot

_MOST_POINTS = 300


class Curve(NamedTuple):
    name: str
    function: Function
    marks: dict[int, int]
    """Where each marked instruction is."""


def pressure_plots(curves: Sequence[Curve], cpu: Cpu | None, about_sgprs: bool) -> list[Plot]:
    """SGPRs get a plot only if they cost a wave, would spill, or are what the finding is about."""
    pressures = [_after_each_instruction(curve.function) for curve in curves]
    if not all(pressures):
        return []

    def vector(counts: Counts) -> int:
        vgprs = counts.vgprs + counts.either
        return cpu.vector_registers(vgprs, counts.agprs) if cpu else vgprs + counts.agprs

    def plot(bank: str, count: Callable[[Counts], int], steps: Steps) -> Plot:
        place = f"on {cpu.name}" if cpu else "(the occupancy steps of this CPU are not known)"
        values = [[*map(count, pressure)] for pressure in pressures]
        return _plot(f"Live {bank} {place}", curves, values, steps)

    everywhere = [counts for pressure in pressures for counts in pressure]
    bank = "VGPRs and AGPRs" if any(counts.agprs for counts in everywhere) else "VGPRs"
    plots = [plot(bank, vector, cpu.vgpr_steps if cpu else ())]
    sgprs = max(counts.sgprs for counts in everywhere)
    if not cpu or about_sgprs or sgprs > min(cpu.sgpr_steps[0][0], cpu.sgpr_budgets[0]):
        plots.append(plot("SGPRs", lambda counts: counts.sgprs, cpu.sgpr_steps if cpu else ()))
    return plots


def _after_each_instruction(function: Function) -> list[Counts]:
    """A region's first point follows the boundary before it, if there is one."""
    regions = region_pressures(function)
    return [point for region in regions for point in region.points[region.span.start == 0 :]]


def _plot(title: str, curves: Sequence[Curve], values: list[list[int]], steps: Steps) -> Plot:
    peak = max(map(max, values))
    # The last step has no end: beyond it lies spilling.
    edges = steps[:-1]
    ceiling = next((most for most, _ in edges if most >= peak), peak)
    # A curve far below the first step would be flat, so the axis is broken.
    top = ceiling if ceiling <= 3 * peak else max(peak, 1) * 1.5
    plot = Plot(title, max(map(len, values)), max(top, 1) * 1.08)
    plot.break_at = plot.y(top * 5 / 6) if top < ceiling else None
    for curve, counts in zip(curves, values, strict=True):
        waves = f", occupancy {occupancy_at(steps, max(counts))}" if steps else ""
        stride = math.ceil(len(counts) / _MOST_POINTS)
        points = [(at, max(counts[at : at + stride])) for at in range(0, len(counts), stride)]
        plot.add_steps(curve.name, f"{curve.name}: peak {max(counts)}{waves}", points, len(counts))
        plot.dots += [
            Dot(plot.x(at + 0.5), plot.y(counts[at]), mark, curve.name)
            for mark, at in curve.marks.items()
            if at < len(counts)
        ]
    rules = [
        Label(min(n, top), str(n), plural(waves, "wave")) for n, waves in edges if n <= ceiling
    ]
    plot.add_rules([*reversed(rules), Label(peak, str(peak)), Label(0, "0")])
    labels = [line for line in lines_of(curves[-1].function) if not line.instruction]
    starts = {line.step: line.text.removesuffix(":") for line in labels}
    plot.add_ticks(Label(step, name) for step, name in starts.items())
    return plot
