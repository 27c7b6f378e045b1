"""Defs that can be rematerialized, and what makes that go wrong."""

from collections import Counter

import networkx as nx

from ...model import Function, Instruction, Scheduled
from ...model.mir import parse_instruction
from ...model.target import count_words, traits_of
from ...model.trace import Stage
from ...properties import code_of, effects_of, is_boundary, region_pressures
from .lanes import defs_of, with_readers
from .scene import Place, Scene, Trigger, opaque

_ALWAYS_THERE = ("$exec", "$mode")


def _candidates(scene: Scene) -> dict[Place, Instruction]:
    return {
        place: instruction
        for place, instruction in scene.code.items()
        if "rematerializable" in traits_of(instruction.opcode)
        if instruction.operands and instruction.operands[0].is_virtual
    }


def _remat(scene: Scene) -> Scene | None:
    """With no trace, only the run without candidates shows that one took part."""
    is_seen = scene.trace.rematerialization if scene.trace else scene.remat_candidates
    return scene.made_opaque(_candidates(scene)) if is_seen else None


def _kept_remat(scene: Scene) -> Scene | None:
    record = scene.trace and scene.trace.rematerialization
    return None if record and record.is_rolled_back else _remat(scene)


def _relieves_other_regions(scene: Scene) -> Scene | None:
    """No def has moved past the region that misses the occupancy, so LLVM does not measure it."""
    outcome, place = scene.outcome, scene.finding.evidence.region
    if not place or not isinstance(outcome, Scheduled):
        return None
    block, start, stop = place
    old, new = (_live_at_ends(function, block) for function in (scene.function, outcome.function))
    index = sum(map(is_boundary, code_of(outcome.function.blocks[block].instructions)[:start]))
    is_relieved = new.get(index, 0) < old.get(index, 0) and stop - start > 1
    return None if is_relieved else _kept_remat(scene)


def _live_at_ends(function: Function, block: int) -> dict[int, int]:
    """Registers live out of each region, by the number of scheduling boundaries above it."""
    code = code_of(function.blocks[block].instructions)
    regions = (region for region in region_pressures(function) if region.block == block)
    return {
        sum(map(is_boundary, code[: r.span.start])): sum(map(count_words, r.live_out.values()))
        for r in regions
    }


def _scalar_of_divergent_loop(scene: Scene) -> Scene | None:
    """The def that moved reads an SGPR that changes in a loop whose lanes leave one by one."""
    function, evidence = scene.function, scene.finding.evidence
    if not evidence.is_moved:
        return None
    copy = parse_instruction(evidence.instructions[0])
    moved = [(place, i) for place, i in _candidates(scene).items() if _is_original(i, copy, scene)]
    graph = nx.DiGraph([(b, t) for b, targets in enumerate(function.successors) for t in targets])
    exits: list[Place] = []
    for loop in nx.strongly_connected_components(graph):
        code = {place: effects_of(i) for place, i in scene.code.items() if place[0] in loop}
        written = {unit for effects in code.values() for unit, _, _ in effects.writes}
        reads = (
            o.unit
            for place, i in moved
            if place in code
            for o in i.operands
            if o.is_virtual and not o.is_def
        )
        if graph.subgraph(loop).number_of_edges() and any(
            unit in written and function.classes[unit].bank == "sgpr" for unit in reads
        ):
            exits += [place for place, effects in code.items() if effects.writes_exec]
    return scene.edited({place: _without_exec(scene.code[place]) for place in exits})


def _without_exec(instruction: Instruction) -> list[Instruction]:
    """What it saves must still have a def."""
    operands = [operand for operand in instruction.operands if operand.is_virtual]
    return [opaque(operands)] if any(operand.is_def for operand in operands) else []


def _is_original(instruction: Instruction, copy: Instruction, scene: Scene) -> bool:
    """A register that the input lacks is the copy of another def."""
    pairs = zip(instruction.operands[1:], copy.operands[1:], strict=False)
    return instruction.opcode == copy.opcode and all(
        old.plain == new.plain or (new.is_virtual and new.unit not in scene.function.classes)
        for old, new in pairs
    )


def _unnoticed_miss(scene: Scene) -> Scene | None:
    """LLVM's own figure for a rescheduled region misses the target, and its occupancy stays."""
    trace, cpu = scene.trace, scene.config.target(scene.module.attributes(scene.function))
    if not (trace and trace.remat_goal and cpu):
        return None
    attempts = [attempt for attempt in trace.attempts if attempt.stage == Stage.REMATERIALIZE]
    waves = [cpu.occupancy(*a.pressure_after) for a in attempts if a.pressure_after]
    is_missed = any(reached < trace.remat_goal.waves for reached in waves)
    is_noticed = any(attempt.lowers_occupancy for attempt in attempts)
    return _kept_remat(scene) if is_missed and not is_noticed else None


def _debug_values_of_candidates(scene: Scene) -> Scene | None:
    units = {instruction.operands[0].unit for instruction in scene.remat_candidates.values()}
    return scene.without(
        place
        for place, instruction in scene.code.items()
        if instruction.is_debug and any(operand.unit in units for operand in instruction.operands)
    )


def _end_block(scene: Scene) -> Scene | None:
    """Nothing else is in their region, and no terminator follows it."""
    last = (r for r in scene.regions if (max(r)[0], max(r)[1] + 1) not in scene.code)
    code = ({place for place, i in region.items() if not i.is_debug} for region in last)
    return scene.made_opaque(p for own in code if own <= scene.remat_candidates.keys() for p in own)


def _reads_physical(scene: Scene) -> Scene | None:
    return scene.made_opaque(
        place
        for place, instruction in _candidates(scene).items()
        if any(u[0] == "$" and u not in _ALWAYS_THERE for u, _ in effects_of(instruction).reads)
    )


def _with_unread_lanes(scene: Scene, is_load: bool) -> Scene | None:
    candidates = _candidates(scene)
    return scene.made_opaque(
        d.place
        for d in defs_of(scene)
        if d.place in candidates and 0 < d.written & d.live_after < d.written
        if not is_load or "load" in traits_of(candidates[d.place].opcode)
    )


def _dead_redefinition(scene: Scene) -> Scene | None:
    """Of a register that a candidate reads."""
    defs = list(defs_of(scene))
    counts = Counter(d.operand.unit for d in defs)
    read = {unit for i in _candidates(scene).values() for unit, _ in effects_of(i).reads}
    dead = [d for d in defs if not d.written & d.live_after and counts[d.operand.unit] > 1]
    return with_readers(scene, [(d.place, d.operand.plain) for d in dead if d.operand.unit in read])


TRIGGERS: dict[str, Trigger] = {
    "remat": _remat,
    "kept-remat-relieves-other-regions": _relieves_other_regions,
    "unnoticed-miss-of-remat-target": _unnoticed_miss,
    "debug-value-of-remat-candidate": _debug_values_of_candidates,
    "scalar-of-divergent-loop": _scalar_of_divergent_loop,
    "remat-candidates-end-block": _end_block,
    "remat-candidate-reads-physical": _reads_physical,
    "remat-candidate-with-unread-lanes": lambda scene: _with_unread_lanes(scene, False),
    "remat-candidate-load-with-unread-lanes": lambda scene: _with_unread_lanes(scene, True),
    "dead-redefinition-of-remat-operand": _dead_redefinition,
}
