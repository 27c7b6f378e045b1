"""Random DAGs in the shapes that real regions have.

Nodes are the numbers from 0, and every edge goes to a greater one. A node may have a `kind`
attribute, `load` or `matrix`, which says what it should become.
"""

from collections.abc import Callable

import networkx as nx

from .choices import Choices

Edges = list[tuple[int, int]]


def _graph(size: int, edges: Edges) -> nx.DiGraph:
    graph = nx.DiGraph()
    graph.add_nodes_from(range(size))
    graph.add_edges_from(edges)
    return graph


def layered(choices: Choices, size: int) -> nx.DiGraph:
    width = choices.between(1, 8)
    edges = [
        (node - node % width - 1 - choices.below(width), node)
        for node in range(width, size)
        for _ in range(choices.between(1, 2))
    ]
    return _graph(size, edges)


def chains(choices: Choices, size: int) -> nx.DiGraph:
    count = choices.between(1, 6)
    return _graph(size, [(node - count, node) for node in range(count, size)])


def tree(choices: Choices, size: int) -> nx.DiGraph:
    """A reduction: every node feeds one other."""
    arity, root = choices.between(2, 3), size - 1
    return _graph(size, [(root - node, root - (node - 1) // arity) for node in range(1, size)])


def fan_in(choices: Choices, size: int) -> nx.DiGraph:
    sinks = choices.between(1, max(1, size // 4))
    sources = size - sinks
    return _graph(size, [(node, sources + choices.below(sinks)) for node in range(sources)])


def fan_out(choices: Choices, size: int) -> nx.DiGraph:
    sources = choices.between(1, max(1, size // 4))
    return _graph(size, [(choices.below(sources), node) for node in range(sources, size)])


def gemm(choices: Choices, size: int) -> nx.DiGraph:
    """Steps that load a few rows and columns, and add their products to a grid of sums."""
    rows, columns = choices.between(1, 2), choices.between(1, 3)
    loads = rows + columns
    step = loads + rows * columns
    graph = _graph(size, [])
    for node in range(size):
        start, cell = node - node % step, node % step - loads
        graph.nodes[node]["kind"] = "load" if cell < 0 else "matrix"
        if cell >= 0:
            sources = [node - step, start + cell // columns, start + rows + cell % columns]
            graph.add_edges_from((source, node) for source in sources if source >= 0)
    return graph


SHAPES: tuple[Callable[[Choices, int], nx.DiGraph], ...] = (
    chains, layered, tree, fan_in, fan_out, gemm,
)  # fmt: skip


def random_dag(choices: Choices, size: int) -> nx.DiGraph:
    return choices.pick(SHAPES)(choices, size)


def random_order(choices: Choices, graph: nx.DiGraph) -> list[int]:
    """A topological order. The order of a region decides its pressure before scheduling."""
    if not choices.percent(50):
        return list(graph)
    priority = [choices.below(len(graph)) for _ in graph]
    return list(nx.lexicographical_topological_sort(graph, key=priority.__getitem__))
