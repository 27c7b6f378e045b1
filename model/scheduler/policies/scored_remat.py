"""177206: scored rematerialization, before it moved to LLVM's generic Rematerializer.

Follows `PreRARematStage` in `GCNSchedStrategy.cpp`, as that pull request left it.
"""

from collections.abc import Iterator

from ...mir import parse_instruction
from ..code.ops import LaneMasks, Op
from ..code.program import Program, Region
from ..registers.pressure import RegisterPressure
from ..stages.remat_candidates import Candidate, CandidateSearch
from ..stages.remat_scores import Score
from ..stages.rematerialization import Option, Rounds, rematerialize
from ..stages.run import Run
from .reference import Policy

_PARKED = parse_instruction("DBG_VALUE $noreg, $noreg")


class SearchInCodeOrder(CandidateSearch):
    """Goes by region and then by position, and wants the user in another region."""

    def _scan(self) -> Iterator[tuple[str, Op]]:
        registers = {definition: register for register, definition in self._repeatable.items()}
        for region in self._program.regions:
            for op in filter(registers.__contains__, self._program.ops_of(region)):
                if all(self._regions[user] is not region for user in self._users[registers[op]]):
                    yield registers[op], op

    def _inputs(self, op: Op) -> LaneMasks:
        """Only the subregister lanes that are read must be available."""
        return {
            register: lane_mask
            for register, lane_mask in op.named_reads.items()
            if register[0] == "%"
        }


class _RoundsBySize(Rounds):
    search = SearchInCodeOrder

    def _benefits(self, option: Option) -> dict[Region, int]:
        """The whole register counts, however little of it is in excess."""
        saving = option.saving
        size = saving.sgprs + saving.arch_vgprs + saving.agprs
        return {region: size * bool(saved) for region, saved in super()._benefits(option).items()}

    def _uncertain_regions(self, option: Option) -> list[Region]:
        return [region for region, is_certain in option.regions.items() if not is_certain]

    def _take(self, option: Option, points: Score) -> None:
        if self._record.target_occupancy:
            _park(self._run.program, option.candidate)
        super()._take(option, points)

    def _check_saving(self, pressure: RegisterPressure, saving: RegisterPressure) -> None:
        """This assertion came later."""


class ScoredRemat(Policy):
    def rematerialize(self, run: Run) -> None:
        rematerialize(run, _RoundsBySize)
        _remove_parked(run.program)


def _park(program: Program, candidate: Candidate) -> None:
    """The original waits for a rollback as a debug value, so its region does not get shorter."""
    ops, parked = program.blocks[candidate.def_region.block], program.new_op(_PARKED)
    ops.insert(ops.index(candidate.definition), parked)
    if candidate.def_region.first is candidate.definition:
        candidate.def_region.first = parked


def _remove_parked(program: Program) -> None:
    for region in program.regions:
        kept = [op for op in program.ops_of(region) if op.instruction is not _PARKED]
        program.blocks[region.block][program.span(region)] = kept
        region.first = kept[0] if kept else region.end
