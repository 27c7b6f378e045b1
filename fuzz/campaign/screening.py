"""A worker's first task: runs one batch under a short time limit, and sums up what it showed."""

from collections import Counter
from dataclasses import dataclass, field, replace

from ...generators import BATCH_SIZE
from ...model import POST_RA, Function, InputError, Scheduled
from ...properties import DEATHS, SEARCHES, Finding, LeftOut, Property, Undecided
from ...properties.comparing import COMPARISONS, Standing
from ..cases import Case
from ..cases.search import Batch, Experience, Group, Reach
from ..causes import Diagnosis, identify
from ..findings import Course, Hit, Judgement, follow
from ..llvm import logs
from ..store.state import Category
from ..workers import Fault
from .tools import Rules, Tools, tools_for

_SEARCHED_ONE_IN, _MODELLED_ONE_IN = 10, 4
_ALLOCATED_BATCH_IN, _ALLOCATED_CASE_IN = 8, 4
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
    allocated: int = 0
    compared: int = 0
    untouched: int = 0
    sightings: list[Sighting] = field(default_factory=list)
    left_out: Counter[LeftOut] = field(default_factory=Counter[LeftOut])
    oddities: list[tuple[Category, str, str]] = field(default_factory=list)
    """With the reason, and the case as MIR."""
    standings: Counter[Standing] = field(default_factory=Counter[Standing])
    estimated_standings: Counter[Standing] = field(default_factory=Counter[Standing])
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
    allocated = {f for f in functions if _is_allocated(group.numbers[f.name])}
    courses = follow(judge, case, extras, allocated)
    hits = [hit for course in courses for hit, _ in course.hits(judge)]
    diagnoses = tools.triage.diagnose(hits, case)
    result.tallies.update([tally for c in courses for tally in _tallies(tools, c, diagnoses)])
    for course in courses:
        judgement = course.parts[0][1]
        _record(result, course, group, is_deep)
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
        light = Hit(replace(hit.finding, witness=None), hit.case)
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


def _is_allocated(number: int) -> bool:
    """Enough of one batch to pay for the start of three more processes."""
    return number // BATCH_SIZE % _ALLOCATED_BATCH_IN == number % _ALLOCATED_CASE_IN == 0


def _tallies(
    tools: Tools, course: Course, diagnoses: list[Diagnosis]
) -> list[tuple[str, bool, bool]]:
    parts = [(case, judgement, judgement.old) for case, judgement in course.parts if judgement.old]
    if not parts or not tools.quick.other:
        return []

    def causes(case: Case, side: Judgement, findings: list[Finding], release: int) -> set[str]:
        failures = [f for f in findings if f.kind not in ("note", "divergence")]
        return {identify(hit, release).name for hit in side.hits(case, failures)}

    own = (d for d in diagnoses if d.hit.case.function.name == course.function.name)
    new = {d.cause.name for d in own if d.hit.finding.kind not in ("note", "divergence")}
    both, old = set[str](), set[str]()
    for case, ours, theirs in parts:
        shared = [f for f in ours.own_findings or () if f not in ours.findings]
        both |= causes(case, ours, shared, tools.quick.llvm.release)
        old |= causes(case, theirs, theirs.findings, tools.quick.other.release) | both
    return [(name, name in new | both, name in old) for name in sorted(new | old)]


def _record(result: BatchResult, course: Course, group: Group, is_deep: bool) -> None:
    judgement, verdicts = course.parts[0][1], course.verdicts
    function, config, schedule = judgement.function, group.case.config, judgement.schedule
    if judgement.rejection:
        result.oddities.append(("rejected", judgement.rejection.message, group.text(function)))
        return
    result.checked += 1
    result.instructions += function.size
    result.untouched += bool(schedule) and all(c.moves_nothing for c in schedule.changes)
    result.standings.update(filter(None, [course.compared and course.compared.standing]))
    result.estimated_standings.update(filter(None, [judgement.standing]))
    result.allocated += POST_RA.name in course.passes
    if is_deep and (trace := judgement.outcome.trace):
        strategy = config.strategy(group.case.module.attributes(function))
        result.reach.add(trace, strategy, config.rewrites_mfma)
        result.experience.note_trace(trace, strategy, group, function)
    if doubt := next((v for v in verdicts if isinstance(v, Undecided)), None):
        reason = f"{doubt.property}: {doubt.reason}"
        result.oddities.append(("undecided", reason, group.text(function)))
    result.left_out.update(v for v in verdicts if isinstance(v, LeftOut))
