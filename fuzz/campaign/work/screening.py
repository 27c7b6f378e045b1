"""Runs one batch under a short time limit, and sums up what its cases showed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ....model import Config, Function, InputError, Module, Scheduled
from ....properties import SEARCHES, Finding, LeftOut, Property, Undecided
from ...cases.search import Batch, Experience, Group, Reach
from ...findings import COMPARISONS, DEATHS, Judgement, Reproducer
from ...llvm import Llvm, logs
from ..workers import Fault
from .tools import Rules, Tools, tools_for

_SEARCHED_ONE_IN, _MODELLED_ONE_IN = 10, 4
_COST_OF_A_DOUBT, _COST_OF_A_HANG = 8, 400
"""In the time of cases that pass."""
_MOST_MODELLED = 1000
"""Instructions."""


@dataclass(frozen=True, slots=True, eq=False)
class Hit:
    text: str
    """The case, as MIR."""
    config: Config
    name: str
    finding: Finding
    key: str
    """Hits with one key are presumed to be one bug, until a sample shows otherwise."""


@dataclass(slots=True)
class BatchResult:
    checked: int = 0
    instructions: int = 0
    compared: int = 0
    hits: list[Hit] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter[str])
    oddities: list[tuple[str, str, str]] = field(default_factory=list)
    """The category (undecided, rejected or error), the reason and the case as MIR."""
    reach: Reach = field(default_factory=Reach)
    experience: Experience = field(default_factory=Experience)


def run_batch(rules: Rules, batch: Batch, is_deep: bool, first: int = 0) -> BatchResult:
    """Cases before `first` were counted earlier, and run only for the state they leave in LLVM."""
    tools, result = tools_for(rules, is_screening=True), BatchResult()
    for group in batch.groups():
        try:
            judgements = _judge(tools, group, group.module, is_deep)
        except (InputError, OSError, MemoryError):
            raise
        except Exception:
            judgements = _judge_one_by_one(tools, group, is_deep, result)
        for judgement in (j for j in judgements if group.numbers[j.function.name] >= first):
            _record(result, tools.quick.llvm, judgement, group, is_deep)
            extras = _extras(tools, group, judgement.function) if is_deep else ()
            result.compared += _is_compared(judgement, (*tools.quick.properties, *extras))
    return result


def _judge(tools: Tools, group: Group, module: Module, is_deep: bool) -> list[Judgement]:
    if not is_deep:
        return tools.quick.quickly(module, group.config)
    return tools.deep.fully(module, group.config, lambda function: _extras(tools, group, function))


def _extras(tools: Tools, group: Group, function: Function) -> tuple[Property, ...]:
    """These give only notes, and cost more than all else, so few cases get them."""
    number = group.numbers[function.name]
    is_modelled = number % _MODELLED_ONE_IN == 0 and function.size <= _MOST_MODELLED
    return SEARCHES * (number % _SEARCHED_ONE_IN == 0) + tools.with_model * is_modelled


def _judge_one_by_one(
    tools: Tools, group: Group, is_deep: bool, result: BatchResult
) -> list[Judgement]:
    """A fault of ours on one case must not end the night's run, or go unseen."""
    judgements = []
    for function in group.module.functions:
        try:
            judgements += _judge(tools, group, group.module.with_functions([function]), is_deep)
        except Exception as error:
            result.oddities.append(Fault.of(error).as_oddity(group.text(function)))
    return judgements


def _record(
    result: BatchResult, llvm: Llvm, judgement: Judgement, group: Group, is_deep: bool
) -> None:
    function, config = judgement.function, group.config
    if judgement.rejection:
        result.oddities.append(("rejected", judgement.rejection.message, group.text(function)))
        return
    result.checked += 1
    result.instructions += function.size
    if is_deep and (trace := judgement.outcome.trace):
        strategy = config.strategy(group.module.attributes(function))
        result.reach.add(trace, strategy, config.rewrites_mfma)
        result.experience.note_trace(trace, strategy, group, function)
    if doubt := next((v for v in judgement.verdicts if isinstance(v, Undecided)), None):
        reason = f"{doubt.property}: {doubt.reason}"
        result.oddities.append(("undecided", reason, group.text(function)))
    for verdict in judgement.verdicts:
        if isinstance(verdict, LeftOut):
            result.left_out[f"{verdict.property}: {verdict.reason}"] += 1
        elif isinstance(verdict, Finding):
            alone = group.module.with_functions([function])
            found = Reproducer.of(replace(verdict, witness=None), judgement, alone, config)
            profile = ", realistic" * found.is_realistic
            key = ", ".join([found.signature, *found.suspects]) + profile
            result.hits.append(Hit(group.text(function), config, function.name, found.finding, key))
            if verdict.property not in COMPARISONS:
                symptom = replace(found, config=Config()).signature + profile
                result.experience.note_hit(symptom, _cost(llvm, verdict), group, function)


def _cost(llvm: Llvm, finding: Finding) -> int:
    if finding.cause == logs.OVER_LIMIT:
        return _COST_OF_A_HANG
    return llvm.cost_of_a_death if finding.kind in DEATHS else _COST_OF_A_DOUBT


def _is_compared(judgement: Judgement, checks: Sequence[Property]) -> bool:
    is_open = any(
        v.property in COMPARISONS and not isinstance(v, Finding) for v in judgement.verdicts
    )
    is_asked = any(check.__name__ in COMPARISONS for check in checks)
    return is_asked and isinstance(judgement.outcome, Scheduled) and not is_open
