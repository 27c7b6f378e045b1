"""Confirms a finding on its own, and works out what it needs and what to call it."""

import re
from dataclasses import dataclass, replace

from ...model import Config, Failed, Function, Module, Scheduled, flag_name
from ...model.mir import renumber
from ...model.trace import Stage
from ...properties import Finding, LeftOut, faulty_registers, realism_of
from .ingredients import evident_ingredient, is_unexplained, without_each_ingredient
from .judge import Judge
from .judgement import Judgement

UNSTEADY_CAUSE = "a signal or a hang"
_VARYING = re.compile(r"0x[0-9a-f]+|[%$]\w+|\b\d+\b(?= machine code)")
_ADDRESS = re.compile(r"0x[0-9a-f]{8,}")
_DIRECTIVE = re.compile(r"(RUN|REQUIRES|XFAIL|UNSUPPORTED|DEFINE|END|COM|CHECK[\w{}-]*)(?=[:.])")
_CHANGES_CODE = (Stage.REWRITE, Stage.REMATERIALIZE)
_REORDERING, _NEEDS = "reordering", "needs "
_ABOUT_ORDER = ("barrier_masks",)


@dataclass(frozen=True, slots=True)
class Reproducer:
    finding: Finding
    module: Module
    """The function that fails comes last, after any neighbours that it needs."""
    config: Config
    """With only the flags that are needed."""
    log: str = ""
    output: Function | None = None
    """What the scheduler made of the function, if it got that far."""
    ingredient: str = ""
    """What it turned out that the failure cannot do without."""

    @classmethod
    def of(
        cls, finding: Finding, judgement: Judgement, module: Module, config: Config
    ) -> "Reproducer":
        outcome = judgement.outcome
        if isinstance(outcome, Failed):
            return cls(finding, module, config, _ADDRESS.sub("0x...", outcome.log))
        log = f"{finding.message}\n\nThe scheduler's output:\n{outcome.function}"
        log += f"\nA better schedule:\n{finding.witness}" if finding.witness else ""
        return cls(finding, module, config, log, outcome.function)

    @property
    def stage_family(self) -> str:
        """Stages that only reorder share their code, and so their bugs."""
        stage = self.finding.stage
        is_own = stage in _CHANGES_CODE and self.finding.property not in _ABOUT_ORDER
        return stage if is_own else stage and _REORDERING

    @property
    def signature(self) -> str:
        """Equal for hits of one bug. Features of the target count no more than the CPU does."""
        cause, needs = symptom(self.finding)[1], [self.stage_family or self._sign_of_changed_code]
        if needs[0] in ("", _REORDERING) and not self.ingredient:
            ingredient = evident_ingredient(
                self.finding, self.log, renumber(self.module.functions[-1])
            )
        else:
            ingredient = self.ingredient
        if ingredient:
            needs = [need for need in needs if need != _REORDERING] + [_NEEDS + ingredient]
        if ingredient and is_unexplained(self.finding):
            # Neither the place nor the stage is the same from run to run.
            cause, needs = UNSTEADY_CAUSE, needs[-1:]
        elif len(self.module.functions) > 1:
            needs.append("after another function")
        needs += sorted(flag for flag in self.config.flags if flag_name(flag) != "mattr")
        context = ", ".join(filter(None, needs))
        return f"{self.finding.kind}: {cause}" + f" [{context}]" * bool(context)

    @property
    def suspects(self) -> list[str]:
        """The ingredients that are there, and have yet to be tried."""
        return [name for name, _ in without_each_ingredient(self.finding, self.module)]

    @property
    def _sign_of_changed_code(self) -> str:
        """With no trace, this is what tells a fault of rematerialization from one of reordering."""
        named = faulty_registers(self.log) if self.finding.kind == "invalid-mir" else set[str]()
        function = self.module.functions[-1]
        count = max(len(function.classes), len(function.table("registers"))) if named else 0
        return "a new register" if any(int(name[1:]) >= count for name in named) else ""

    @property
    def is_realistic(self) -> bool:
        """Whether it has no dead code and reads nothing undefined."""
        return not any(any(realism_of(function)) for function in self.module.functions)

    @property
    def remark(self) -> str:
        """The message as one line that neither lit nor FileCheck takes for a directive."""
        return _DIRECTIVE.sub(r"\1 ", " ".join(self.finding.message.split()))


def broader(signature: str) -> str:
    """The signature of the same bug where it needs no flag, if an ingredient shows that it is one.

    With no such evidence, the flags may be all that tells two bugs apart.
    """
    head, _, context = signature.rpartition(" [")
    return f"{head} [{context.partition(', -')[0].rstrip(']')}]" if _NEEDS in context else signature


def may_lead_to(finding: Finding, signature: str) -> bool:
    """As far as that can be told without the runs that find out what it needs."""
    causes = [symptom(finding)[1], *[UNSTEADY_CAUSE] * is_unexplained(finding)]
    return any(f"{signature} [".startswith(f"{finding.kind}: {cause} [") for cause in causes)


def symptom(finding: Finding) -> tuple[str, str]:
    """What two hits must share to count as the same failure."""
    return finding.property, _VARYING.sub("_", finding.cause)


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
        judge = self._judge.only(found.finding.property)
        is_evident = _NEEDS in found.signature and not found.ingredient
        for name, module in (
            () if is_evident else without_each_ingredient(found.finding, found.module)
        ):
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
