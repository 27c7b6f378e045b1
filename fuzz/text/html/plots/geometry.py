"""The geometry of a line plot, for a template to draw as SVG."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

_LABEL_HEIGHT, _LABEL_WIDTH = 12, 44

Point = tuple[float, float]


class Label(NamedTuple):
    at: float
    text: str
    remark: str = ""


class Series(NamedTuple):
    style: str
    legend: str
    path: str


class Dot(NamedTuple):
    x: float
    y: float
    mark: int
    style: str


@dataclass(slots=True)
class Plot:
    title: str
    most_x: float
    most_y: float
    series: list[Series] = field(default_factory=list)
    rules: list[Label] = field(default_factory=list)
    ticks: list[Label] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    break_at: float | None = None
    """Above this, the vertical axis is not to scale."""

    WIDTH, HEIGHT = 520, 162
    LEFT, RIGHT, TOP, BOTTOM = 42, 452, 10, 140

    def x(self, value: float) -> float:
        return round(self.LEFT + (self.RIGHT - self.LEFT) * value / (self.most_x or 1), 1)

    def y(self, value: float) -> float:
        return round(self.BOTTOM - (self.BOTTOM - self.TOP) * value / (self.most_y or 1), 1)

    def add_steps(self, style: str, legend: str, points: Iterable[Point], end: float) -> None:
        """Each value holds until the next point."""
        path, level = f"M{self.LEFT} {self.BOTTOM}", float(self.BOTTOM)
        for x, y in points:
            if self.y(y) != level:
                level = self.y(y)
                path += f"H{self.x(x):g}V{level:g}"
        self.series.append(Series(style, legend, f"{path}H{self.x(end):g}"))

    def add_rules(self, labels: Iterable[Label]) -> None:
        """The first ones win where there is no room for all."""
        placed = (label._replace(at=self.y(label.at)) for label in labels)
        self.rules = _spaced(placed, _LABEL_HEIGHT)

    def add_ticks(self, labels: Iterable[Label]) -> None:
        placed = (label._replace(at=self.x(label.at)) for label in labels)
        self.ticks = _spaced(placed, _LABEL_WIDTH)


def round_values(most: float) -> range:
    """About four whole numbers from 0 to `most`."""
    rough = max(most / 4, 1)
    power = 10 ** int(math.log10(rough))
    return range(0, int(most) + 1, next(u * power for u in (1, 2, 5, 10) if u * power >= rough))


def _spaced(labels: Iterable[Label], room: float) -> list[Label]:
    kept: list[Label] = []
    for label in labels:
        if all(abs(label.at - other.at) >= room for other in kept):
            kept.append(label)
    return kept
