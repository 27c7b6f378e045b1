"""Register pressure against what the scheduler recorded and aimed at."""

from collections.abc import Iterator

from ...model.target import Cpu
from ...model.trace import Attempt, Goal, Stage, Trace
from ..pressure import RegionPressure
from ..schedule import Schedule
from ..verdicts import NEED_TRACE, Finding, LeftOut, Verdict
from .budgets import cpu_with_known_steps, least_waves


def pressure_targets(schedule: Schedule) -> Iterator[Verdict]:
    """By our own liveness, rematerializations that are kept for occupancy meet their target in
    every region; under the max-occupancy strategy, every scheduled region can reach the recorded
    occupancy; LLVM's own figures for a region are no lower than its true pressure; and the
    register counts that rematerialization aims at allow the waves that it aims at."""
    cpu, trace, recorded = cpu_with_known_steps(schedule), schedule.trace, schedule.after.occupancy
    if not cpu or not recorded:
        yield LeftOut("the occupancy steps of this CPU or mode are not known")
        return
    if trace is None:
        yield LeftOut(f"pressure figures and targets {NEED_TRACE}")
    else:
        yield from _check_figures(schedule, trace)
        if trace.remat_goal:
            yield from _check_goal(trace.remat_goal, cpu)
    remat = trace.rematerialization if trace and trace.keeps_rematerialization else None
    target = remat.target_occupancy if remat else None
    promised = min(target or recorded, cpu.max_waves)
    if not target and not _promises_occupancy(schedule, cpu, recorded):
        return
    for region in schedule.pressure:
        # LLVM does not look at a region of one instruction, unless it rematerializes.
        if (
            len(region.span) > (0 if target else 1)
            and (reached := region.best_occupancy(cpu)) < promised
        ):
            claim = "rematerializations are kept for" if target else "the recorded occupancy is"
            message = f"{claim} {promised} waves, but {_describe(region, reached)}"
            stage = Stage.REMATERIALIZE if remat else ""
            cause = "occupancy out of reach"
            if trace and remat and any(r is region for _, r in final_attempts(schedule, trace)):
                cause += " after rescheduling"
            yield Finding("invariant", cause, message, stage=stage)
            return


def _check_goal(goal: Goal, cpu: Cpu) -> Iterator[Finding]:
    """With too loose a limit the stage stops early and loses the wave. The output cannot show
    that, as a stage that gains nothing is within its rights."""
    if (allowed := cpu.occupancy(goal.sgprs, goal.vgprs)) < goal.waves:
        message = (
            f"rematerialization aims at {goal.waves} waves with {goal.sgprs} SGPRs "
            f"and {goal.vgprs} VGPRs, which allow {allowed}"
        )
        yield Finding(
            "invariant", "limits miss their occupancy", message, stage=Stage.REMATERIALIZE
        )


def _promises_occupancy(schedule: Schedule, cpu: Cpu, recorded: int) -> bool:
    """The least occupancy that a function asks for is reached by spilling, not by scheduling.

    A relaxed target lets a region stay below the recorded occupancy on purpose.
    """
    return (
        schedule.strategy == "max-occupancy"
        and not schedule.config.is_on("amdgpu-schedule-relaxed-occupancy")
        and recorded > least_waves(schedule, cpu.wave_size)
        and schedule.config.schedules(schedule.attributes)
    )


def _describe(region: RegionPressure, waves: int) -> str:
    sgprs, vgprs, agprs, either = region.peak
    counts = f"{sgprs} SGPRs, {vgprs + either} VGPRs and {agprs} AGPRs"
    return f"a region of bb.{region.block} holds {counts}, which allow {waves}"


def final_attempts(schedule: Schedule, trace: Trace) -> Iterator[tuple[Attempt, RegionPressure]]:
    """Each region of the output whose order and live registers are those of a traced attempt."""
    changed_by = Stage.REMATERIALIZE if trace.keeps_rematerialization else None
    latest: dict[int, Attempt] = {}
    for attempt in trace.attempts:
        if attempt.stage == Stage.REWRITE and all(
            a.stage != Stage.REWRITE for a in latest.values()
        ):
            latest.clear()
        if not attempt.is_reverted and changed_by in (None, attempt.stage):
            if changed_by or attempt.stage != Stage.REMATERIALIZE:
                latest[attempt.region] = attempt
    blocks = [[line for line in block if not line.startswith("DBG_")] for block in trace.final]
    regions: dict[tuple[object, ...], list[RegionPressure]] = {}
    for region in schedule.pressure:
        if region.block < len(blocks):
            lines = blocks[region.block][region.span.start : region.span.stop]
            regions.setdefault((region.block, *lines), []).append(region)
    for attempt in latest.values():
        if len(matches := regions.get((attempt.block, *attempt.after), [])) == 1:
            yield attempt, matches[0]


def _check_figures(schedule: Schedule, trace: Trace) -> Iterator[Finding]:
    for attempt, region in final_attempts(schedule, trace):
        if not (said := attempt.pressure_after):
            continue
        for name, theirs, ours in (
            ("SGPRs", said.sgprs, max(point.sgprs for point in region.points)),
            ("VGPRs", said.vgprs, max(point.vgprs for point in region.points)),
            ("AGPRs", said.agprs, max(point.agprs for point in region.points)),
        ):
            if theirs < ours:
                message = (
                    f"LLVM counts {theirs} {name} in region {attempt.region}, where {ours} are live"
                )
                yield Finding("invariant", "pressure underestimated", message, stage=attempt.stage)
                return
