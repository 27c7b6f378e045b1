"""What a campaign's worker processes do. Each task depends only on its arguments."""

import os
import signal
import traceback
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache

from ...generators import BATCH_SIZE, CaseSource
from ...model import Config, Module, Scheduled
from ...properties import DEEP, QUICK, SEARCHES, Finding, LeftOut, Property, Undecided
from ..agreement import AGREEMENT, Agreement
from ..inputs import run_line
from ..judge import Judgement, judge, judge_quickly
from ..known import signatures_of
from ..llvm import Llvm, open_llvm, processes
from ..llvm.embedded.confine import die_with
from ..plugins import load_properties
from ..results import Reported
from ..shrink import Shrinker, lit_test
from ..triage import Reproducer, Triage, symptom
from .settings import Settings

_SEARCHED_PER_BATCH = 10


@dataclass(frozen=True, slots=True)
class Hit:
    case: int
    finding: Finding
    key: str
    """Hits with one key are presumed to be one bug, until a sample shows otherwise."""


@dataclass(slots=True)
class BatchResult:
    indices: range
    checked: int = 0
    instructions: int = 0
    is_deep: bool = False
    compared: int = 0
    hits: list[Hit] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter[str])
    oddities: list[tuple[str, str, str]] = field(default_factory=list)
    """The category (undecided, rejected or error), the reason and the case as MIR."""


@dataclass(frozen=True, slots=True)
class Confirmed:
    reported: Reported
    text: str
    log: str


def start_worker(parent: int) -> None:
    def leave(*_: object) -> None:
        processes.kill_all()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, leave)
    die_with(parent, signal.SIGTERM)


@cache
def _tools(settings: Settings) -> tuple[Llvm, tuple[Property, ...]]:
    """The LLVM, and the properties that the user added."""
    own = load_properties(settings.properties)
    if settings.against:
        own = (*own, Agreement(settings.llvm, settings.against, settings.limits))
    return open_llvm(settings.llvm, settings.limits), own


@cache
def _deep_properties(settings: Settings) -> tuple[Property, ...]:
    """The model predicts the embedded LLVM only."""
    properties = (*QUICK, *DEEP, *_tools(settings)[1])
    if settings.llvm == "embedded" and not settings.against:
        return (*properties, Agreement(settings.llvm, "model", settings.limits, is_asked=False))
    return properties


def run_batch(settings: Settings, source: CaseSource, indices: range) -> BatchResult:
    llvm, _ = _tools(settings)
    llvm.limits = settings.limits.for_screening()
    module, config = source.cases(indices), source.config(indices[0])
    result = BatchResult(indices, is_deep=settings.is_deep(indices[0] // BATCH_SIZE))
    try:
        judgements = list(zip(indices, _judge(settings, module, config, indices), strict=True))
    except Exception:
        judgements = _judge_one_by_one(settings, module, config, result)
    properties = _deep_properties(settings) if result.is_deep else _tools(settings)[1]
    is_compared = any(check.__name__ == AGREEMENT for check in properties)
    for index, judgement in judgements:
        _record(result, index, judgement, module, config, is_compared)
    return result


def _judge(settings: Settings, module: Module, config: Config, indices: range) -> list[Judgement]:
    llvm, own = _tools(settings)
    if not settings.is_deep(indices[0] // BATCH_SIZE):
        return judge_quickly(llvm, module, config, (*QUICK, *own))
    searched = {
        f.name
        for i, f in zip(indices, module.functions, strict=True)
        if i % BATCH_SIZE < _SEARCHED_PER_BATCH
    }
    return judge(llvm, module, config, _deep_properties(settings), searched=searched)


def _judge_one_by_one(
    settings: Settings, module: Module, config: Config, result: BatchResult
) -> list[tuple[int, Judgement]]:
    """A fault of ours on one case must not end the night's run, or go unseen."""
    judgements = []
    for index, function in zip(result.indices, module.functions, strict=True):
        alone = module.with_functions([function])
        try:
            judgements.append((index, _judge(settings, alone, config, range(index, index + 1))[0]))
        except Exception as error:
            comment = "".join(f"# {line}\n" for line in traceback.format_exc().splitlines())
            reason = f"{type(error).__name__}: {error}"
            result.oddities.append(("error", reason, f"{run_line(config)}{comment}{alone}"))
    return judgements


def _record(
    result: BatchResult,
    index: int,
    judgement: Judgement,
    module: Module,
    config: Config,
    is_compared: bool,
) -> None:
    def odd(category: str, reason: str) -> None:
        text = run_line(config) + str(module.with_functions([judgement.function]))
        result.oddities.append((category, reason, text))

    if judgement.rejection:
        odd("rejected", judgement.rejection.message)
        return
    result.checked += 1
    result.instructions += judgement.function.size
    result.compared += is_compared and _has_agreement_verdict(judgement)
    for verdict in judgement.verdicts:
        if isinstance(verdict, Undecided):
            odd("undecided", f"{verdict.property}: {verdict.reason}")
        elif isinstance(verdict, LeftOut):
            result.left_out[f"{verdict.property}: {verdict.reason}"] += 1
        else:
            key = " ".join([*symptom(verdict), *config.flags])
            result.hits.append(Hit(index, replace(verdict, witness=None), key))


def _has_agreement_verdict(judgement: Judgement) -> bool:
    is_open = any(
        v.property == AGREEMENT and not isinstance(v, Finding) for v in judgement.verdicts
    )
    return isinstance(judgement.outcome, Scheduled) and not is_open


def confirm_hit(settings: Settings, source: CaseSource, hit: Hit) -> Confirmed | None:
    return _confirmed(_reproducer(settings, source, hit))


def shrink_hit(
    settings: Settings, source: CaseSource, hit: Hit, deadline: float
) -> Confirmed | None:
    llvm, _ = _tools(settings)
    found = _reproducer(settings, source, hit)
    shrinker = Shrinker(settings.llvm, settings.limits, deadline=deadline)
    return _confirmed(found and shrinker.shrink(llvm, found, _deep_properties(settings)))


def _reproducer(settings: Settings, source: CaseSource, hit: Hit) -> Reproducer | None:
    llvm, _ = _tools(settings)
    llvm.limits = settings.limits
    triage, config = Triage(llvm, (*_deep_properties(settings), *SEARCHES)), source.config(hit.case)
    alone = source.case(hit.case)
    found = triage.confirm(alone, alone.functions[0], config, hit.finding)
    if not found and hit.case % BATCH_SIZE:
        batch = source.cases(range(hit.case - hit.case % BATCH_SIZE, hit.case + 1))
        found = triage.confirm(batch, batch.functions[-1], config, hit.finding)
    return found


def _confirmed(found: Reproducer | None) -> Confirmed | None:
    return found and Confirmed(Reported.of(found, ""), lit_test(found), found.log)


def known_signatures(settings: Settings, path: str) -> set[str]:
    llvm, own = _tools(settings)
    llvm.limits = settings.limits
    return signatures_of(llvm, path, own)
