"""Nests regions in branches and loops, uniform or under an exec mask."""

from collections.abc import Callable

from ..building import operands
from ..building.builder import Builder, Role, Value
from ..dags import draw_dag, gemm
from ..operations import arithmetic, markers, matrices
from ..options import Feature
from . import pressure
from .regions import RegionWriter

_MOST_DEPTH = 2
_MOST_TINY_REGIONS = 8
_CERTAIN = 0x80000000


class ControlFlow:
    def __init__(self, b: Builder) -> None:
        self._b = b
        self.regions = RegionWriter(b)
        self._deferred: list[tuple[Value, Value]] = []
        """Rematerializable defs that wait for their one use."""
        self._is_matrix_bound = b.options.spills and self.regions.has_matrices
        """As kernels are that run out of VGPRs: a hot loop of loads and multiplies."""
        bits = b.cpu.wave_size
        self._mask, self._exec = f"B{bits}", "$exec" if bits == 64 else "$exec_lo"

    def write(self, nodes: int, depth: int = 0) -> None:
        """Some regions and control flow with this many DAG nodes in all."""
        b = self._b
        shapes: list[Callable[[int, int], None]] = [self._straight, self._straight]
        if depth < _MOST_DEPTH:
            is_divergent = Feature.DIVERGENCE in b.features
            if Feature.LOOPS in b.features:
                shapes += [self._uniform_loop] * 2
                if is_divergent:
                    shapes.append(self._divergent_loop)
            if Feature.BRANCHES in b.features:
                shapes.append(self._uniform_branch)
                if is_divergent:
                    shapes += [self._divergent_branch] * 2
            if is_divergent:
                shapes.append(self._masked)
            if self._is_matrix_bound and depth == 0:
                shapes += [self._uniform_loop] * 8
        while nodes > 0:
            share = b.choices.between(1, nodes) if b.choices.percent(40) else nodes
            share = (
                min(share, b.choices.between(1, 2))
                if b.sometimes(Feature.TINY_REGIONS, 40)
                else share
            )
            b.choices.pick(shapes)(share, depth + 1)
            nodes -= share
            if nodes:
                self.end_region()

    def end_region(self) -> None:
        b = self._b
        markers.maybe_debug_value(b, 30)
        if b.choices.percent(50):
            if b.choices.percent(50):
                b.emit(f"S_BRANCH %bb.{len(b.blocks)}")
            b.start_block()
        else:
            markers.boundary(b)
        markers.maybe_debug_value(b, 30)
        for _ in range(_MOST_TINY_REGIONS):
            if not b.sometimes(Feature.TINY_REGIONS, 45):
                break
            # A region of no instruction or of one, which may be rematerialized.
            if b.choices.percent(50):
                self.defer(1)
            else:
                arithmetic.constant(b)
            markers.maybe_debug_value(b, 60)
            markers.boundary(b)

    def defer(self, most: int) -> None:
        if Feature.REMATERIALIZATION in self._b.features:
            count = self._b.choices.between(0, most)
            for _ in range(count):
                self._deferred.append(pressure.rematerializable(self._b))
                if self._b.sometimes(Feature.DEBUG_VALUES, 50):
                    self._b.emit(f"DBG_VALUE {self._deferred[-1][0].name}, $noreg")

    def use_deferred(self, start: int = 0, end: int | None = None) -> None:
        b = self._b
        for value, operand in self._deferred[start:end]:
            if value.words == 1 and b.choices.percent(40):
                self.regions.apply(
                    value, operand if operand is not value else operands.any_value(b)
                )
                if not value.unread:
                    continue
            is_narrowed = value.words >= 8 and b.choices.percent(60)
            use = b.read(value, 4 * b.choices.below(2), 4) if is_narrowed else b.read(value)
            keeps_input = operand is not value and b.choices.percent(75)
            extra = f", implicit {b.read(operand)}" if keeps_input else ""
            b.emit(f"S_NOP 0, implicit {use}{extra}")
        del self._deferred[start:end]

    def lone_peak(self) -> None:
        """High pressure in regions of one instruction, which LLVM overlooks until they grow."""
        b = self._b
        if not b.sometimes(Feature.TINY_REGIONS, 20):
            return
        cheap = pressure.rematerializable(b)
        wide = [b.ballast("vgpr", 32) for _ in range(b.choices.between(3, 7))]
        markers.boundary(b)
        b.crowd(wide, Role.DEF, is_alone=True)
        markers.boundary(b)
        read = list(dict.fromkeys([*wide, *cheap]))
        for value in read:
            b.read(value)
        b.crowd(read, Role.USE, is_alone=True)
        markers.boundary(b)

    def _straight(self, nodes: int, _: int) -> None:
        b = self._b
        start = len(b.visible)
        if self._deferred and b.choices.percent(15):
            self.use_deferred(0, 1)
        is_gemm = self._is_matrix_bound and b.choices.percent(70)
        self.regions.write(gemm(b.choices, nodes + 3) if is_gemm else draw_dag(b.choices, nodes))
        if b.choices.percent(10 if is_gemm else 40):
            self.regions.read_leftovers(start)

    def _arm(self, nodes: int, depth: int, merged: Value | None) -> None:
        """Code that may be skipped, so nothing that it defines is visible afterwards."""
        b = self._b
        start, outer, self._deferred = len(b.visible), self._deferred, []
        if outer and b.choices.percent(30):
            self._deferred.append(outer.pop())
        self.write(nodes, depth)
        self.use_deferred()
        if merged and merged.is_accumulator:
            matrices.overwrite(b, merged)
        elif merged:
            code = arithmetic.integer_code(b, operands.any_value(b), operands.any_value(b))
            b.write(merged, 0, 1, code)
        self.regions.read_leftovers(start)
        del b.visible[start:]
        self._deferred = outer

    def _merged_value(self, has_default: bool) -> Value | None:
        """What a phi becomes: one register that each path writes."""
        b = self._b
        if not b.sometimes(Feature.REDEFINITIONS, 70):
            return None
        code = f"V_MOV_B32_e32 {b.choices.below(64)}, implicit $exec"
        if self.regions.has_matrices and b.cpu.unified_vgprs and b.choices.percent(60):
            value = b.new("vgpr", 4)
            value.is_accumulator = True
            if has_default:
                matrices.overwrite(b, value)
        else:
            value = b.define("vgpr", 1, code, is_private=True) if has_default else b.new("vgpr")
        value.must_be_read = True
        return value

    def _uniform_branch(self, nodes: int, depth: int) -> None:
        b = self._b
        has_else = nodes > 1 and b.choices.percent(50)
        merged = self._merged_value(has_default=not has_else)
        condition = operands.scalar(b, operands.any_value(b))
        b.emit(f"S_CMP_EQ_U32 {condition}, 0, implicit-def $scc")
        head, branch, first = b.blocks[-1], b.gap(), b.start_block().number
        self._arm(nodes - nodes // 2 * has_else, depth, merged)
        jump, second = b.gap(), b.start_block().number
        if has_else:
            # A read in this arm does not see what the other arm wrote.
            written = [(value, value.unread) for value in b.visible if not value.has_one_def]
            self._arm(nodes // 2, depth, merged)
            for value, unread in written:
                value.unread |= unread
            jump.append(f"S_BRANCH %bb.{b.start_block().number}")
        branch += [f"S_CBRANCH_SCC1 %bb.{second}, implicit $scc", f"S_BRANCH %bb.{first}"]
        head.successors = _successors(first, second, b.choices.pick((64, 8, 120)))
        b.visible += [merged] if merged else []

    def _divergent_branch(self, nodes: int, depth: int) -> None:
        b, mask, exec_mask = self._b, self._mask, self._exec
        merged = self._merged_value(has_default=True)
        condition = operands.mask(b, operands.any_value(b))
        saved = b.define(
            "sgpr", condition.words, f"COPY {exec_mask}, implicit-def {exec_mask}", True
        )
        code = f"S_AND_{mask} {b.read(saved)}, {b.read(condition)}, implicit-def dead $scc"
        b.emit(
            f"{exec_mask} = S_MOV_{mask}_term {b.read(b.define('sgpr', saved.words, code, True))}"
        )
        head, branch, first = b.blocks[-1], b.gap(), b.start_block().number
        self._arm(nodes, depth, merged)
        join = b.start_block().number
        branch += [f"S_CBRANCH_EXECZ %bb.{join}, implicit $exec", f"S_BRANCH %bb.{first}"]
        head.successors = _successors(first, join, 64)
        self._restore(saved)
        b.visible += [merged] if merged else []

    def _masked(self, nodes: int, depth: int) -> None:
        """A branch so short that only its changes of $exec are left."""
        b = self._b
        condition = operands.mask(b, operands.any_value(b))
        state = "implicit-def $exec, implicit-def dead $scc, implicit $exec"
        code = f"S_AND_SAVEEXEC_{self._mask} {b.read(condition)}, {state}"
        saved = b.define("sgpr", condition.words, code, is_private=True)
        self._arm(nodes, depth, None)
        self._restore(saved)

    def _restore(self, exec_mask: Value) -> None:
        code = f"S_OR_{self._mask} {self._exec}, {self._b.read(exec_mask)}, implicit-def dead $scc"
        self._b.emit(f"{self._exec} = {code}")

    def _uniform_loop(self, nodes: int, depth: int) -> None:
        b = self._b
        counter = b.define("sgpr", 1, f"COPY {b.read(b.argument('count'))}")

        def condition() -> str:
            b.write(counter, 0, 1, f"S_ADD_I32 {b.read(counter)}, -1, implicit-def dead $scc")
            b.emit(f"S_CMP_LG_U32 {b.read(counter)}, 0, implicit-def $scc")
            return "S_CBRANCH_SCC1 %bb.{}, implicit $scc"

        self._loop(nodes, depth, condition)

    def _divergent_loop(self, nodes: int, depth: int) -> None:
        b, mask, exec_mask = self._b, self._mask, self._exec
        done = b.define("sgpr", b.cpu.wave_size // 32, f"S_MOV_{mask} 0", is_private=True)
        counter = b.define("sgpr", 1, "S_MOV_B32 0")

        def condition() -> str:
            leaving = b.read(operands.mask(b, operands.any_value(b)))
            b.write(
                done,
                0,
                done.words,
                f"S_OR_{mask} {leaving}, {b.read(done)}, implicit-def dead $scc",
            )
            code = f"S_ANDN2_{mask}_term {exec_mask}, {b.read(done)}, implicit-def $scc"
            b.emit(f"{exec_mask} = {code}")
            return "S_CBRANCH_EXECNZ %bb.{}, implicit $exec"

        def count() -> None:
            b.write(counter, 0, 1, f"S_ADD_I32 {b.read(counter)}, 1, implicit-def dead $scc")

        self._loop(nodes, depth, condition, count)
        self._restore(done)

    def _loop(
        self,
        nodes: int,
        depth: int,
        condition: Callable[[], str],
        at_top: Callable[[], None] = lambda: None,
    ) -> None:
        b = self._b
        if self.regions.has_matrices and b.choices.percent(80):
            matrices.start_sum(b)
        start, header = b.position, b.start_block().number
        at_top()
        self.defer(b.choices.pick((0, 2)))
        self.write(nodes, depth)
        b.emit(condition().format(header))
        b.emit(f"S_BRANCH %bb.{len(b.blocks)}")
        b.blocks[-1].successors = _successors(header, len(b.blocks), b.choices.pick((127, 124, 64)))
        b.keep_alive_around(start)
        b.start_block()


def _successors(first: int, second: int, share_of_128: int) -> str:
    weight = _CERTAIN // 128 * share_of_128
    return f"%bb.{first}({weight:#010x}), %bb.{second}({_CERTAIN - weight:#010x})"
