"""The pressure that a trace gives for a region, against our own count of the output."""

from collections.abc import Iterator

from ...model.trace import Attempt, Stage, Trace
from ..pressure import RegionPressure
from ..schedule import Schedule
from ..verdicts import Evidence, Finding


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
    blocks = trace.final_without_debug
    regions: dict[tuple[object, ...], list[RegionPressure]] = {}
    for region in schedule.pressure:
        if region.block < len(blocks):
            lines = blocks[region.block][region.span.start : region.span.stop]
            regions.setdefault((region.block, *lines), []).append(region)
    for attempt in latest.values():
        if len(matches := regions.get((attempt.block, *attempt.after), [])) == 1:
            yield attempt, matches[0]


def check_figures(schedule: Schedule, trace: Trace) -> Iterator[Finding]:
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
                place = region.block, region.span.start, region.span.stop
                evidence, rule = Evidence(detail=name, region=place), "pressure underestimated"
                yield Finding("invariant", rule, message, stage=attempt.stage, evidence=evidence)
                return
