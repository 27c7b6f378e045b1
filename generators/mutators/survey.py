"""Where code may go in a function, and what is live and defined there.

The modelled scheduler's liveness will not do, as it refuses the opcodes of other LLVM versions.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import networkx as nx

from ...model import Block, Function, Instruction, Operand
from ...model.mir import reverse_postorder
from ...model.target import count_words, physical_lane_mask, traits_of

LaneMasks = dict[str, int]

_ALLOCATED_FILES = ("$vgpr", "$agpr", "$sgpr", "$vcc", "$scc")
_ENDS_BLOCK = frozenset({"terminator", "barrier"})
_BANKS = {"sgpr": 0, "agpr": 2}


class Pressure(NamedTuple):
    sgprs: int
    vgprs: int
    agprs: int


class Gap(NamedTuple):
    """A place that can take new code: not among terminators, nor inside a bundle or a call."""

    block: int
    position: int
    """That of the instruction below it."""
    pressure: Pressure
    held: frozenset[str]
    """The files of the physical registers that are live here, such as `$scc`."""
    is_region_edge: bool


class _Access(NamedTuple):
    unit: str
    read: int = 0
    written: int = 0
    spoiled: int = 0
    """The subregister lanes that nothing may read afterwards."""


def may_be_boundary(instruction: Instruction) -> bool:
    """Unlike the judge, it errs towards yes: nothing may be shuffled across an unknown opcode."""
    return any(
        part.opcode.startswith(("S_SET", "ADJCALLSTACK", "FAKE_USE"))
        or (part.opcode == "SCHED_BARRIER" and part.operands[0].immediate == 0)
        or not traits_of(part.opcode).isdisjoint(("terminator", "call", "unknown"))
        or any(operand.is_def and operand.unit == "$exec" for operand in part.operands)
        for part in instruction.parts
    )


class Survey:
    def __init__(self, function: Function) -> None:
        self.classes = function.classes
        self.blocks = function.map_instructions(_without_virtual_kills).blocks
        self._successors = function.successors
        self._order = reverse_postorder(function)
        self._accesses = [[[*self._accesses_of(i)] for i in b.instructions] for b in self.blocks]
        self._live_in: list[LaneMasks] = [{} for _ in self.blocks]
        self._solve_liveness(function.predecessors)
        self._defined_in = self._solve_definitions()
        self.gaps = [gap for block in self._order for gap in self._gaps_of(block)]
        """Those of reachable blocks. A gap comes after all that dominate it."""
        graph = nx.DiGraph(dict(enumerate(self._successors)))
        self._dominator = nx.immediate_dominators(graph, 0) if self.blocks else {}
        self.has_phis = any(i.opcode == "PHI" for i in function.instructions())
        self.debug_values = [i for i in function.instructions() if i.opcode == "DBG_VALUE"]
        self.constant_addresses = {
            operand.register
            for instruction in function.instructions()
            if any("invariant" in access for access in instruction.memory)
            for operand in instruction.operands
            if not operand.is_def
        }

    def dominators(self, block: int) -> list[int]:
        """From the block itself up to the entry."""
        chain = [block]
        while chain[-1]:
            chain.append(self._dominator[chain[-1]])
        return chain

    def values_at(self, gap: Gap) -> list[str]:
        """Virtual registers that are wholly defined on every path, the latest used first."""
        defined = dict(self._defined_in[gap.block])
        _step_forward(defined, self._accesses[gap.block][: gap.position])
        return [r for r in reversed(defined) if defined[r] == self.classes[r].lane_mask]

    def _accesses_of(self, bundle: Instruction) -> Iterator[_Access]:
        for instruction in () if bundle.is_debug else bundle.parts:
            writes = []
            for operand in instruction.operands:
                if not operand.is_virtual and operand.unit not in _ALLOCATED_FILES:
                    continue
                unit, lane_mask, flags = operand.unit, operand.lanes, operand.flags
                if operand.is_virtual:
                    lane_mask &= self.classes[unit].lane_mask
                if not operand.is_def:
                    if "undef" not in flags:
                        yield _Access(unit, read=lane_mask)
                elif "dead" in flags or instruction.opcode == "IMPLICIT_DEF":
                    writes.append(_Access(unit, written=lane_mask, spoiled=-1))
                elif "undef" in flags and operand.is_virtual:
                    writes.append(_Access(unit, written=-1, spoiled=~lane_mask))
                else:
                    writes.append(_Access(unit, written=lane_mask))
            yield from writes

    def _live_out(self, block: int) -> LaneMasks:
        live: LaneMasks = {}
        for successor in self._successors[block]:
            for register, lane_mask in self._live_in[successor].items():
                live[register] = live.get(register, 0) | lane_mask
        return live

    def _solve_liveness(self, predecessors: list[list[int]]) -> None:
        """Physical registers are live into a block only if it says so."""
        waiting = set(self._order)
        while waiting:
            waiting.remove(block := max(waiting))
            live = self._live_out(block)
            for accesses in reversed(self._accesses[block]):
                for unit, read, written, _ in reversed(accesses):
                    live[unit] = live.get(unit, 0) & ~written | read
            live = {
                unit: lane_mask for unit, lane_mask in live.items() if lane_mask and unit[0] == "%"
            }
            live |= _declared_live(self.blocks[block])
            if live != self._live_in[block]:
                self._live_in[block] = live
                waiting.update(predecessors[block])

    def _solve_definitions(self) -> dict[int, LaneMasks]:
        """What every path defines of the registers that are live into each block."""
        defined_in: dict[int, LaneMasks] = {0: {}}
        is_changing = True
        while is_changing:
            is_changing = False
            for block in self._order:
                defined = dict(defined_in[block])
                _step_forward(defined, self._accesses[block])
                for successor in self._successors[block]:
                    known = defined_in.get(successor)
                    bound = dict.fromkeys(self._live_in[successor], -1) if known is None else known
                    met = {
                        r: lane_mask & defined[r] for r, lane_mask in bound.items() if r in defined
                    }
                    is_changing |= known is not None and met != known
                    defined_in[successor] = met
        return defined_in

    def _gaps_of(self, block: int) -> list[Gap]:
        """On the way, it marks the defs that are dead without saying so."""
        instructions, accesses = self.blocks[block].instructions, self._accesses[block]
        # A register that is read though nothing gives it a value is reserved, as `$sgpr32` is.
        given = _declared_live(self.blocks[block])
        for unit, _, written, _ in (access for each in accesses for access in each):
            given[unit] = given.get(unit, 0) | written
        live: LaneMasks = {}
        totals = [0, 0, 0]

        def set_live(unit: str, lane_mask: int) -> None:
            if unit[0] == "%":
                bank = _BANKS.get(self.classes[unit].bank, 1)
                totals[bank] += count_words(lane_mask) - count_words(live.get(unit, 0))
            live[unit] = lane_mask

        for unit, lane_mask in self._live_out(block).items():
            set_live(unit, lane_mask)
        is_edge = [True, *map(may_be_boundary, instructions), True]
        open_positions = set(_open_positions(instructions))
        gaps = []
        for position in range(len(instructions), -1, -1):
            if position in open_positions:
                held = frozenset(f for f in _ALLOCATED_FILES if live.get(f, 0) & given.get(f, 0))
                at_edge = is_edge[position] or is_edge[position + 1]
                gaps.append(Gap(block, position, Pressure(*totals), held, at_edge))
            above = accesses[position - 1] if position else []
            for index, (unit, read, written, _) in reversed([*enumerate(above)]):
                if written and not live.get(unit, 0) & written:
                    # LLVM splits a register with unrelated values only while one def is dead.
                    above[index] = _Access(unit, written=written, spoiled=-1)
                set_live(unit, live.get(unit, 0) & ~written | read)
        return gaps[::-1]


_SURVEYS: WeakKeyDictionary[Function, Survey] = WeakKeyDictionary()


def survey_of(function: Function) -> Survey:
    """Kept for as long as the function, which is mutated many times."""
    if function not in _SURVEYS:
        _SURVEYS[function] = Survey(function)
    return _SURVEYS[function]


def _step_forward(defined: LaneMasks, code: list[list[_Access]]) -> None:
    for accesses in code:
        for unit, _, written, spoiled in accesses:
            if unit[0] == "%":
                defined[unit] = (defined.pop(unit, 0) | written) & ~spoiled


def _declared_live(block: Block) -> LaneMasks:
    live: LaneMasks = {}
    for unit, lane_mask in map(physical_lane_mask, block.livein_registers):
        live[unit] = live.get(unit, 0) | lane_mask
    return live


def _open_positions(instructions: list[Instruction]) -> Iterator[int]:
    in_call = False
    for position, instruction in enumerate(instructions):
        if not in_call and instruction.opcode not in ("PHI", "EH_LABEL"):
            yield position
        if instruction.opcode.startswith("ADJCALLSTACK"):
            in_call = instruction.opcode == "ADJCALLSTACKUP"
        if _may_end_block(instruction):
            return
    if not in_call:
        yield len(instructions)


def _may_end_block(instruction: Instruction) -> bool:
    for part in instruction.parts:
        traits = traits_of(part.opcode)
        if "unknown" in traits and re.search(r"%bb\.|_term|RETURN|ENDPGM", part.text):
            return True
        if not traits.isdisjoint(_ENDS_BLOCK):
            return True
    return False


def _without_virtual_kills(instruction: Instruction) -> Instruction:
    """A new read may come after one. LLVM drops these flags before it schedules."""

    def change(operand: Operand) -> Operand:
        is_kill = operand.is_virtual and "killed" in operand.flags
        return operand.replace(flags=operand.flags - {"killed"}) if is_kill else operand

    return instruction.map_operands(change) if "killed" in str(instruction) else instruction
