"""Finds from the trace which stage caused a finding."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from ..model import Failed, Function
from ..model.trace import Lines, Stage, Trace
from .reflagging import with_true_flags
from .schedule import Schedule
from .verdicts import Finding, Verdict

_REGISTER = re.compile(r"%\d+\b")


def guilty_stage(
    schedule: Schedule, check: Callable[[Schedule], Iterable[Verdict]], finding: Finding
) -> str:
    """Replays the stages that only reorder, and checks the property after each."""
    trace = schedule.trace
    if not trace or not trace.attempts:
        return ""
    function, lines = schedule.before, [list(block) for block in trace.initial]
    stage = ""
    for stage, attempts in groupby(trace.attempts, key=lambda attempt: attempt.stage):
        if stage in (Stage.REWRITE, Stage.REMATERIALIZE):
            break
        for attempt in attempts:
            function = _reorder(function, lines, attempt.block, attempt.before, attempt.result)
        partial = replace(schedule, after=with_true_flags(function))
        if any(isinstance(v, Finding) and v.is_like(finding) for v in check(partial)):
            return stage
    if trace.rematerialization and (not trace.has_rewritten or finding.evidence.is_moved):
        return Stage.REMATERIALIZE
    return Stage.REWRITE if trace.has_rewritten else stage


def _reorder(
    function: Function, lines: list[Lines], block: int, old: Lines, new: Lines
) -> Function:
    """Applies one traced reordering to the function, and to its traced lines."""
    if block >= min(len(lines), len(function.blocks)) or sorted(old) != sorted(new):
        return function
    instructions = list(function.blocks[block].instructions)
    code = [at for at, line in enumerate(lines[block]) if not line.startswith("DBG_")]
    for start in range(len(code) if len(instructions) == len(lines[block]) else 0):
        places: Sequence[int] = code[start : start + len(old)]
        if lines[block][code[start]] == old[0] and [lines[block][at] for at in places] == old:
            waiting = {line: [] for line in old}
            for at in reversed(places):
                waiting[lines[block][at]].append(instructions[at])
            for at, line in zip(places, new, strict=True):
                instructions[at], lines[block][at] = waiting[line].pop(), line
            break
    blocks = list(function.blocks)
    blocks[block] = blocks[block].with_instructions(instructions)
    return Function(function.name, function.header, blocks)


def failing_stage(failure: Failed) -> str:
    """The stage that crashed, or the last to touch a register that the verifier objects to."""
    trace = failure.trace
    if not trace:
        return ""
    if failure.kind == "crash":
        return trace.last_stage
    return _last_to_touch(trace, set(failure.registers)) if failure.log else ""


def _last_to_touch(trace: Trace, registers: set[str]) -> str:
    def mentions(lines: Iterable[str]) -> list[str]:
        return [line for line in lines if not registers.isdisjoint(_REGISTER.findall(line))]

    old, new = ([line for block in dump for line in block] for dump in (trace.initial, trace.final))
    remat = trace.rematerialization
    if remat and not registers.isdisjoint(remat.registers):
        return Stage.REMATERIALIZE
    if sorted(mentions(old)) != sorted(mentions(new)):
        rewritten = [line for a in trace.attempts if a.stage == Stage.REWRITE for line in a.before]
        if trace.has_rewritten and (not remat or mentions(rewritten)):
            return Stage.REWRITE
        if remat and not mentions(old):
            return Stage.REMATERIALIZE
    moved = (a.stage for a in trace.attempts if mentions(a.before) != mentions(a.after))
    return next(moved, trace.attempts[0].stage if trace.attempts else "")
