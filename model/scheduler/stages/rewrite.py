"""RewriteMFMAForm: moves the accumulators of all MFMAs to AGPRs, if arch VGPRs would spill.

Follows `RewriteMFMAFormStage::rewrite` in `GCNSchedStrategy.cpp`.
"""

from collections.abc import Callable

from ...mir import parse_instruction
from ...target import agpr_form
from ...trace import Stage
from ..code.frequencies import block_frequencies
from ..code.liveness import Liveness, virtual_only
from ..code.ops import Op
from ..code.program import Program, Region, hash_bucket
from ..code.validity import find_rewrite_fault
from . import rewrite_costs, rules
from .mfma_chains import MfmaChains, Place, accumulator, in_bank, result_of
from .rewrite_costs import Copy, Estimate, RegionChange
from .run import Run, by_rule

_HASH_BUCKETS = 64


def rewrite_mfmas(run: Run, price: Callable[[Estimate], int]) -> None:
    run.begin(Stage.REWRITE)
    budgets, program = run.info.budgets, run.program
    crowded = [r for r in program.regions if r.pressure.arch_vgprs > budgets.cpu.arch_vgprs]
    if not budgets.cpu.unified_vgprs or budgets.least_waves > 1 or not crowded:
        run.decide("skipped: no region spills arch VGPRs that AGPRs could take")
        return
    chains = MfmaChains(program, run.liveness)
    if not chains.members:
        run.decide("skipped: no MFMA can move to AGPRs")
        return
    cost = price(_estimate(run, chains, crowded))
    run.decide(f"{'rejected' if cost > 0 else 'accepted'} at a cost of {cost}")
    if cost > 0:
        return
    _Rewriter(program, chains).apply()
    run.liveness = Liveness(program)
    run.fault = find_rewrite_fault(program)
    run.note_edits()
    # LLVM renews the live-ins, but not the live-outs, and the pressure only of the first region.
    for region in program.regions:
        live = run.liveness.live_before(region.block, program.span(region).start)
        region.live_in = {} if region.first and region.first.is_debug else virtual_only(live)
    program.regions[0].pressure = run.measure(program.regions[0])
    for region in filter(run.can_schedule, program.regions):
        run.attempt(region, by_rule(rules.revert_on_lost_occupancy))
    run.trace.has_rewritten = True


def _estimate(run: Run, chains: MfmaChains, crowded: list[Region]) -> Estimate:
    """The registers are tried as AGPRs and then made VGPRs, whatever bank they had before."""
    program, budgets, block_of = run.program, run.info.budgets, chains.values.block_of
    copied_defs = {
        op
        for mfma in chains.members
        for op in (*chains.accumulator_defs(mfma), *chains.other_defs(mfma))
    }
    copied_reads = {
        (block_of[use.op], result_of(mfma))
        for mfma in chains.members
        for use in chains.outside_readers(mfma)
    }
    registers = {
        o.register for op in chains.members for o in (op.operands[0], accumulator(op)) if o
    }
    program.classes.update({r: in_bank(program.classes[r], "agpr") for r in registers})
    frequencies = block_frequencies(program)
    regions = [
        RegionChange(
            rewrite_costs.spilled_vectors(region.pressure, budgets),
            rewrite_costs.spilled_vectors(after, budgets),
            frequencies[region.block],
            after.agprs,
        )
        for region, after in zip(crowded, map(run.measure, crowded), strict=True)
    ]
    copies = [
        Copy(program.classes[register].copy_cost, frequencies[block])
        for block, register in [
            *((block_of[op], result_of(op)) for op in copied_defs),
            *copied_reads,
        ]
    ]
    program.classes.update({r: in_bank(program.classes[r], "vgpr") for r in registers})
    return Estimate(regions, copies, frequencies[0])


class _Rewriter:
    """Copies go after the defs that feed a chain and before its first reader in each block, which
    keeps them out of the loop that the chain is likely to be in."""

    def __init__(self, program: Program, chains: MfmaChains) -> None:
        self._program = program
        self._chains = chains
        self._block_of = chains.values.block_of
        self._stand_ins: dict[str, str] = {}
        """The AGPRs that take over from a register that still has defs in VGPRs."""
        self._copied: set[tuple[str, Op]] = set()
        self._in_chain: dict[str, set[Place]] = {}
        self._distant_readers: dict[tuple[int, str], set[Place]] = {}

    def apply(self) -> None:
        program, classes = self._program, self._program.classes
        for mfma in self._chains.members:
            self._rewrite(mfma)
        # The order of LLVM's hash table decides between copies that go to the same place.
        for block, register in sorted(
            self._distant_readers,
            key=lambda key: hash_bucket(program.numbers[key[1]], _HASH_BUCKETS),
        ):
            copy, reader = self._copy_out(register, self._distant_readers[block, register])
            for region in program.regions:
                if region.first is reader:
                    region.first = copy
        for register, places in self._in_chain.items():
            final = self._stand_ins.get(register, register)
            for op, operand in places if final != register else ():
                op.rename(operand, final, classes)
            classes[final] = in_bank(classes[final], "agpr")

    def _rewrite(self, mfma: Op) -> None:
        chains, result = self._chains, result_of(mfma)
        if source := accumulator(mfma):
            self._copy_in(source.register, chains.accumulator_defs(mfma))
            self._in_chain.setdefault(source.register, set()).add(
                Place(mfma, mfma.opcode.positions["src2"])
            )
        self._copy_in(result, chains.other_defs(mfma))
        self._in_chain.setdefault(result, set()).add(Place(mfma, 0))
        near: set[Place] = set()
        for use in chains.outside_readers(mfma):
            block = self._block_of[use.op]
            is_near = block == self._block_of[mfma]
            (near if is_near else self._distant_readers.setdefault((block, result), set())).add(use)
        if near:
            # A region that starts with the reader does not take in this copy.
            self._copy_out(result, near)
        mfma.become(mfma.instruction.replace(agpr_form(mfma.name)), self._program.classes)

    def _copy_in(self, register: str, defs: list[Op]) -> None:
        for op in defs:
            if register not in self._stand_ins:
                self._stand_ins[register] = self._new_vgprs(register)
            if (register, op) not in self._copied:
                self._copied.add((register, op))
                copy = self._insert_copy(self._stand_ins[register], register, op, 1)
                for region in self._program.regions:
                    if region.end is op:
                        region.end = copy

    def _copy_out(self, register: str, readers: set[Place]) -> tuple[Op, Op]:
        """The new copy, and the reader that it comes before."""
        block = self._program.blocks[self._block_of[next(iter(readers)).op]]
        first = min((use.op for use in readers), key=block.index)
        new = self._new_vgprs(register)
        copy = self._insert_copy(new, register, first, 0)
        self._in_chain[register].add(Place(copy, 1))
        for op, operand in readers:
            op.rename(operand, new, self._program.classes)
        return copy, first

    def _new_vgprs(self, like: str) -> str:
        return self._program.new_register(in_bank(self._program.classes[like], "vgpr"))

    def _insert_copy(self, target: str, source: str, neighbour: Op, distance: int) -> Op:
        copy = self._program.new_op(parse_instruction(f"{target} = COPY {source}"))
        block = self._program.blocks[self._block_of[neighbour]]
        block.insert(block.index(neighbour) + distance, copy)
        self._chains.note_copy(copy, self._block_of[neighbour])
        return copy
