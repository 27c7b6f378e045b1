"""The order in which analyses visit blocks.

Follows `ReversePostOrderTraversal` in `PostOrderIterator.h`.
"""

from .function import Function


def reverse_postorder(function: Function) -> list[int]:
    """The reachable blocks, each before its successors except along the back edge of a loop.

    By hand, as building a networkx graph would cost more than the analysis of a small function.
    """
    successors, finished = function.successors, list[int]()
    seen, stack = {0}, [(0, iter(successors[0]))] if successors else []
    while stack:
        block = next((block for block in stack[-1][1] if block not in seen), None)
        if block is None:
            finished.append(stack.pop()[0])
        else:
            seen.add(block)
            stack.append((block, iter(successors[block])))
    return finished[::-1]
