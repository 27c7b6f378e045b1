"""118722: a draft of rematerialization that plans for spills and occupancy in one pass.

Follows that pull request's change to `PreRARematStage` in `GCNSchedStrategy.cpp`.
"""

from collections.abc import Iterable

from ...target import count_words
from ...trace import Rematerialization, Stage
from ...wording import plural
from ..code.program import Region
from ..registers.regions import record_live_outs
from ..stages import rules
from ..stages.remat_candidates import Candidate
from ..stages.remat_edits import RematEditor
from ..stages.run import Run, by_rule
from .cached_bits import BitKeeper
from .excess_counts import Need, need_of
from .scored_remat import SearchInCodeOrder


class ExcessPressure(BitKeeper):
    def __init__(self, combines_objectives: bool = True) -> None:
        super().__init__()
        self._combines_objectives = combines_objectives

    def rematerialize(self, run: Run) -> None:
        run.begin(Stage.REMATERIALIZE)
        needs = self._needs(run)
        if len(run.program.regions) < 2 or not (work := _open_needs(run, needs)):
            run.decide("skipped: there is only one region, or no marked one has VGPRs to save")
            return
        record_live_outs(run.program, run.liveness)
        search = SearchInCodeOrder(run.program, run.liveness, run.info.allocatable_words)
        classes = run.program.classes
        plan, is_complete = _plan(
            work, (c for c in search.candidates() if classes[c.register].bank == "vgpr")
        )
        if not plan:
            run.decide("the candidates neither gain a wave nor avoid a spill")
            return
        gains_a_wave = is_complete and all(need.for_a_wave is not None for need in needs.values())
        has_spills = any(need.spills for need in needs.values())
        _carry_out(run, plan, run.minimum_occupancy + gains_a_wave, has_spills)

    def _needs(self, run: Run) -> dict[Region, Need]:
        """A region without its bit is passed over, even if it spills."""
        cpu, minimum = run.info.cpu, run.minimum_occupancy
        needs = {
            region: need_of(
                cpu, region.pressure.sgprs, region.pressure.vector_registers(cpu), minimum
            )
            for region in run.program.regions
            if region in self.marked
        }
        if not self._combines_objectives and any(need.spills for need in needs.values()):
            return {region: Need(need.spills, None) for region, need in needs.items()}
        return needs


def _open_needs(run: Run, needs: dict[Region, Need]) -> dict[Region, Need]:
    work = {region: need for region, need in needs.items() if need.is_work}
    for region, need in work.items():
        wave = "" if need.for_a_wave is None else f", and {need.for_a_wave} more for a wave"
        spills = plural(need.spills, "VGPR")
        run.decide(f"region {region.index} must save {spills} for its spills{wave}")
    return work


def _plan(
    work: dict[Region, Need], candidates: Iterable[Candidate]
) -> tuple[list[Candidate], bool]:
    """The first candidates that help, taken on trust, and whether they meet every need."""
    needs = dict(work)
    plan: list[Candidate] = []
    spill_cutoff = None
    for candidate in candidates:
        helped = [region for region in needs if _is_relieved(region, candidate)]
        plan += [candidate] if helped else []
        for region in helped:
            old = needs.pop(region)
            new = old.after_saving(count_words(candidate.lane_mask))
            # The draft has this test the wrong way round: it meant that no other region spills.
            if old.spills and not new.spills and any(need.spills for need in needs.values()):
                spill_cutoff = len(plan)
            if not new.is_met:
                needs[region] = new
        if not needs:
            return plan, True
    return plan[:spill_cutoff] if any(need.spills for need in work.values()) else [], False


def _is_relieved(region: Region, candidate: Candidate) -> bool:
    return region is candidate.def_region or candidate.register in region.live_in


def _carry_out(run: Run, plan: list[Candidate], waves: int, has_spills: bool) -> None:
    """Moves that avoid spills always stay. Others stay if every region then has the waves."""
    regions, cpu = run.program.regions, run.info.cpu
    touched = [r for r in regions if any(_is_relieved(r, candidate) for candidate in plan)]
    editor = RematEditor(run)
    for candidate in plan:
        run.decide(candidate.description)
        editor.move(candidate)
    run.liveness.update()
    for region in touched:
        region.pressure = run.measure(region)
    has_waves = all(region.pressure.occupancy(cpu) >= waves for region in regions)
    is_gain = has_waves and waves > run.minimum_occupancy
    record = run.trace.rematerialization = Rematerialization(
        [candidate.register for candidate in plan],
        run.minimum_occupancy,
        waves if is_gain or not has_spills else None,
        is_rolled_back=not has_waves and not has_spills,
    )
    if record.is_rolled_back:
        run.decide(f"the moved defs fall short of {plural(waves, 'wave')}, and are moved back")
        editor.roll_back()
        return
    if is_gain:
        run.set_target_occupancy(waves)
    run.note_edits()
    for region in filter(run.can_schedule, touched):
        run.attempt(region, by_rule(rules.revert_on_either))
