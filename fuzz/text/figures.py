"""What a change does to the functions that were compared, as tables for a terminal or Markdown."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...model import plural
from ...properties import Costs
from ...properties.comparing import Standing
from ...properties.comparing.regressions import MEASURES, is_slower, loss
from ...properties.length import TRIPS
from ..printable import printable
from ..store.results import Checked

Table = list[list[str]]
"""The first row has the titles."""

ESTIMATES = (
    f"A figure after ~ is an estimate. Cycles count a block {TRIPS} times for each loop around it."
)
_ORDER = (Standing.WORSE, Standing.FIXED, Standing.BETTER, Standing.ALIKE)
_VERDICTS = {Standing.FIXED: "fixed", Standing.ALIKE: "alike"}


class _Pair(NamedTuple):
    checked: Checked
    new: Costs
    old: Costs


def _pairs(checked: Sequence[Checked]) -> list[_Pair]:
    return [_Pair(c, c.costs.new, c.costs.old) for c in checked if c.costs.new and c.costs.old]


def _mark(measure: str, pair: _Pair) -> str:
    return "~" if measure in pair.new.estimated else ""


def _change(new: float, old: float) -> str:
    return "" if new == old else f"{new / old - 1:+.1%}" if old else "new"


def totals(checked: Sequence[Checked]) -> Table:
    """Empty if nothing was compared. Waves that are only estimated have a row of their own."""
    rows, pairs = Table(), _pairs(checked)
    for name, measure in MEASURES.items():
        known = [p for p in pairs if None not in (getattr(p.new, name), getattr(p.old, name))]
        for mark in ("", "~"):
            if part := [pair for pair in known if _mark(name, pair) == mark]:
                new, old = (sum(getattr(pair[side], name) for pair in part) for side in (1, 2))
                losses = [loss(name, pair.new, pair.old) for pair in part]
                counts = len(part), sum(n < 0 for n in losses), sum(n > 0 for n in losses)
                cells = [f"{mark}{old:,}", f"{mark}{new:,}", _change(new, old)]
                rows.append([measure.title, *cells, *(f"{count:,}" for count in counts)])
    times = [(c.seconds.new, c.seconds.old) for c in checked if c.seconds.new and c.seconds.old]
    if times:
        new, old = map(sum, zip(*times, strict=True))
        helped, hurt = (
            sum(is_slower(pair[side], pair[1 - side]) for pair in times) for side in (1, 0)
        )
        cells = [f"{old:.2f} s", f"{new:.2f} s", _change(new, old), plural(len(times), "compile")]
        rows.append(["Compile time", *cells, str(helped), str(hurt)])
    return rows and [["Total", "Old", "New", "Change", "Functions", "Helped", "Hurt"], *rows]


def affected(checked: Sequence[Checked], quote: Callable[[str], str] = str) -> Table:
    """Each function with a figure that changed, the worst first."""
    pairs = [p for p in _pairs(checked) if any(loss(name, p.new, p.old) for name in MEASURES)]
    shown = [
        name
        for name in MEASURES
        if name == "waves" or any(loss(name, pair.new, pair.old) for pair in pairs)
    ]

    def rank(pair: _Pair) -> tuple[object, ...]:
        shares = (-loss(n, pair.new, pair.old) / (getattr(pair.old, n) or 1) for n in MEASURES)
        standing = pair.checked.standing
        place = _ORDER.index(standing) if standing in _ORDER else -1
        return place, *(-abs(s) if standing == Standing.BETTER else s for s in shares)

    def cell(name: str, pair: _Pair) -> str:
        new, old, mark = getattr(pair.new, name), getattr(pair.old, name), _mark(name, pair)
        values = dict.fromkeys(f"{mark}{value:,}" for value in (old, new) if value is not None)
        return " -> ".join(values)

    rows = [
        [
            quote(printable(pair.checked.function, keeps="")),
            _VERDICTS.get(Standing(pair.checked.standing), pair.checked.standing),
            *(cell(name, pair) for name in shown),
            quote(printable(f"{pair.checked.path} {pair.checked.config}", keeps="")),
        ]
        for pair in sorted(pairs, key=rank)
    ]
    return rows and [["Function", "Verdict", *(MEASURES[n].title for n in shown), "Where"], *rows]


def aligned(table: Table) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [
        "  ".join(
            text.rjust(width) if _is_figure(title) else text.ljust(width)
            for text, width, title in zip(row, widths, table[0], strict=True)
        ).rstrip()
        for row in table
    ]


def in_markdown(table: Table) -> list[str]:
    rule = ["--:" if _is_figure(title) else "---" for title in table[0]]
    rows = (table[0], rule, *table[1:])

    def cell(text: str) -> str:
        """Two tildes would strike out what is between them."""
        return (text if text.startswith("`") else text.replace("~", r"\~")).replace("|", r"\|")

    return [f"| {' | '.join(map(cell, row))} |" for row in rows]


def code_span(text: str) -> str:
    """Within one, a user's text is no markup, no link and no mention."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


def _is_figure(title: str) -> bool:
    return title not in ("Total", "Function", "Verdict", "Where")
