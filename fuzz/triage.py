"""Confirms a finding on its own, and works out what it needs and what to call it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..model import Config, Failed, Function, Module
from ..model.trace import Stage
from ..properties import Finding, Property
from .judge import Judgement, judge, needs_reruns
from .llvm import Llvm

_VARYING = re.compile(r"0x[0-9a-f]+|[%$]\w+|\b\d+\b(?= machine code)")
_ADDRESS = re.compile(r"0x[0-9a-f]{8,}")
_DIRECTIVE = re.compile(r"(RUN|REQUIRES|XFAIL|UNSUPPORTED|DEFINE|END|COM|CHECK[\w{}-]*)(?=[:.])")
_CHANGES_CODE = (Stage.REWRITE, Stage.REMATERIALIZE)
_ABOUT_ORDER = ("barrier_masks",)


@dataclass(frozen=True, slots=True)
class Reproducer:
    finding: Finding
    module: Module
    """The function that fails comes last, after any neighbours that it needs."""
    config: Config
    """With only the flags that are needed."""
    log: str
    output: Function | None = None
    """What the scheduler made of the function, if it got that far."""

    @property
    def stage_family(self) -> str:
        """Stages that only reorder share their code, and so their bugs."""
        stage = self.finding.stage
        is_own = stage in _CHANGES_CODE and self.finding.property not in _ABOUT_ORDER
        return stage if is_own else stage and "reordering"

    @property
    def signature(self) -> str:
        """Equal for hits of one bug."""
        needs = [self.stage_family, *sorted(self.config.flags)]
        if len(self.module.functions) > 1:
            needs.append("after another function")
        context = ", ".join(filter(None, needs))
        cause = f"{self.finding.kind}: {symptom(self.finding)[1]}"
        return f"{cause} [{context}]" if context else cause

    @property
    def remark(self) -> str:
        """The message as one line that neither lit nor FileCheck takes for a directive."""
        return _DIRECTIVE.sub(r"\1 ", " ".join(self.finding.message.split()))


def symptom(finding: Finding) -> tuple[str, str]:
    """What two hits must share to count as the same failure."""
    return finding.property, _VARYING.sub("_", finding.cause)


class Triage:
    def __init__(self, llvm: Llvm, properties: Sequence[Property]) -> None:
        self._llvm = llvm
        self._properties = properties

    def confirm(
        self, module: Module, function: Function, config: Config, finding: Finding
    ) -> Reproducer | None:
        """None if the failure does not come back, alone or after the functions before it."""
        alone = module.with_functions([function])
        found = self.reproduce(alone, config, finding, accepts_other=True)
        if not found and (earlier := module.functions[: module.functions.index(function)]):
            found = self._with_neighbours(module, earlier, function, config, finding)
        if found:
            for flag in found.config.flags:
                found = self.same_bug(found.module, found.config.without(flag), found) or found
        return found

    def same_bug(self, module: Module, config: Config, original: Reproducer) -> Reproducer | None:
        """The same message from another stage is another bug. A stage may show only now."""
        found = self.reproduce(module, config, original.finding)
        return found if found and original.stage_family in ("", found.stage_family) else None

    def _with_neighbours(
        self, module: Module, earlier: list[Function], function: Function, config: Config,
        finding: Finding,
    ) -> Reproducer | None:  # fmt: skip
        def attempt(neighbours: list[Function]) -> Reproducer | None:
            return self.reproduce(module.with_functions([*neighbours, function]), config, finding)

        found = attempt(earlier)
        size = len(earlier)
        while found and size > 1:
            size = (size + 1) // 2
            for start in reversed(range(0, len(earlier), size)):
                rest = earlier[:start] + earlier[start + size :]
                if rest and (smaller := attempt(rest)):
                    earlier, found = rest, smaller
        return found

    def reproduce(
        self, module: Module, config: Config, finding: Finding, accepts_other: bool = False
    ) -> Reproducer | None:
        """Corrupted memory can fail in one way in a batch and in another way alone."""
        properties = [check for check in self._properties if check.__name__ == finding.property]
        judgement = judge(self._llvm, module, config, properties, needs_reruns(properties))[-1]
        same = [other for other in judgement.findings if symptom(other) == symptom(finding)]
        found = same or (judgement.findings if accepts_other else [])
        if not found:
            return None
        output = None if isinstance(judgement.outcome, Failed) else judgement.outcome.function
        return Reproducer(found[0], module, config, _log(judgement, found[0]), output)


def _log(judgement: Judgement, finding: Finding) -> str:
    if isinstance(judgement.outcome, Failed):
        return _ADDRESS.sub("0x...", judgement.outcome.log)
    log = f"{finding.message}\n\nThe scheduler's output:\n{judgement.outcome.function}"
    return log + (f"\nA better schedule:\n{finding.witness}" if finding.witness else "")
