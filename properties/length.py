"""An estimate of the cycles that one wave takes for a function."""

from ..model import Block, Function
from ..model.target import MachineModel, TimingChoice, find_machine_model, find_opcode
from .effects import Effects, code_of

TRIPS = 8
"""What a block counts for with each loop around it."""


def estimated_cycles(function: Function, cpu: str) -> int:
    machine = find_machine_model(cpu)
    return sum(
        TRIPS**depth * _cycles(_issued(block), machine)
        for block, depth in zip(function.blocks, loop_depths(function), strict=True)
    )


def loop_depths(function: Function) -> list[int]:
    """A loop is a strongly connected part. Without its entries, the inner ones are left."""
    depths = [0] * len(function.blocks)
    edges = [(block, to) for block, targets in enumerate(function.successors) for to in targets]
    if all(block < to for block, to in edges):
        return depths
    import networkx as nx  # Slow to load.

    graph = nx.DiGraph(edges)
    pending = [set[int](graph)]
    while pending:
        for part in nx.strongly_connected_components(graph.subgraph(pending.pop())):
            if len(part) > 1 or graph.has_edge(*part, *part):
                for block in part:
                    depths[block] += 1
                entries = {block for block in part if not part.issuperset(graph.pred[block])}
                pending.append(part - (entries or {min(part)}))
    return depths


def _issued(block: Block) -> list[Effects]:
    parts = (part for i in block.instructions for part in i.parts if part.opcode != "BUNDLE")
    code = code_of(part.bundled_with([]) if part.members else part for part in parts)
    return [effects for effects in code if "meta" not in effects.traits]


def _cycles(code: list[Effects], machine: MachineModel | None) -> int:
    """One instruction a cycle, in order, each waiting for its inputs and for its unit."""
    now = 0
    results: dict[str, dict[int, int]] = {}
    busy_until: dict[int, int] = {}
    for effects in code:
        latency, held = _timing(effects, machine)
        inputs = (
            ready
            for unit, lane_mask in effects.reads
            for written, ready in results.get(unit, {}).items()
            if written & lane_mask
        )
        now = max([now + 1, *inputs, *(busy_until.get(resource, 0) for resource in held)])
        busy_until.update((resource, now + cycles) for resource, cycles in held.items())
        for unit, lane_mask, _ in effects.writes:
            # After allocation one unit is a whole register file, so what is ready must go.
            pending = {mask: ready for mask, ready in results.get(unit, {}).items() if ready > now}
            results[unit] = pending | {lane_mask: now + latency}
    return now


def _timing(effects: Effects, machine: MachineModel | None) -> tuple[int, dict[int, int]]:
    opcode = find_opcode(effects.instruction.opcode)
    timing = machine.timings[opcode.timing] if machine and opcode else None
    timing = timing.answers[0] if isinstance(timing, TimingChoice) else timing
    if not machine or not timing:
        return 1, {}
    held = {unit: cycles for unit, cycles in timing.resources.items() if unit in machine.reserved}
    return max(timing.latencies, default=1), held
