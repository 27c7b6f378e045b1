"""Schedules, reverts, rematerializes and rolls back in any order. The properties judge each step."""

from collections import Counter
from dataclasses import dataclass

import pytest
from hypothesis import Phase, assume, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from planted.faults import FAULTS

from gcnfuzz.generators import Feature
from gcnfuzz.generators.strategies import functions
from gcnfuzz.model.mir import narrow_vcc
from gcnfuzz.model.scheduler import NotModelled
from gcnfuzz.model.scheduler.code.liveness import virtual_only
from gcnfuzz.model.scheduler.code.printing import print_function
from gcnfuzz.model.scheduler.code.program import Program
from gcnfuzz.model.scheduler.function_info import read_function_info
from gcnfuzz.model.scheduler.policies import Policy
from gcnfuzz.model.scheduler.stages.remat_candidates import CandidateSearch
from gcnfuzz.model.scheduler.stages.remat_edits import RematEditor
from gcnfuzz.model.scheduler.stages.rules import Verdict
from gcnfuzz.model.scheduler.stages.run import Run, Undo
from gcnfuzz.properties import MEANING, Schedule, check_schedule, region_pressures

# The model copies LLVM's bugs with exec masks, subregisters and wide scalar loads.
FEATURES = {
    Feature.BRANCHES, Feature.LOOPS, Feature.REDEFINITIONS, Feature.SCALARS, Feature.LDS,
    Feature.GLOBAL_MEMORY, Feature.ATOMICS, Feature.BARRIERS, Feature.DEBUG_VALUES,
    Feature.PHYSICAL_REGISTERS, Feature.VGPR_PRESSURE, Feature.MATRICES, Feature.BUFFERS,
    Feature.CROSS_THREAD, Feature.INLINE_ASM, Feature.BUNDLES, Feature.BARRIER_MASKS,
}  # fmt: skip
INPUTS = functions(
    cpu=("gfx908", "gfx942", "gfx1100"),
    features=FEATURES,
    always=[Feature.REMATERIALIZATION],
    wild=False,
    min_size=4,
    max_size=16,
)
indices = st.integers(0, 63)


def pick(options, index):
    return options[index % len(options)]


@dataclass
class Step:
    """What can be taken back, and the code from before it: one region's, or else all."""

    action: Undo | RematEditor
    code: list[str]


class Stages(RuleBasedStateMachine):
    def __init__(self, counts):
        super().__init__()
        self.counts = counts
        self.history = []

    @initialize(example=INPUTS)
    def start(self, example):
        self.example = example
        try:
            info = read_function_info(example.module, example.function, example.config)
            is_wave32 = info.cpu.wave_size == 32
            self.input = narrow_vcc(example.function) if is_wave32 else example.function
            self.program = Program(self.input)
        except NotModelled:
            assume(False)
        self.run = Run(info, self.program, Policy().priorities(self.program), True)
        self.record_live_ins()
        self.note_edits()

    def record_live_ins(self):
        """Exactly. LLVM's own way leaves stale ones, which a fresh measure would not count."""
        for region in self.program.regions:
            live = self.run.liveness.live_before(region.block, self.program.span(region).start)
            region.live_in = virtual_only(live)

    def note_edits(self):
        run = self.run
        run.liveness.update()
        run.note_edits()
        for region in self.program.regions:
            region.pressure = run.measure(region)

    def function(self):
        return print_function(self.program, self.run.liveness, self.run.occupancy)

    def code(self, region=None):
        """LLVM drops `killed` flags as it moves instructions, and does not put them back."""
        blocks = [block.instructions for block in self.function().blocks]
        if region:
            blocks = [blocks[region.block][self.program.span(region)]]
        return ["\n".join(map(str, block)).replace("killed ", "") for block in blocks]

    def revertible(self):
        """An old order fits only as long as its region has the same instructions."""
        moves = [n for n, step in enumerate(self.history) if isinstance(step.action, RematEditor)]
        return self.history[max(moves, default=-1) + 1 :]

    def take_back(self, step):
        self.run.revert(step.action)
        assert self.code(step.action.region) == step.code, "a revert restores the region"
        self.history = [other for other in self.history if other is not step]

    @rule(index=indices, is_aggressive=st.booleans())
    def schedule(self, index, is_aggressive):
        if regions := [*filter(self.run.can_schedule, self.program.regions)]:
            region = pick(regions, index)
            before = self.code(region)
            undo = self.run.attempt(region, lambda *_: Verdict(False, "kept"), is_aggressive)
            self.history.append(Step(undo, before))
            self.counts["new orders"] += self.code(region) != before

    @precondition(lambda self: self.revertible())
    @rule(index=indices)
    def revert(self, index):
        """The last attempt on any one region."""
        step = pick([*{s.action.region: s for s in self.revertible()}.values()], index)
        self.counts["reverts"] += self.code(step.action.region) != step.code
        self.take_back(step)

    @rule(index=indices, joins_last=st.booleans())
    def rematerialize(self, index, joins_last):
        run = self.run
        search = CandidateSearch(self.program, run.liveness, run.info.allocatable_words)
        candidates = [c for c in search.candidates() if c.def_region is not c.use_region]
        if not candidates:
            return
        if not (joins_last and self.history and not self.revertible()):
            self.history.append(Step(RematEditor(run), self.code()))
        self.history[-1].action.move(pick(candidates, index))
        self.note_edits()
        self.counts["remats"] += 1

    @precondition(lambda self: len(self.history) > len(self.revertible()))
    @rule()
    def roll_back(self):
        later = self.revertible()
        for step in reversed(later):
            self.take_back(step)
        step = self.history.pop()
        step.action.roll_back()
        assert self.code() == step.code, "a rollback restores the function"
        self.record_live_ins()
        self.note_edits()
        self.counts["rollbacks"] += 1
        self.counts["rollbacks after scheduling"] += bool(later)

    @invariant()
    def keeps_the_meaning(self):
        schedule = Schedule(self.example.module, self.input, self.function(), self.example.config)
        assert check_schedule(schedule, MEANING) == [], "the meaning is kept"

    @invariant()
    def knows_the_pressure(self):
        true = {(r.block, r.span.start): r.peak for r in region_pressures(self.function())}
        for region in self.program.regions:
            ops, span = self.program.blocks[region.block], self.program.span(region)
            if any(not op.is_debug for op in ops[span]):
                start = sum(not op.is_debug for op in ops[: span.start])
                assert region.pressure[:4] == true[region.block, start], "the pressure is true"


def explore(examples, **options):
    counts = Counter()
    limits = settings(max_examples=examples, stateful_step_count=16, **options)
    run_state_machine_as_test(lambda: Stages(counts), settings=limits)
    return counts


def test_any_order_of_steps_keeps_the_invariants():
    counts = explore(120)
    for event in ("new orders", "reverts", "remats", "rollbacks", "rollbacks after scheduling"):
        assert counts[event] >= 5, counts


@pytest.mark.parametrize(
    ("fault", "broken"),
    [
        ("rollback-forgets-readers", "a rollback restores the function"),
        ("revert-keeps-new-order", "a revert restores the region"),
        ("revert-keeps-new-pressure", "the pressure is true"),
        ("remat-of-any-instruction", "the meaning is kept"),
    ],
)
def test_a_planted_fault_is_found(fault, broken):
    with FAULTS[fault].planted(), pytest.raises(AssertionError, match=broken):
        explore(300, phases=[Phase.generate], report_multiple_bugs=False)
