"""Random DAGs in the shapes that real regions have."""

from collections.abc import Callable, Iterable
from heapq import heapify, heappop, heappush
from typing import TYPE_CHECKING, NamedTuple

from .choices import Choices

if TYPE_CHECKING:
    import networkx as nx


class Node(NamedTuple):
    inputs: list[int]
    """Earlier nodes."""
    kind: str = ""
    """`load` or `matrix` says what it should become."""


Dag = list[Node]
"""Plain lists, since building a networkx graph takes as long as writing its instructions."""


def _dag(size: int, edges: Iterable[tuple[int, int]]) -> Dag:
    dag = [Node([]) for _ in range(size)]
    for source, target in dict.fromkeys(edges):
        dag[target].inputs.append(source)
    return dag


def layered(choices: Choices, size: int) -> Dag:
    width = choices.between(1, 8)
    edges = [
        (node - node % width - 1 - choices.below(width), node)
        for node in range(width, size)
        for _ in range(choices.between(1, 2))
    ]
    return _dag(size, edges)


def chains(choices: Choices, size: int) -> Dag:
    count = choices.between(1, 6)
    return _dag(size, [(node - count, node) for node in range(count, size)])


def tree(choices: Choices, size: int) -> Dag:
    """A reduction: every node feeds one other."""
    arity, root = choices.between(2, 3), size - 1
    return _dag(size, [(root - node, root - (node - 1) // arity) for node in range(1, size)])


def fan_in(choices: Choices, size: int) -> Dag:
    sinks = choices.between(1, max(1, size // 4))
    sources = size - sinks
    return _dag(size, [(node, sources + choices.below(sinks)) for node in range(sources)])


def fan_out(choices: Choices, size: int) -> Dag:
    sources = choices.between(1, max(1, size // 4))
    return _dag(size, [(choices.below(sources), node) for node in range(sources, size)])


def gemm(choices: Choices, size: int) -> Dag:
    """Steps that load a few rows and columns, and add their products to a grid of sums."""
    rows, columns = choices.between(1, 2), choices.between(1, 3)
    loads = rows + columns
    step = loads + rows * columns
    dag: Dag = []
    for node in range(size):
        start, cell = node - node % step, node % step - loads
        sources = [node - step, start + cell // columns, start + rows + cell % columns]
        dag.append(Node([], "load") if cell < 0 else Node([s for s in sources if s >= 0], "matrix"))
    return dag


SHAPES: tuple[Callable[[Choices, int], Dag], ...] = (chains, layered, tree, fan_in, fan_out, gemm)


def draw_dag(choices: Choices, size: int) -> Dag:
    return choices.pick(SHAPES)(choices, size)


def random_dag(choices: Choices, size: int) -> "nx.DiGraph":
    """Nodes are the numbers from 0 and have a `kind`. Every edge goes to a greater one."""
    import networkx as nx  # Slow to load, and a campaign does without it.

    dag, graph = draw_dag(choices, size), nx.DiGraph()
    graph.add_nodes_from((number, {"kind": node.kind}) for number, node in enumerate(dag))
    graph.add_edges_from((source, n) for n, node in enumerate(dag) for source in node.inputs)
    return graph


def random_order(choices: Choices, dag: Dag) -> list[int]:
    """A topological order. The order of a region decides its pressure before scheduling."""
    if not choices.percent(50):
        return list(range(len(dag)))
    ranked = [(choices.below(len(dag)), number) for number in range(len(dag))]
    waiting = [len(node.inputs) for node in dag]
    readers: list[list[int]] = [[] for _ in dag]
    for number, node in enumerate(dag):
        for source in node.inputs:
            readers[source].append(number)
    ready, order = [entry for entry in ranked if not waiting[entry[1]]], []
    heapify(ready)
    while ready:
        order.append(heappop(ready)[1])
        for reader in readers[order[-1]]:
            waiting[reader] -= 1
            if not waiting[reader]:
                heappush(ready, ranked[reader])
    return order
