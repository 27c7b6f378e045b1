"""Schedules a user's file under each of its configurations, and checks every function."""

from collections.abc import Iterator

from ...model import POST_RA, InputError, Scheduled
from ...properties import SLOW, LeftOut
from ...properties.comparing import NO_REGRESSION
from ...properties.comparing.regressions import SLOWER
from ..cases import Case
from ..cases.files import Overrides, Source
from ..cases.files.flags import VERIFY_SCHEDULER
from ..cases.files.stack_registers import REPAIR
from ..causes import Diagnosis, Triage
from ..findings import Course, Hit, Inherited, Judge, confirm, follow, with_needed_flags
from ..llvm import BuildChanged, logs
from ..store.results import Checked, Open, Reported, Results, Sides
from .lines import finding_line, function_line

NOT_SCHEDULED = "the scheduler skips it, for optnone, -O0 or a flag that switches it off"
TIMED = (SLOW, SLOWER)
"""Rules that go by the clock, and so cannot guide a reduction."""


def check_source(
    judge: Judge, triage: Triage, source: Source, overrides: Overrides, share: slice = slice(None)
) -> tuple[Results, list[Diagnosis]]:
    """With the diagnosis of each finding. Bad input is a result, so other files still count."""
    results, hits = Results(), list[Hit]()
    try:
        for case in source.cases(judge.builds, overrides, results.errors, share):
            hits += _hits(judge, source, case, overrides, results)
    except BuildChanged:
        raise
    except InputError as error:
        results.errors.append(error.in_file(source.path))
    diagnoses = [_diagnosis(judge, triage, hit) for hit in hits]
    for diagnosis in diagnoses:
        results.findings.append(reported := Reported.of(diagnosis, source.path))
        reported.line = finding_line(source, diagnosis.hit)
    for item in results.undecided:
        item.line = function_line(source, item.function)
    results.errors = list({str(error): error for error in results.errors}.values())
    results.notices += source.notices_with_path()
    return results, diagnoses


def _diagnosis(judge: Judge, triage: Triage, hit: Hit) -> Diagnosis:
    """No entry excuses what the old build does not do to this very function."""
    if not judge.is_patch and (diagnosis := triage.diagnose([hit])[0]).excuse:
        return diagnosis
    return Diagnosis.of(hit, judge.llvm.release)


def _hits(
    judge: Judge, source: Source, case: Case, overrides: Overrides, results: Results
) -> Iterator[Hit]:
    # That flag changes schedules, so one from a RUN line gets a second run, which can only crash.
    plain = case.without(VERIFY_SCHEDULER) if overrides.flags is None else case
    courses = follow(judge, plain)
    if plain.config != case.config:
        scheduled = [c for c in courses if isinstance(c.parts[0][1].outcome, Scheduled)]
        verified = judge.only().judge(case, {course.function: () for course in scheduled})
        for course, judgement in zip(scheduled, verified, strict=True):
            course.parts.append((case, judgement))
    if judge.is_patch and judge.other and judge.llvm.is_same_build(judge.other):
        if sorted(judge.old_config(case.config).flags) == sorted(case.config.flags):
            source.notices.append("both sides are one build with the same flags")
    for course in courses:
        name = course.function.name
        if course.rejection:
            results.errors.append(source.rejection(course.function, course.rejection))
        if course.rejection and not course.passes:
            continue
        source.notices += [REPAIR] if course.is_repaired else []
        _count(results, source.path, case, course)
        for hit, whole in course.hits(judge):
            if confirmed := _confirmed(judge, hit, whole):
                yield confirmed
            elif hit.finding.kind != "note" and hit.finding.rule != SLOWER:
                reason = f"seen once, but not in a second run: {hit.finding.message}"
                results.undecided.append(Open(source.path, name, hit.finding.property, reason))


def _count(results: Results, path: str, case: Case, course: Course) -> None:
    function, verdicts = course.function, course.verdicts
    caveat = next((v.reason for v in verdicts if isinstance(v, Inherited)), "")
    if not case.config.schedules(case.module.attributes(function)):
        what = "the pre-RA scheduler" if POST_RA.name in course.passes else "every property"
        verdicts.append(LeftOut(caveat := NOT_SCHEDULED, what))
    checked = Checked(path, function.name, str(case.config), caveat, passes=course.passes)
    if compared := course.compared:
        checked.standing, checked.costs = compared.standing or "", Sides(*compared.costs or ())
    if compiled := course.compiled:
        sides = [
            o if isinstance(o, Scheduled) else None
            for o in (compiled.outcome, compiled.old_outcome)
        ]
        checked.resources = Sides(*(side and side.resources for side in sides))
        checked.seconds = Sides(*((side and round(side.seconds, 3)) or None for side in sides))
    results.cases += 1
    results.checked.append(checked)
    results.add_open(path, function, verdicts)


def _confirmed(judge: Judge, hit: Hit, whole: Case) -> Hit | None:
    """What met the time limit has had its second try, and real figures need no second look."""
    if hit.finding.rule == logs.STUCK:
        return with_needed_flags(judge, hit)
    if hit.finding.rule == SLOWER:
        again = judge.only(NO_REGRESSION).judge(whole)
        return hit if any(f.rule == SLOWER for other in again for f in other.findings) else None
    is_measured = hit.finding.property == NO_REGRESSION and hit.case.config.in_pipeline
    return hit if hit.finding.rule == SLOW or is_measured else confirm(judge, hit, whole)
