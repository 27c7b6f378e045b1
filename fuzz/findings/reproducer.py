"""A finding with the input that shows it, and the signature that tells its bug from others."""

import re
from dataclasses import dataclass

from ...model import Config, Failed, Function, Module, flag_name
from ...model.mir import renumber
from ...model.trace import Stage
from ...properties import Finding, faulty_registers, realism_of
from .ingredients import evident_ingredient, is_unexplained, without_each_ingredient
from .judgement import Judgement

UNSTEADY_CAUSE = "a signal or a hang"
_VARYING = re.compile(r"0x[0-9a-f]+|[%$]\w+|\b\d+\b(?= machine code)")
_ADDRESS = re.compile(r"0x[0-9a-f]{8,}")
_DIRECTIVE = re.compile(r"(RUN|REQUIRES|XFAIL|UNSUPPORTED|DEFINE|END|COM|CHECK[\w{}-]*)(?=[:.])")
_FLAG = re.compile(r"(?:^|, )(-[^,\]]+)")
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
        needs += _named_flags(self.config)
        context = ", ".join(filter(None, needs))
        return f"{self.finding.kind}: {cause}" + f" [{context}]" * bool(context)

    @property
    def has_evident_ingredient(self) -> bool:
        return not self.ingredient and _NEEDS in self.signature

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


def may_lead_to(finding: Finding, config: Config, signature: str) -> bool:
    """As far as that can be told without the runs that find out what it needs."""
    causes = [symptom(finding)[1], *[UNSTEADY_CAUSE] * is_unexplained(finding)]
    has_cause = any(f"{signature} [".startswith(f"{finding.kind}: {c} [") for c in causes)
    return has_cause and _FLAG.findall(signature.rpartition(" [")[2]) == _named_flags(config)


def _named_flags(config: Config) -> list[str]:
    return sorted(flag for flag in config.flags if flag_name(flag) != "mattr")


def symptom(finding: Finding) -> tuple[str, str]:
    """What two hits must share to count as the same failure."""
    return finding.property, _VARYING.sub("_", finding.cause)
