"""Confirms a finding on its own, and works out which neighbours and flags it needs."""

from dataclasses import replace

from ...model import BACK_END, POST_RA, SCHEDULERS, Failed, Function
from ...model.trace import Stage
from ...properties import SLOW, Finding
from ...properties.comparing import AGREEMENT, NO_REGRESSION
from ..cases import Case
from ..cases.files import as_mir
from ..llvm import logs
from ..runs import Compiler, function_at
from .judge import Judge
from .records import Hit

_CHANGE_CODE = (Stage.REWRITE, Stage.REMATERIALIZE)


def confirm(judge: Judge, hit: Hit, whole: Case | None = None) -> Hit | None:
    """None if it does not come back, alone or after the functions before it in the whole case.

    Corrupted memory can fail in one way in a batch and in another way alone.
    """
    finding, judgement = hit.finding, judge.only(hit.finding.property).last(hit.case)
    # A note fails no run, so it cannot stand in for a failure.
    others = [f for f in judgement.findings if f.kind != "note" or finding.kind == "note"]
    if back := [other for other in others if other.is_like(finding)] or others:
        found = Hit(back[0], hit.case, judgement.outcome, hit.origin)
        found = found if back[0].is_like(finding) else narrowed(judge, found, hit.case)
    else:
        found = None
        if whole and whole.config == hit.case.config:
            found = (_in_whole_ir if whole.ir else _with_neighbours)(judge, hit, whole)
    return found and replace(with_needed_flags(judge, found), origin=found.origin or hit.origin)


def narrowed(judge: Judge, hit: Hit, whole: Case) -> Hit:
    """From a full compile to one pass alone, or else from IR to MIR, if that shows the same.

    MIR can be cured, and shrinks further. A regression keeps the figures of the user's own input.
    """
    finding, case = hit.finding, hit.case
    if finding.property == NO_REGRESSION and whole.ir:
        return replace(hit, case=replace(case, ir=whole.ir))
    if not case.config.in_pipeline or finding.property == NO_REGRESSION or finding.rule == SLOW:
        return hit
    compiler = Compiler(judge.llvm, judge.is_screening, {})
    for scheduler in (*SCHEDULERS, BACK_END):
        is_likely = finding.pass_name == scheduler.name or finding.property == AGREEMENT
        if is_likely and (case.ir or scheduler == POST_RA):
            stop = function_at(compiler.stop(case, scheduler.stop_before), case.function.name)
            if isinstance(stop, Failed):
                continue
            module, config = stop[0].with_functions([stop[1]]), case.config.for_pass(scheduler)
            mir = as_mir(module, config, judge.builds)
            mir = mir.through(BACK_END) if scheduler == BACK_END else mir
            if found := reproduce(judge, mir, replace(finding, pass_name=scheduler.name)):
                return replace(found, origin=hit)
    return hit


def _in_whole_ir(judge: Judge, hit: Hit, whole: Case) -> Hit | None:
    return reproduce(judge, replace(hit.case, ir=whole.ir), hit.finding)


def reproduce(judge: Judge, case: Case, finding: Finding) -> Hit | None:
    """The same failure from another stage is another bug, unless both stages only reorder."""
    judgement = judge.only(finding.property).last(case)
    for other in judgement.findings:
        stages = {finding.stage, other.stage}
        is_same_stage = len(stages) == 1 or not finding.stage or stages.isdisjoint(_CHANGE_CODE)
        if other.is_like(finding) and is_same_stage:
            return Hit(other, case, judgement.outcome)
    return None


def with_needed_flags(judge: Judge, hit: Hit) -> Hit:
    is_stuck = hit.finding.rule == logs.STUCK
    judge = replace(judge, is_screening=True) if is_stuck else judge
    for flag in hit.case.config.flags:
        if found := reproduce(judge, hit.case.without(flag), hit.finding):
            hit = replace(hit, case=found.case) if is_stuck else found
    return hit


def _with_neighbours(judge: Judge, hit: Hit, whole: Case) -> Hit | None:
    function, functions = hit.case.function, whole.module.functions
    earlier = functions[: [other.name for other in functions].index(function.name)]

    def attempt(neighbours: list[Function]) -> Hit | None:
        case = whole.with_functions([*neighbours, function])
        return reproduce(judge, case, hit.finding) if neighbours else None

    found, size = attempt(earlier), len(earlier)
    while found and size > 1:
        size = (size + 1) // 2
        for start in reversed(range(0, len(earlier), size)):
            if smaller := attempt(rest := earlier[:start] + earlier[start + size :]):
                earlier, found = rest, smaller
    return found
