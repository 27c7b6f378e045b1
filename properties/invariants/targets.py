"""Register pressure against what the scheduler recorded and aimed at."""

from collections.abc import Iterator

from ...model import plural, register_counts
from ...model.target import Cpu
from ...model.trace import Goal, Stage
from ..pressure import RegionPressure
from ..schedule import Schedule
from ..verdicts import NEED_TRACE, Evidence, Finding, LeftOut, Verdict
from .budgets import cpu_with_known_steps, least_waves
from .figures import check_figures, final_attempts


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
        yield from check_figures(schedule, trace)
        if trace.remat_goal:
            yield from _check_goal(trace.remat_goal, cpu)
    remat = trace.rematerialization if trace and trace.keeps_rematerialization else None
    target = remat.target_occupancy if remat else None
    if _promises_occupancy(schedule, cpu, recorded) and recorded > (target or 0):
        target = None
    elif not target:
        return
    promised = min(target or recorded, cpu.max_waves)
    for region in schedule.pressure:
        # LLVM does not look at a region of one instruction, unless it rematerializes.
        if (
            len(region.span) > (0 if target else 1)
            and (reached := region.best_occupancy(cpu)) < promised
        ):
            if not target and schedule.has_other_default():
                yield LeftOut("the recorded occupancy, as the default strategy is another one")
                return
            claim = "rematerializations are kept for" if target else "the recorded occupancy is"
            message = f"{claim} {plural(promised, 'wave')}, but {_describe(region, reached)}"
            stage = Stage.REMATERIALIZE if remat else ""
            rule = "occupancy out of reach"
            if trace and target and any(r is region for _, r in final_attempts(schedule, trace)):
                rule += " after rescheduling"
            evidence = Evidence(region=(region.block, region.span.start, region.span.stop))
            yield Finding("invariant", rule, message, stage=stage, evidence=evidence)
            return


def _check_goal(goal: Goal, cpu: Cpu) -> Iterator[Finding]:
    """With too loose a limit the stage stops early and loses the wave. The output cannot show
    that, as a stage that gains nothing is within its rights."""
    if (allowed := cpu.occupancy(goal.sgprs, goal.vgprs)) < goal.waves:
        message = (
            f"rematerialization aims at {plural(goal.waves, 'wave')} with {goal.sgprs} SGPRs "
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
    counts = register_counts(sgprs, vgprs + either, agprs)
    return f"a region of bb.{region.block} holds {counts}, which allow {waves}"
