"""A worker's tasks that make, replay and reduce the example that is kept of each cause."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

from ...model import PRE_RA, Failed
from ..cases import Case
from ..cases.files import Overrides, Source
from ..cases.files.flags import is_safe
from ..cases.search import Batch
from ..causes import Cause, Diagnosis, Triage
from ..findings import Hit, confirm, follow
from ..llvm import logs
from ..reduce import Budget, lit_test, reduce_hit
from ..store.results import Reported
from .tools import Rules, tools_for

_ADDRESS = re.compile(r"0x[0-9a-f]{8,}")


@dataclass(frozen=True, slots=True)
class Example:
    reported: Reported
    cause: Cause
    files: dict[str, str]
    """By suffix."""

    @classmethod
    def of(cls, diagnosis: Diagnosis) -> "Example":
        finding, outcome = diagnosis.hit.finding, diagnosis.hit.outcome
        files = {".mir": lit_test(diagnosis.hit), ".log": finding.message}
        if isinstance(outcome, Failed):
            files[".log"] = _ADDRESS.sub("0x...", outcome.log)
        elif outcome:
            files[".out"] = str(outcome.function)
        if finding.witness:
            files[".better"] = str(finding.witness)
        reported = Reported.of(diagnosis, "")
        reported.witness = None
        return cls(reported, diagnosis.cause, files)


def confirm_alike(
    rules: Rules, batch: Batch, alike: Sequence[Diagnosis]
) -> list[list[Example] | None]:
    """For each hit in turn until one proves to be what it seemed: its examples, or None if it does
    not come back. A case that only met the short time limit may have none."""
    tools, results = tools_for(rules), list[list[Example] | None]()
    for seen in alike:
        hit, judge = seen.hit, replace(tools.everything, is_screening=bool(seen.excuse))
        whole = next(g.case for g in batch.groups() if hit.case.function.name in g.numbers)
        if hit.case.config.in_pipeline:
            whole = whole.through(hit.case.config.scheduler)
        is_stuck = hit.finding.rule == logs.STUCK and not seen.excuse
        if is_stuck and (hits := judge.last(hit.case).hits(hit.case)):
            hits = [confirm(replace(judge, is_screening=True), other) or other for other in hits]
        elif back := confirm(judge, hit, whole):
            hits = [back]
        elif is_stuck:
            hits = []
        else:
            # Corrupted memory need not fail twice, and a known bug needs no proof.
            known = seen if seen.excuse else _corruption(tools.triage, hit, whole)
            results.append(known and [Example.of(known)])
            continue
        diagnoses = tools.triage.diagnose(hits)
        results.append([*map(Example.of, diagnoses)])
        if any((d.cause.name, d.excuse) == (seen.cause.name, seen.excuse) for d in diagnoses):
            break
    return results


def _corruption(triage: Triage, hit: Hit, whole: Case) -> Diagnosis | None:
    """By a known bug in this function or an earlier one."""
    if hit.case.config != whole.config:
        return None
    functions = whole.module.functions
    end = [function.name for function in functions].index(hit.case.function.name) + 1
    (found,) = triage.diagnose([replace(hit, case=whole.with_functions(functions[:end]))])
    return replace(found, hit=hit) if found.excuse and found.cause.corrupts_memory else None


def review(
    rules: Rules, tests: Sequence[tuple[str, Cause]]
) -> tuple[list[Example | None], list[str]]:
    """What the earlier findings are by today's known findings, and which of those are gone."""
    triage = tools_for(rules).triage
    hits = [_replayed(rules, text, cause) if text else None for text, cause in tests]
    return [hit and Example.of(triage.diagnose([hit])[0]) for hit in hits], triage.notices()


def reduce_example(
    rules: Rules, text: str, cause: Cause, budget: Budget
) -> tuple[Example | None, float]:
    """With the seconds that it took."""
    started, judge = time.monotonic(), tools_for(rules).everything
    hit = _replayed(rules, text, cause)
    reduced = hit and Diagnosis.of(reduce_hit([judge], hit, budget), judge.llvm.release)
    return reduced and Example.of(reduced), time.monotonic() - started


def _replayed(rules: Rules, text: str, cause: Cause) -> Hit | None:
    """The campaign's own flags are trusted, as those of a RUN line are not."""
    judge = replace(tools_for(rules).everything, is_screening=True)
    source = Source.of("finding", text.encode())
    flags = (*source.configs(Overrides())[0].flags, *filterfalse(is_safe, rules.flags or ()))
    case = next(source.cases([judge.llvm], Overrides(None, flags)))
    is_early = all(failure.passes == (PRE_RA.name,) for failure in cause.fails)
    (course,) = follow(judge, case, {case.function: ()}, () if is_early else None)
    hits = (hit for hit, _ in course.hits(judge) if cause.fails_like(hit.finding))
    hit = next(hits, None)
    # The neighbours that it needs stay with it.
    return hit and (replace(hit, case=case) if hit.case.config == case.config else hit)
