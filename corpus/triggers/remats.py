"""Defs that can be rematerialized, and what makes that go wrong."""

from collections import Counter

import networkx as nx

from ...model import Instruction, Scheduled
from ...model.mir import parse_instruction
from ...model.target import traits_of
from ...properties import before_rescheduling, effects_of, region_pressures
from .lanes import defs_of, with_readers
from .scene import Place, Scene, Trigger

_ALWAYS_THERE = ("$exec", "$mode")


def _candidates(scene: Scene) -> dict[Place, Instruction]:
    return {
        place: instruction
        for place, instruction in scene.code.items()
        if "rematerializable" in traits_of(instruction.opcode)
        if instruction.operands and instruction.operands[0].is_virtual
    }


def _kept_remat(scene: Scene) -> Scene | None:
    """With no trace, a def that has left its block shows it."""
    candidates = _candidates(scene)
    if scene.trace:
        return scene.made_opaque(candidates) if scene.trace.keeps_rematerialization else None
    if isinstance(scene.outcome, Scheduled):
        blocks = zip(scene.function.blocks, scene.outcome.function.blocks, strict=False)
        if any(len(old.instructions) != len(new.instructions) for old, new in blocks):
            return scene.made_opaque(candidates)
    return None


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
    return scene.without(exits)


def _is_original(instruction: Instruction, copy: Instruction, scene: Scene) -> bool:
    """A register that the input lacks is the copy of another def."""
    pairs = zip(instruction.operands[1:], copy.operands[1:], strict=False)
    return instruction.opcode == copy.opcode and all(
        old.plain == new.plain or (new.is_virtual and new.unit not in scene.function.classes)
        for old, new in pairs
    )


def _rescheduling_loses_target(scene: Scene) -> Scene | None:
    """In the order that rematerialization left, the region did allow the occupancy."""
    trace, outcome, place = scene.trace, scene.outcome, scene.finding.evidence.region
    cpu = scene.config.target(scene.module.attributes(scene.function))
    if not (trace and cpu and place and isinstance(outcome, Scheduled) and trace.rematerialization):
        return None
    regions = region_pressures(before_rescheduling(outcome.function, trace))
    region = next(r for r in regions if (r.block, r.span.start, r.span.stop) == place)
    target = min(trace.rematerialization.target_occupancy or 0, cpu.max_waves)
    return _kept_remat(scene) if region.best_occupancy(cpu) >= target else None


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
    "kept-remat": _kept_remat,
    "rescheduling-loses-target": _rescheduling_loses_target,
    "scalar-of-divergent-loop": _scalar_of_divergent_loop,
    "remat-candidate-reads-physical": _reads_physical,
    "remat-candidate-with-unread-lanes": lambda scene: _with_unread_lanes(scene, False),
    "remat-candidate-load-with-unread-lanes": lambda scene: _with_unread_lanes(scene, True),
    "dead-redefinition-of-remat-operand": _dead_redefinition,
}
