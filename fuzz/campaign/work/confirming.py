"""From a hit to a finding: confirms it, shrinks it, and looks it up among the known ones."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from ....model import Function, Module, read_module
from ...cases.search import Batch
from ...findings import Reproducer, Triage
from ...reduce import Shrinker, lit_test
from ...store.results import Reported
from .screening import Hit
from .tools import Rules, tools_for

_SHRINKING_SECONDS = (1, 15)


@dataclass(frozen=True, slots=True)
class Confirmed:
    reported: Reported
    files: dict[str, str]
    """By suffix."""
    reproducer: Reproducer


def confirm_hit(rules: Rules, batch: Batch, hit: Hit) -> Confirmed | None:
    """The batch is made again only if the case passes alone."""
    triage, alone = Triage(tools_for(rules).everything), read_module(hit.text)
    found = triage.confirm(alone, alone.functions[0], hit.config, hit.finding)
    for group in () if found else batch.groups():
        if (function := _named(group.module, hit.name)) and len(group.module.functions) > 1:
            found = triage.confirm(group.module, function, hit.config, hit.finding)
    return found and _confirmed(rules, found)


def _named(module: Module, name: str) -> Function | None:
    return next((function for function in module.functions if function.name == name), None)


def shrink_hit(rules: Rules, found: Reproducer, end: float | None) -> Confirmed:
    """`end` is when a run by the clock ends. It gives no shrink long, and waits for none."""
    least, most = _SHRINKING_SECONDS
    seconds = max(least, min(most, end - time.time())) if end else math.inf
    shrinker = Shrinker(rules.setup, deadline=time.monotonic() + seconds)
    return _confirmed(rules, shrinker.shrink(tools_for(rules).everything, found))


def _confirmed(rules: Rules, found: Reproducer) -> Confirmed:
    reported = Reported.of(found, "")
    reported.mark_known(tools_for(rules).known.name_for(found.signature, rules.known))
    files = {".mir": lit_test(found), ".log": found.log}
    return Confirmed(reported, files | ({".out": str(found.output)} if found.output else {}), found)


def review_known(rules: Rules, findings: Sequence[Reported]) -> tuple[list[str], list[str]]:
    """For a run that starts: which entry excuses each earlier finding, and which are gone."""
    known = tools_for(rules).known
    names = [known.name_for(finding.signature, rules.known) for finding in findings]
    return names, known.notices(rules.known)
