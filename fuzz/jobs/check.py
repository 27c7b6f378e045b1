"""Schedules a user's file under each of its configurations, and checks every function."""

from collections.abc import Iterator

from ...model import InputError, Scheduled
from ...properties import SLOW, LeftOut
from ...properties.comparing import Standing
from ..cases import Case
from ..cases.files import Overrides, Source
from ..cases.files.flags import VERIFY_SCHEDULER
from ..causes import Diagnosis, Triage
from ..findings import Hit, Inherited, Judge, Judgement, confirm, with_needed_flags
from ..llvm import BuildChanged, logs
from ..store.results import Checked, Open, Reported, Results
from .lines import finding_line, function_line

NOT_SCHEDULED = "the scheduler skips it, for optnone or -enable-misched=false"


def check_source(
    judge: Judge, triage: Triage, source: Source, overrides: Overrides
) -> tuple[Results, list[Diagnosis]]:
    """With the diagnosis of each finding. Bad input is a result, so other files still count."""
    results, hits = Results(), list[Hit]()
    try:
        for case in source.cases(judge.builds, overrides, results.errors):
            earlier = list(hits) if case.ir else []
            for hit in _hits(judge, source, case, overrides, results):
                name = hit.case.function.name
                if not any(
                    o.case.function.name == name and o.finding.is_like(hit.finding) for o in earlier
                ):
                    hits.append(hit)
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
    judgements = judge.judge(plain)
    second = judge.only().judge(case) if plain.config != case.config else judgements
    for judgement, verified in zip(judgements, second, strict=True):
        function = judgement.function
        if judgement.rejection:
            results.errors.append(source.rejection(function, judgement.rejection))
            continue
        parts = [(judgement, plain)]
        if verified is not judgement and isinstance(judgement.outcome, Scheduled):
            parts.append((verified, case))
        _count(results, source.path, case, [part for part, _ in parts])
        for part, whole in parts:
            for hit in part.hits(whole):
                if confirmed := _confirmed(judge, hit, whole):
                    yield confirmed
                elif hit.finding.kind != "note":
                    reason = f"seen once, but not in a second run: {hit.finding.message}"
                    results.undecided.append(
                        Open(source.path, function.name, hit.finding.property, reason)
                    )


def _count(results: Results, path: str, case: Case, parts: list[Judgement]) -> None:
    function, standings = parts[0].function, [part.standing for part in parts]
    verdicts = [verdict for part in parts for verdict in part.verdicts]
    caveat = next((v.reason for v in verdicts if isinstance(v, Inherited)), "")
    standing = Standing.BROKEN if Standing.BROKEN in standings else standings[0] or ""
    if case.ir:
        # Its MIR came just before, and is what is counted.
        own = next((c for c in reversed(results.checked) if c.function == function.name), None)
        if own and standing is Standing.BROKEN:
            own.standing = standing
    else:
        if not case.config.schedules(case.module.attributes(function)):
            verdicts.append(LeftOut(caveat := NOT_SCHEDULED, "every property"))
        results.cases += 1
        results.checked.append(Checked(path, function.name, str(case.config), caveat, standing))
    results.add_open(path, function, verdicts)


def _confirmed(judge: Judge, hit: Hit, whole: Case) -> Hit | None:
    """What met the time limit has had its second try."""
    if hit.finding.rule == logs.STUCK:
        return with_needed_flags(judge, hit)
    return hit if hit.finding.rule == SLOW else confirm(judge, hit, whole)
