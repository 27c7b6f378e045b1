"""Throughput and findings over time. Campaigns are laid side by side, as shards run."""

from bisect import bisect_left
from collections.abc import Sequence

from ....store.campaigns import Campaign
from ....store.merging import Merged
from .geometry import Label, Plot, Point, round_values

_MOST_INTERVALS = 40


def progress_plots(merged: Merged) -> list[Plot]:
    timelines = {campaign: _timeline(campaign) for campaign in merged.campaigns + merged.repeats}
    end = max(timeline[-1][0] for timeline in timelines.values())
    if not end:
        return []
    counted = [timelines[campaign] for campaign in merged.campaigns]
    plots = [_throughput(counted, end), _discoveries(merged, timelines, end)]
    size, unit = (3600, "h") if end >= 10800 else (60, "min") if end >= 180 else (1, "s")
    for plot in plots:
        plot.add_rules(Label(value, f"{value:,}") for value in round_values(plot.most_y))
        plot.add_ticks(Label(count * size, f"{count} {unit}") for count in round_values(end / size))
    return plots


def _timeline(campaign: Campaign) -> list[Point]:
    """Seconds and cases. That of a running campaign stops short of its last count."""
    state = campaign.state
    return sorted([(0, 0), *((x, y) for x, y in state.timeline), (state.seconds, state.cases)])


def _value_at(points: Sequence[Point], x: float) -> float:
    index = bisect_left(points, x, key=lambda point: point[0])
    if index in (0, len(points)):
        return points[min(index, len(points) - 1)][1]
    (x0, y0), (x1, y1) = points[index - 1], points[index]
    return y0 + (y1 - y0) * (x - x0) / (x1 - x0)


def _throughput(timelines: list[list[Point]], end: float) -> Plot:
    # Cases are counted a batch at a time, so an interval must span several.
    count = max(1, min(_MOST_INTERVALS, max(map(len, timelines)) // 3))
    width = end / count
    cases = [sum(_value_at(line, n * width) for line in timelines) for n in range(count)]
    cases.append(sum(line[-1][1] for line in timelines))
    rates = [(n * width, max(0, cases[n + 1] - cases[n]) / width) for n in range(count)]
    plot = Plot("Cases a second", end, max(rate for _, rate in rates) * 1.1)
    plot.add_steps("after", f"{cases[-1] / end:,.0f} on average", rates, end)
    return plot


def _discoveries(merged: Merged, timelines: dict[Campaign, list[Point]], end: float) -> Plot:
    by_cases = {campaign: sorted((y, x) for x, y in line) for campaign, line in timelines.items()}
    new, known, _ = merged.groups
    real = new + known
    plot = Plot("Distinct findings", end, max(len(real), 1) * 1.1)
    for style, name, group in (("before", "in all", real), ("new", "new", new)):
        times = sorted(
            min(_value_at(by_cases[campaign], seen.first_case) for campaign, seen in f.sightings)
            for f in group
        )
        points = [(time, count) for count, time in enumerate(times, 1)]
        plot.add_steps(style, f"{len(group):,} {name}", points, end)
    return plot
