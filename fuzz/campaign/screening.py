"""A worker's first task: runs one batch under a short time limit, and sums up what it showed."""

from collections import Counter
from dataclasses import dataclass, field, replace

from ...model import Function, InputError, Scheduled
from ...properties import DEATHS, SEARCHES, Finding, LeftOut, Property, Undecided
from ...properties.comparing import COMPARISONS, Standing
from ..cases import Case
from ..cases.search import Batch, Experience, Group, Reach
from ..causes import Diagnosis, identify
from ..findings import Judgement
from ..llvm import logs
from ..store.state import Category
from .tools import Rules, Tools, tools_for
from .workers import Fault

_SEARCHED_ONE_IN, _MODELLED_ONE_IN = 10, 4
_COST_OF_A_DOUBT, _COST_OF_A_HANG = 8, 400
"""In the time of cases that pass."""
_MOST_MODELLED = 1000
"""Instructions."""


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    diagnosis: Diagnosis
    is_realistic: bool


@dataclass(slots=True)
class BatchResult:
    checked: int = 0
    instructions: int = 0
    compared: int = 0
    untouched: int = 0
    sightings: list[Sighting] = field(default_factory=list)
    left_out: Counter[LeftOut] = field(default_factory=Counter[LeftOut])
    oddities: list[tuple[Category, str, str]] = field(default_factory=list)
    """With the reason, and the case as MIR."""
    standings: Counter[Standing] = field(default_factory=Counter[Standing])
    tallies: Counter[tuple[str, bool, bool]] = field(
        default_factory=Counter[tuple[str, bool, bool]]
    )
    """By a cause's name, and whether the new and the old build hit it."""
    reach: Reach = field(default_factory=Reach)
    experience: Experience = field(default_factory=Experience)


def run_batch(rules: Rules, batch: Batch, is_deep: bool, first: int = 0) -> BatchResult:
    """Cases before `first` were counted earlier, and run only for the state they leave in LLVM."""
    tools, result = tools_for(rules), BatchResult()
    for group in batch.groups():
        functions = [f for f in group.case.module.functions if group.numbers[f.name] >= first]
        try:
            _check(tools, group, group.case, functions, is_deep, result)
        except (InputError, OSError, MemoryError):
            raise
        except Exception:
            # A fault of ours on one case must not end the night's run, or go unseen.
            for function in functions:
                try:
                    _check(
                        tools,
                        group,
                        group.case.with_functions([function]),
                        [function],
                        is_deep,
                        result,
                    )
                except InputError:
                    raise
                except Exception as error:
                    result.oddities.append(Fault.of(error).as_oddity(group.text(function)))
    return result


def _check(
    tools: Tools, group: Group, case: Case, functions: list[Function], is_deep: bool,
    result: BatchResult,
) -> None:  # fmt: skip
    """All that can go wrong comes before the result changes."""
    judge = tools.deep if is_deep else tools.quick
    extras = {f: _extras(tools, group.numbers[f.name], f) if is_deep else () for f in functions}
    judgements = judge.judge(case, extras)
    diagnoses = tools.triage.diagnose([hit for j in judgements for hit in j.hits(case)], case)
    result.tallies.update(
        [tally for j in judgements for tally in _tallies(tools, case, j, diagnoses)]
    )
    for judgement in judgements:
        _record(result, judgement, group, is_deep)
        is_asked = any(
            p.name in COMPARISONS for p in (*judge.properties, *extras[judgement.function])
        )
        gaps = [
            v
            for v in judgement.verdicts
            if v.property in COMPARISONS and not isinstance(v, Finding)
        ]
        result.compared += is_asked and isinstance(judgement.outcome, Scheduled) and not gaps
    for diagnosis in diagnoses:
        hit, is_realistic = diagnosis.hit, diagnosis.hit.case.is_realistic
        light = replace(hit, finding=replace(hit.finding, witness=None), outcome=None)
        result.sightings.append(Sighting(replace(diagnosis, hit=light), is_realistic))
        if hit.finding.property not in COMPARISONS:
            cost = judge.llvm.cost_of_a_death if hit.finding.kind in DEATHS else _COST_OF_A_DOUBT
            cost = _COST_OF_A_HANG if hit.finding.rule in (logs.STUCK, logs.OUT_OF_MEMORY) else cost
            shape = diagnosis.cause.name + (
                "" if is_realistic else ", with dead code or undef reads"
            )
            result.experience.note_hit(shape, cost, group, hit.case.function)


def _extras(tools: Tools, number: int, function: Function) -> tuple[Property, ...]:
    """These give only notes, and cost more than all else, so few cases get them."""
    is_modelled = number % _MODELLED_ONE_IN == 0 and function.size <= _MOST_MODELLED
    searches = SEARCHES if number % _SEARCHED_ONE_IN == 0 else ()
    return searches + tools.with_model if is_modelled else searches


def _tallies(
    tools: Tools, case: Case, judgement: Judgement, diagnoses: list[Diagnosis]
) -> list[tuple[str, bool, bool]]:
    if not judgement.old or not tools.quick.other:
        return []

    def causes(side: Judgement, findings: list[Finding], release: int) -> set[str]:
        failures = [f for f in findings if f.kind not in ("note", "divergence")]
        return {identify(hit, release).name for hit in side.hits(case, failures)}

    shared = [f for f in judgement.own_findings or () if f not in judgement.findings]
    own = (d for d in diagnoses if d.hit.case.function.name == judgement.function.name)
    new = {d.cause.name for d in own if d.hit.finding.kind not in ("note", "divergence")}
    both = causes(judgement, shared, tools.quick.llvm.release)
    old = causes(judgement.old, judgement.old.findings, tools.quick.other.release) | both
    return [(name, name in new | both, name in old) for name in sorted(new | old)]


def _record(result: BatchResult, judgement: Judgement, group: Group, is_deep: bool) -> None:
    function, config, schedule = judgement.function, group.case.config, judgement.schedule
    if judgement.rejection:
        result.oddities.append(("rejected", judgement.rejection.message, group.text(function)))
        return
    result.checked += 1
    result.instructions += function.size
    result.untouched += bool(schedule) and all(c.moves_nothing for c in schedule.changes)
    result.standings.update(filter(None, [judgement.standing]))
    if is_deep and (trace := judgement.outcome.trace):
        strategy = config.strategy(group.case.module.attributes(function))
        result.reach.add(trace, strategy, config.rewrites_mfma)
        result.experience.note_trace(trace, strategy, group, function)
    if doubt := next((v for v in judgement.verdicts if isinstance(v, Undecided)), None):
        reason = f"{doubt.property}: {doubt.reason}"
        result.oddities.append(("undecided", reason, group.text(function)))
    result.left_out.update(v for v in judgement.verdicts if isinstance(v, LeftOut))
