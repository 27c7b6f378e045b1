"""A connected component is a set of defs that share readers. LLVM wants one for each register.

Follows `ConnectedVNInfoEqClasses` in `LiveInterval.cpp`, and
`LiveIntervals::splitSeparateComponents`.
"""

import networkx as nx

from .control_flow import Values
from .ops import Op
from .program import Program


def connected_components(program: Program, values: Values, register: str) -> list[set[Op]]:
    """Each with its defs and readers, and that of the last def first."""
    defs = values.defs[register]
    graph: nx.Graph = nx.Graph()
    graph.add_nodes_from(reversed(defs))
    for op in program.ops():
        if register in op.named_reads or (register in op.writes and op.keeps_rest_of(register)):
            graph.add_edges_from((op, source) for source in values.all_defs(op, register))
    return list(nx.connected_components(graph))


def split_components(program: Program) -> bool:
    """LLVM gives each component its own register, but looks only where a def is dead."""
    counts = program.count_defs()
    dead = {op.operands[index].register for op in program.ops() for index in op.dead}
    suspects = [r for r in program.numbers if r in dead and counts[r] > 1]
    if not suspects:
        return False
    values, count = Values(program), len(program.numbers)
    for register in suspects:
        for component in connected_components(program, values, register)[1:]:
            new = program.new_register(program.classes[register])
            for op in program.ops():
                named = [n for n, operand in enumerate(op.operands) if operand.register == register]
                if not named:
                    continue
                if op in component or (op.is_debug and values.before(op, register) in component):
                    for index in named:
                        op.rename(index, new, program.classes)
    return len(program.numbers) > count
