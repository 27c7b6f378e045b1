"""What a campaign's workers do. Each task depends only on its arguments."""

import math
import threading
import time
import traceback
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from ...model import Config, Function, InputError, Module, Scheduled, read_module
from ...properties import DEEP, QUICK, SEARCHES, Finding, LeftOut, Property, Undecided
from ..judging import COMPARISONS, Baseline, Judgement, Reproducer, Setup, Triage
from ..known import Entry, KnownList
from ..llvm import Llvm, logs, open_scheduler
from ..results import Reported
from ..search import Batch, Experience, Group, Reach
from ..shrink import Shrinker, lit_test

_SEARCHED_ONE_IN, _MODELLED_ONE_IN = 10, 4
_COST_OF_A_DOUBT, _COST_OF_A_HANG = 8, 400
"""In the time of cases that pass."""
_SHRINKING_SECONDS = (1, 15)
_MOST_MODELLED = 1000
"""Instructions."""


@dataclass(frozen=True, slots=True)
class Rules:
    """What every task of a campaign is told."""

    setup: Setup
    version: str
    known: tuple[Entry, ...] = ()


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


@dataclass(frozen=True, slots=True)
class Confirmed:
    reported: Reported
    files: dict[str, str]
    """By suffix."""
    reproducer: Reproducer


class _Tools:
    """They live as long as the worker, whose end ends their processes."""

    def __init__(self, rules: Rules) -> None:
        self.setup = setup = rules.setup
        self._stack = ExitStack()
        self.quick = self._stack.enter_context(setup.open(QUICK))
        if self.quick.llvm.version != rules.version:
            raise InputError(f"a worker has {self.quick.llvm.version}, and not {rules.version}")
        self.deep = self.quick.plus(*DEEP)
        self.with_model: tuple[Property, ...] = ()
        # The model predicts the embedded LLVM only.
        if setup.llvm == "embedded" and not setup.against:
            self.with_model = (self._agrees_with_model(),)
        self.everything = self.deep.plus(*SEARCHES, *self.with_model)
        self.known = KnownList(self.deep)

    def _agrees_with_model(self) -> Property:
        model = open_scheduler("model", self.setup.limits)
        return Baseline(model, self.setup.llvm, is_asked=False).agreement

    def limit(self, is_screening: bool) -> None:
        limits = self.setup.limits.for_screening() if is_screening else self.setup.limits
        self.quick.llvm.limits = limits
        if self.quick.baseline:
            self.quick.baseline.llvm.limits = limits

    def close(self) -> None:
        self._stack.close()


_THREAD = threading.local()


def _tools(rules: Rules, is_screening: bool = False) -> _Tools:
    """A cluster's worker has several threads, and serves one campaign after another."""
    if getattr(_THREAD, "key", None) != (key := (rules.setup, rules.version)):
        if hasattr(_THREAD, "tools"):
            _THREAD.tools.close()
        _THREAD.tools, _THREAD.key = _Tools(rules), key
    _THREAD.tools.limit(is_screening)
    return _THREAD.tools


def run_batch(rules: Rules, batch: Batch, is_deep: bool, first: int = 0) -> BatchResult:
    """Cases before `first` were counted earlier, and run only for the state they leave in LLVM."""
    tools, result = _tools(rules, is_screening=True), BatchResult()
    for group in batch.groups():
        try:
            judgements = _judge(tools, group, group.module, is_deep)
        except (InputError, OSError, MemoryError):
            raise
        except Exception:
            judgements = _judge_one_by_one(tools, group, is_deep, result)
        for judgement in (j for j in judgements if group.numbers[j.function.name] >= first):
            _record(result, tools.quick.llvm, judgement, group, is_deep)
            checks = (*tools.quick.properties, *_extras(tools, group, judgement.function) * is_deep)
            result.compared += _is_compared(judgement, checks)
    return result


def _judge(tools: _Tools, group: Group, module: Module, is_deep: bool) -> list[Judgement]:
    if not is_deep:
        return tools.quick.quickly(module, group.config)
    return tools.deep.fully(module, group.config, lambda function: _extras(tools, group, function))


def _extras(tools: _Tools, group: Group, function: Function) -> tuple[Property, ...]:
    """These give only notes, and cost more than all else, so few cases get them."""
    number = group.numbers[function.name]
    is_modelled = number % _MODELLED_ONE_IN == 0 and function.size <= _MOST_MODELLED
    return SEARCHES * (number % _SEARCHED_ONE_IN == 0) + tools.with_model * is_modelled


def _judge_one_by_one(
    tools: _Tools, group: Group, is_deep: bool, result: BatchResult
) -> list[Judgement]:
    """A fault of ours on one case must not end the night's run, or go unseen."""
    judgements = []
    for function in group.module.functions:
        try:
            judgements += _judge(tools, group, group.module.with_functions([function]), is_deep)
        except Exception as error:
            comment = "".join(f"# {line}\n" for line in traceback.format_exc().splitlines())
            reason = f"{type(error).__name__}: {error}"
            result.oddities.append(("error", reason, comment + group.text(function)))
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
    for verdict in judgement.verdicts:
        if isinstance(verdict, Undecided):
            reason = f"{verdict.property}: {verdict.reason}"
            result.oddities.append(("undecided", reason, group.text(function)))
        elif isinstance(verdict, LeftOut):
            result.left_out[f"{verdict.property}: {verdict.reason}"] += 1
        else:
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
    return llvm.cost_of_a_death if finding.kind in ("crash", "invalid-mir") else _COST_OF_A_DOUBT


def _is_compared(judgement: Judgement, checks: Sequence[Property]) -> bool:
    is_open = any(
        v.property in COMPARISONS and not isinstance(v, Finding) for v in judgement.verdicts
    )
    is_asked = any(check.__name__ in COMPARISONS for check in checks)
    return is_asked and isinstance(judgement.outcome, Scheduled) and not is_open


def confirm_hit(rules: Rules, batch: Batch, hit: Hit) -> Confirmed | None:
    """The batch is made again only if the case passes alone."""
    triage, alone = Triage(_tools(rules).everything), read_module(hit.text)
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
    return _confirmed(rules, shrinker.shrink(_tools(rules).everything, found))


def _confirmed(rules: Rules, found: Reproducer) -> Confirmed:
    reported = Reported.of(found, "")
    reported.mark_known(_tools(rules).known.name_for(found.signature, rules.known))
    files = {".mir": lit_test(found), ".log": found.log}
    return Confirmed(reported, files | ({".out": str(found.output)} if found.output else {}), found)


def review_known(rules: Rules, findings: Sequence[Reported]) -> tuple[list[str], list[str]]:
    """For a run that starts: which entry excuses each earlier finding, and which are gone."""
    known = _tools(rules).known
    names = [known.name_for(finding.signature, rules.known) for finding in findings]
    return names, known.notices(rules.known)
