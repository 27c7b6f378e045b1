"""The control-flow graph, with each straight line of blocks joined into one segment."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field

from ...model import Function
from ..effects import Effects, code_of


@dataclass(slots=True)
class Segment:
    blocks: list[int]
    predecessors: list[int] = field(default_factory=list)
    successors: list[int] = field(default_factory=list)

    def code(self, blocks: Sequence[Sequence[Effects]]) -> list[Effects]:
        """Bundles are opened, and jumps that only join the blocks are left out."""
        code: list[Effects] = []
        for index in self.blocks:
            for effects in blocks[index]:
                if effects.instruction.members:
                    code += code_of(effects.instruction.parts)
                elif effects.instruction.opcode != "S_BRANCH" or index == self.blocks[-1]:
                    code.append(effects)
        return code


def find_segments(function: Function) -> list[Segment]:
    """The reachable segments in reverse postorder. The first has no predecessor."""
    successors, predecessors = function.successors, function.predecessors

    def line_from(head: int) -> list[int]:
        blocks = [head]
        while len(following := successors[blocks[-1]]) == 1:
            if following[0] == 0 or len(predecessors[following[0]]) != 1:
                break
            blocks.append(following[0])
        return blocks

    if not function.blocks:
        return [Segment([])]
    lines = {0: line_from(0)}
    finished: list[int] = []
    stack = [(0, iter(successors[lines[0][-1]]))]
    # By hand, as building a networkx graph would cost more than proving a small function.
    while stack:
        head = next((block for block in stack[-1][1] if block not in lines), None)
        if head is None:
            finished.append(stack.pop()[0])
        else:
            lines[head] = line_from(head)
            stack.append((head, iter(successors[lines[head][-1]])))
    segments = [Segment([], successors=[1])] if predecessors[0] else []
    number = {head: len(segments) + index for index, head in enumerate(reversed(finished))}
    for head in number:
        segments.append(Segment(lines[head], [], [number[s] for s in successors[lines[head][-1]]]))
    for index, segment in enumerate(segments):
        for successor in segment.successors:
            segments[successor].predecessors.append(index)
    return segments


def earliest_followers(segments: Sequence[Segment]) -> list[int]:
    """For each segment, the lowest-numbered one that can run after it, or else their count."""
    earliest = [len(segments)] * len(segments)
    for index, segment in enumerate(segments):
        pending = list(segment.predecessors)
        while pending:
            if earliest[at := pending.pop()] > index:
                earliest[at] = index
                pending += segments[at].predecessors
    return earliest


def can_avoid(start: int, avoided: Container[int], steps: Callable[[int], list[int]]) -> bool:
    """Whether the steps lead from the start to a segment that has none, past no avoided one."""
    seen, pending = {start}, [start]
    while pending:
        following = steps(pending.pop())
        if not following:
            return True
        pending += (at for at in following if at not in seen and at not in avoided)
        seen.update(following)
    return False


def always_run_together(segments: list[Segment], first: int, second: int) -> bool:
    """Whether the two alternate on every path, so that code could move between them."""
    import networkx as nx  # Slow to load, and needed only to word a failure.

    first, second = sorted((first, second))
    graph: nx.DiGraph = nx.DiGraph()
    graph.add_edge("start", 0)
    for index, segment in enumerate(segments):
        graph.add_edges_from((index, following) for following in segment.successors or ["end"])

    def reached(start: object, avoiding: int) -> set[object]:
        rest = nx.restricted_view(graph, [avoiding], [])
        return {node for step in rest[start] for node in (step, *nx.descendants(rest, step))}

    return second not in reached("start", first) | reached(second, first) and not (
        {first, "end"} & reached(first, second)
    )
