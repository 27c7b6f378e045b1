"""The faults, each of a kind that real schedulers have had."""

from gcnfuzz.model.scheduler.code import liveness, printing, program
from gcnfuzz.model.scheduler.code.control_flow import Values
from gcnfuzz.model.scheduler.code.liveness import Liveness
from gcnfuzz.model.scheduler.dag import masks
from gcnfuzz.model.scheduler.dag.aliasing import Aliasing
from gcnfuzz.model.scheduler.dag.builder import _RegisterOrder
from gcnfuzz.model.scheduler.dag.memory import MemoryOrder
from gcnfuzz.model.scheduler.ir.pointers import Pointers
from gcnfuzz.model.scheduler.registers.pressure import RegisterPressure
from gcnfuzz.model.scheduler.registers.regions import DownwardTracker
from gcnfuzz.model.scheduler.registers.targets import PressureTarget
from gcnfuzz.model.scheduler.stages import remat_scores, rematerialization, rules
from gcnfuzz.model.scheduler.stages.ordering import RegionScheduler
from gcnfuzz.model.scheduler.stages.remat_candidates import CandidateSearch
from gcnfuzz.model.scheduler.stages.remat_edits import RematEditor
from gcnfuzz.model.scheduler.stages.rewrite import _Rewriter
from gcnfuzz.model.scheduler.stages.run import Run

from .planting import Fault

_EACH_BEFORE_THE_LAST = """from itertools import groupby
    stayed = set(program.ops())
    program.blocks[:] = [
        [op for stays, run in groupby(ops, stayed.__contains__) for op in [*run][:: stays or -1]]
        for ops in self._blocks
    ]"""

IN_THE_CODE = (
    Fault(
        "data-edge-needs-all-subregister-lanes",
        _RegisterOrder._write_virtual,
        {"if read.lane_mask & ended & lane_mask:": "if not read.lane_mask & ~lane_mask:"},
    ),
    Fault(
        "partial-def-hides-earlier-defs",
        _RegisterOrder._write_virtual,
        {"ended = lane_mask": "ended = -1"},
    ),
    Fault(
        "anti-edge-needs-equal-subregister-lanes",
        _RegisterOrder._read_virtual,
        {"write.lane_mask & lane_mask": "write.lane_mask == lane_mask"},
    ),
    Fault(
        "output-edge-dropped",
        _RegisterOrder._order_writes,
        {"self._graph.connect(node, write.node, Kind.OUTPUT, 1, register)": "pass"},
    ),
    Fault(
        "physical-anti-edge-dropped",
        _RegisterOrder._read_physical,
        {"if write.node is not node:": "if False:"},
    ),
    Fault(
        "dead-physical-def-has-no-output-edge",
        _RegisterOrder._write_physical,
        {"is_dead and write.operand in": "is_dead or write.operand in"},
    ),
    Fault(
        "physical-tuple-is-its-first-word",
        _RegisterOrder._words,
        {"physical_words(register)": "physical_words(register)[:1]"},
    ),
    Fault("store-passes-load", MemoryOrder._add_access, {"else [(self._stores, 0)]": "else []"}),
    Fault(
        "store-passes-store",
        MemoryOrder._add_access,
        {"[(self._stores, 0), (self._loads, 1)]": "[(self._loads, 1)]"},
    ),
    Fault(
        "known-object-passes-unknown",
        MemoryOrder._add_access,
        {"seen.get(_UNKNOWN, [])": "[]"},
    ),
    Fault("load-passes-barrier", MemoryOrder._become_barrier, {"*self._loads.values(), ": ""}),
    Fault(
        "volatile-and-atomic-are-plain",
        MemoryOrder.add,
        {" or (op.is_ordered and not is_invariant)": ""},
    ),
    Fault(
        "alias-ignores-width",
        Aliasing._are_apart_by_offset,
        {"size <= abs(one.offset - other.offset)": "one.offset != other.offset"},
    ),
    Fault(
        "alias-ignores-base",
        Aliasing._are_apart_by_offset,
        {"[base.plain for base in one.bases] != [base.plain for base in other.bases]": "False"},
    ),
    Fault(
        "flat-never-aliases-lds",
        Aliasing._are_apart_by_opcode,
        {'return "flat" not in other or': "return True or"},
    ),
    Fault(
        "every-argument-is-noalias",
        Pointers._is_identified,
        {
            "or self._is_local(value)": "or self._is_local(value) or value in self._values.parameters"
        },
    ),
    Fault("exec-write-is-no-boundary", program._is_boundary, {'operand.unit == "$exec"': "False"}),
    Fault(
        "setprio-is-no-boundary", program._is_boundary, {"op.name in _BOUNDARY_OPCODES": "False"}
    ),
    Fault(
        "barrier-mask-holds-one-way",
        masks.apply_barrier_masks,
        {"if all(part & blocked": "if node.index < barrier.index and all(part & blocked"},
    ),
    Fault(
        "barrier-mask-member-allows-family",
        masks.blocked_kinds,
        {"blocked &= ~family": "blocked &= ~family & ~members"},
    ),
    Fault(
        "stale-undef-flag",
        Liveness.move,
        {"if index >= len(op.instruction.operands)": ""},
    ),
    Fault(
        "undef-flag-forgets-high-subregister-lanes",
        Liveness.move,
        {".after & ~op.writes": ".after & 0xF & ~op.writes"},
    ),
    Fault("stale-kill-flag", printing._loses_kill_flag, {"return True": "return False"}),
    Fault(
        "partial-def-kills-all-subregister-lanes",
        liveness.step_back,
        {"live.get(register, 0) & ~lane_mask": "0"},
    ),
    Fault(
        "liveness-ignores-back-edges",
        Liveness._solve,
        {"if _merge(live_out": "if predecessor < block and _merge(live_out"},
    ),
    Fault(
        "revert-keeps-new-flags",
        RegionScheduler.restore,
        {"liveness.move(op, moving, at_top=True, is_in_place=waiting[0] is op)": "pass"},
    ),
    Fault(
        "rollback-forgets-readers",
        RematEditor.roll_back,
        {"user.become(instruction, program.classes)": "pass"},
    ),
    Fault(
        "remat-of-any-instruction",
        CandidateSearch._can_repeat,
        {"is_plain_undefined = op.name": "return True\n    is_plain_undefined = op.name"},
    ),
    Fault(
        "remat-with-overwritten-operand",
        CandidateSearch._is_same_at,
        {" and value == self._values.before(user, register)": ""},
    ),
    Fault(
        "remat-of-changing-load",
        CandidateSearch._is_trivial,
        {'("smem" in traits and is_invariant)': '"smem" in traits'},
    ),
    Fault(
        "remat-with-several-defs",
        CandidateSearch._visit,
        {"[register] != 1": "[register] < 1", "(definition,), users": "(definition, *_), users"},
    ),
    Fault(
        "remat-forgets-second-reader", CandidateSearch.candidates, {" other_users\n": " False\n"}
    ),
    Fault(
        "narrowed-load-offset-in-words",
        RematEditor._narrowed_load,
        {"+ skipped_bytes": "+ skipped_bytes // 4"},
    ),
    Fault("mfma-copies-one-reaching-def", _Rewriter._copy_in, {"in defs:": "in defs[:1]:"}),
    Fault(
        "mfma-result-skips-other-defs",
        _Rewriter._rewrite,
        {"self._copy_in(result, chains.other_defs(mfma))": "pass"},
    ),
    Fault("mfma-copy-before-last-reader", _Rewriter._copy_out, {"first = min(": "first = max("}),
    Fault(
        "mfma-reaching-defs-from-one-side",
        Values.reaching_defs,
        {"list(predecessors[self.block_of[op]])": "list(predecessors[self.block_of[op]])[-1:]"},
    ),
)

IN_THE_BOOKS = (
    Fault(
        "debug-value-ends-region",
        program._is_boundary,
        {'or "call" in op.traits': 'or "call" in op.traits or op.is_debug'},
    ),
    Fault(
        "debug-value-blocks-remat",
        CandidateSearch.__init__,
        {"(op for op in program.ops() if not op.is_debug)": "program.ops()"},
    ),
    Fault(
        "revert-keeps-new-order",
        Run.revert,
        {"self._scheduler.restore(undo.region, undo.order)": "pass"},
    ),
    Fault(
        "rollback-out-of-order",
        RematEditor.roll_back,
        {"program.blocks[:] = self._blocks": _EACH_BEFORE_THE_LAST},
    ),
    Fault(
        "rollback-keeps-lowered-occupancy",
        rematerialization._reschedule_all_or_none,
        {"run.set_target_occupancy(waves - 1)": "pass"},
    ),
    Fault(
        "rollback-keeps-target-occupancy",
        rematerialization._reschedule_all_or_none,
        {"run.set_target_occupancy(waves - 1)": "run.set_target_occupancy(waves)"},
    ),
    Fault(
        "remat-kept-one-wave-short",
        rematerialization._reschedule_all_or_none,
        {"run.minimum_occupancy < waves:": "run.minimum_occupancy < waves - 1:"},
    ),
    Fault(
        "remat-target-one-register-over",
        PressureTarget.for_occupancy.__func__,
        {"cpu.vgpr_budgets[waves - 1]": "cpu.vgpr_budgets[waves - 1] + 1"},
    ),
    Fault(
        "remat-with-dead-operand",
        CandidateSearch._is_same_at,
        {"bool(is_live) and ": ""},
    ),
    Fault(
        "budget-of-one-wave-fewer",
        rules.pick_limits,
        {"cpu.vgpr_budgets[waves - 1]": "cpu.vgpr_budgets[max(waves - 2, 0)]"},
    ),
    Fault(
        "lost-wave-not-reverted",
        rules.Change.loses_occupancy.fget,
        {"< self.minimum_occupancy": "< self.minimum_occupancy - 1"},
    ),
    Fault(
        "lost-wave-not-recorded",
        Run._account_for,
        {"min(self.occupancy, minimum)": "self.occupancy"},
    ),
    Fault("occupancy-ignores-agprs", RegisterPressure.occupancy, {"self.agprs": "0"}),
    Fault(
        "pressure-counts-one-word-of-a-def",
        DownwardTracker.define,
        {"operand.lanes & self": "operand.lanes & -operand.lanes & self"},
    ),
    Fault(
        "pressure-peak-misses-defs",
        DownwardTracker.step,
        {"self.define(op)\n    self._raise_peak()": "self.define(op)"},
    ),
)
"""The code keeps its meaning, so only the checks of a deep batch can see these."""

IN_THE_HEURISTICS = (
    Fault(
        "revert-keeps-new-pressure", Run.revert, {"undo.region.pressure = undo.pressure": "pass"}
    ),
    Fault(
        "margin-off-by-one",
        rules.pick_limits,
        {"max(count - margin, 0)": "max(count - margin - 1, 0)"},
    ),
    Fault("remat-ties-go-to-the-last", remat_scores.score, {"-position)": "position)"}),
)
"""The schedule is valid and its figures are true, so only a comparison with LLVM can see these."""

FAULTS = {fault.name: fault for fault in (*IN_THE_CODE, *IN_THE_BOOKS, *IN_THE_HEURISTICS)}
