"""PreRARematerialize: sinks cheap defs to their readers, to gain a wave or to spill less.

Follows `PreRARematStage` in `GCNSchedStrategy.cpp`.
"""

from dataclasses import dataclass

from ...trace import Goal, Rematerialization, Stage
from ...wording import plural
from ..code.frequencies import block_frequencies
from ..code.program import Region
from ..errors import LlvmAborts
from ..registers.pressure import LiveSet, RegisterPressure
from ..registers.regions import record_live_outs
from ..registers.targets import PressureTarget, is_lower
from . import rules
from .remat_candidates import Candidate, CandidateSearch
from .remat_edits import RematEditor
from .remat_scores import Frequencies, Relief, Score, occupancy_objective, score
from .rules import Verdict
from .run import Run, Undo, by_rule


@dataclass(frozen=True, slots=True, eq=False)
class Option:
    candidate: Candidate
    position: int
    saving: RegisterPressure
    regions: dict[Region, bool]
    """Where the register is live at either end, and whether the saving is certain there."""


def rematerialize(run: Run, rounds: type["Rounds"]) -> None:
    run.begin(Stage.REMATERIALIZE)
    budgets, regions = run.info.budgets, run.program.regions
    if len(regions) < 2:
        run.decide("skipped: there is only one region")
        return
    waves = occupancy_objective(budgets, run.minimum_occupancy, (r.pressure for r in regions))
    without_spills = PressureTarget.without_spills(budgets)
    target = PressureTarget.for_occupancy(budgets.cpu, waves) if waves else without_spills
    missing = {
        r for r in regions if not (target.is_met(r.pressure) and without_spills.is_met(r.pressure))
    }
    if not missing:
        run.decide("skipped: every region meets the target")
        return
    aim = plural(waves, "wave") if waves else "fewer spills"
    run.decide(f"aims at {aim}, with at most {target.sgprs} SGPRs and {target.vgprs} VGPRs")
    run.trace.remat_goal = Goal(waves or budgets.least_waves, target.sgprs, target.vgprs)

    record_live_outs(run.program, run.liveness)
    editor = RematEditor(run)
    record = Rematerialization([], run.minimum_occupancy, waves)
    touched = rounds(run, editor, target, missing, record).run()
    if not touched:
        run.decide("no candidate helps a region that misses the target")
        return
    run.note_edits()
    if waves:
        _reschedule_all_or_none(run, touched, waves, editor, record)
    else:
        run.set_target_occupancy(budgets.least_waves)
        for region in filter(run.can_schedule, touched):
            run.attempt(region, by_rule(rules.revert_on_spills))


def _reschedule_all_or_none(
    run: Run, touched: list[Region], waves: int, editor: RematEditor, record: Rematerialization
) -> None:
    """Only the touched regions are checked against the new occupancy."""
    budgets = run.info.budgets
    reached = min(
        budgets.most_waves, *(r.pressure.occupancy(budgets.cpu) for r in run.program.regions)
    )
    run.set_target_occupancy(waves)
    undos: list[Undo] = []
    for region in filter(run.can_schedule, touched):
        undos.append(
            run.attempt(region, lambda *_: Verdict(False, "all regions are judged together"))
        )
        if run.minimum_occupancy < waves:
            break
    else:
        run.decide(f"kept: no rescheduled region falls short of {plural(waves, 'wave')}")
        return
    for undo in undos:
        run.revert(undo)
    failure = (
        f"region {undos[-1].region.index} misses {plural(waves, 'wave')}: the new orders are undone"
    )
    if reached >= waves:
        run.decide(f"{failure}; the moved defs alone reach {reached}, and stay")
        run.set_target_occupancy(reached)
    else:
        run.decide(f"{failure}, and the defs are moved back")
        run.set_target_occupancy(waves - 1)
        editor.roll_back()
        record.is_rolled_back = True


class Rounds:
    """Each round takes the best candidates on trust, and then measures what they saved."""

    search = CandidateSearch

    def __init__(
        self,
        run: Run,
        editor: RematEditor,
        target: PressureTarget,
        missing: set[Region],
        record: Rematerialization,
    ) -> None:
        self._run = run
        self._editor = editor
        self._target = target
        self._missing = missing
        self._record = record
        self._pressure = {region: region.pressure for region in run.program.regions}
        self._touched: set[Region] = set()

    def run(self) -> list[Region]:
        """The regions where a moved register was live, with their pressure updated."""
        run, program = self._run, self._run.program
        candidates = self.search(program, run.liveness, run.info.allocatable_words).candidates()
        options = [
            self._option(candidate, position) for position, candidate in enumerate(candidates)
        ]
        if not any(map(self._helps, options)):
            return []
        blocks = block_frequencies(program)
        frequencies = Frequencies.scaled(blocks[0], [blocks[r.block] for r in program.regions])
        while options := [option for option in options if self._helps(option)]:
            scores = {option: self._score(option, frequencies) for option in options}
            options.sort(key=scores.__getitem__)
            uncertain: set[Region] = set()
            while options and self._helps(options[-1]):
                option = options.pop()
                self._take(option, scores[option])
                uncertain.update(self._uncertain_regions(option))
            run.liveness.update()
            for region in uncertain:
                self._pressure[region] = run.measure(region)
                if not self._target.is_met(self._pressure[region]):
                    self._missing.add(region)
        for region in self._touched:
            region.pressure = self._pressure[region]
        return sorted(self._touched, key=lambda region: region.index)

    def _option(self, candidate: Candidate, position: int) -> Option:
        program, register = self._run.program, candidate.register
        regions = {
            region: register in region.live_in
            and register in region.live_out
            and region is not candidate.use_region
            for region in program.regions
            if register in region.live_in or register in region.live_out
        }
        saving = LiveSet({register: candidate.lane_mask}, program.classes).pressure
        return Option(candidate, position, saving, regions)

    def _uncertain_regions(self, option: Option) -> list[Region]:
        return [region for region in self._run.program.regions if not option.regions.get(region)]

    def _benefits(self, option: Option) -> dict[Region, int]:
        regions = self._missing.intersection(option.regions)
        return {r: self._target.benefit(self._pressure[r], option.saving) for r in regions}

    def _helps(self, option: Option) -> bool:
        return any(self._benefits(option).values())

    def _score(self, option: Option, frequencies: Frequencies) -> Score:
        reliefs = (
            Relief(registers, option.regions[region], frequencies.regions[region.index])
            for region, registers in self._benefits(option).items()
        )
        gain = frequencies.gain(
            option.candidate.def_region.index, option.candidate.use_region.index
        )
        return score(reliefs, gain, option.position, self._record.target_occupancy is None)

    def _take(self, option: Option, points: Score) -> None:
        run, candidate = self._run, option.candidate
        run.decide(f"{candidate.description}, with a score of {points[:3]}")
        run.trace.rematerialization = self._record
        self._record.registers.append(candidate.register)
        self._editor.move(candidate)
        self._touched.update(option.regions)
        for region in option.regions:
            self._check_saving(self._pressure[region], option.saving)
            self._pressure[region] = self._pressure[region].minus(option.saving)
            if self._target.is_met(self._pressure[region]):
                self._missing.discard(region)

    def _check_saving(self, pressure: RegisterPressure, saving: RegisterPressure) -> None:
        if is_lower(pressure, saving, self._run.info.budgets):
            raise LlvmAborts("assertion: saving beyond current RP")
