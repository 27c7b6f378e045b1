"""Confirms a finding on its own, and works out which neighbours, flags and constructs it needs."""

from dataclasses import replace

from ...model import Config, Function, Module, Scheduled
from ...properties import Finding, LeftOut
from .ingredients import without_each_ingredient
from .judge import Judge
from .reproducer import Reproducer, symptom


class Triage:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge

    def confirm(
        self, module: Module, function: Function, config: Config, finding: Finding
    ) -> Reproducer | None:
        """None if the failure does not come back, alone or after the functions before it."""
        alone = module.with_functions([function])
        found = self._reproduce(alone, config, finding, accepts_other=True)
        if not found and (earlier := module.functions[: module.functions.index(function)]):
            found = self._with_neighbours(module, earlier, function, config, finding)
        return found and self.explained(self.with_needed_flags(found))

    def with_needed_flags(self, found: Reproducer) -> Reproducer:
        for flag in found.config.flags:
            found = self.same_bug(found.module, found.config.without(flag), found) or found
        return found

    def explained(self, found: Reproducer) -> Reproducer:
        if found.has_evident_ingredient:
            return found
        judge = self._judge.only(found.finding.property)
        for name, module in without_each_ingredient(found.finding, found.module):
            judgement = replace(judge, most_traced=-1).last(module, found.config)
            is_clear = all(isinstance(verdict, LeftOut) for verdict in judgement.verdicts)
            if isinstance(judgement.outcome, Scheduled) and is_clear:
                return replace(found, ingredient=name)
        return found

    def same_bug(self, module: Module, config: Config, original: Reproducer) -> Reproducer | None:
        """The same message from another stage is another bug. A stage may show only now."""
        found = self._reproduce(module, config, original.finding)
        return found if found and original.stage_family in ("", found.stage_family) else None

    def _with_neighbours(
        self, module: Module, earlier: list[Function], function: Function, config: Config,
        finding: Finding,
    ) -> Reproducer | None:  # fmt: skip
        def attempt(neighbours: list[Function]) -> Reproducer | None:
            return self._reproduce(module.with_functions([*neighbours, function]), config, finding)

        found = attempt(earlier)
        size = len(earlier)
        while found and size > 1:
            size = (size + 1) // 2
            for start in reversed(range(0, len(earlier), size)):
                rest = earlier[:start] + earlier[start + size :]
                if rest and (smaller := attempt(rest)):
                    earlier, found = rest, smaller
        return found

    def _reproduce(
        self, module: Module, config: Config, finding: Finding, accepts_other: bool = False
    ) -> Reproducer | None:
        """Corrupted memory can fail in one way in a batch and in another way alone."""
        judgement = self._judge.only(finding.property).last(module, config)
        same = [other for other in judgement.findings if symptom(other) == symptom(finding)]
        # A note fails no run, so it cannot stand in for a failure.
        others = [o for o in judgement.findings if o.kind != "note" or finding.kind == "note"]
        found = same or others * accepts_other
        return Reproducer.of(found[0], judgement, module, config) if found else None
