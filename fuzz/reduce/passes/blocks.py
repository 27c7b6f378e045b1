"""Passes that remove blocks and branches."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from ....model import Block, Function, Instruction
from ....model.mir import parse_instruction, reverse_postorder
from ....model.target import traits_of
from ....properties import Liveness
from ..draft import Draft, Edits, function_edits
from ..repair import opaque, repaired

_OPAQUE_CONDITION = opaque(["$scc"], ()).text
_TARGET = re.compile(r"%bb\.(\d+)[\w.$-]*")


def _is_branch(instruction: Instruction) -> bool:
    return "branch" in traits_of(instruction.opcode)


def _can_rewire(function: Function) -> bool:
    """These passes keep only plain branches to successors up to date, and no phis."""
    return all(
        instruction.opcode.startswith(("S_BRANCH", "S_CBRANCH"))
        and any(function.blocks[target].number == int(number) for target in targets)
        for block, targets in zip(function.blocks, function.successors, strict=True)
        for bundle in block.instructions
        for instruction in bundle.parts
        for number in _TARGET.findall(instruction.text)
    )


def _rewired(function: Function, moves: Sequence[dict[int, int]]) -> Function:
    """Each block's edges go where its dictionary says. Blocks that nothing reaches are dropped."""
    blocks = function.blocks
    position = {block.number: index for index, block in enumerate(blocks)}
    rewired = []
    for index, block in enumerate(blocks):

        def move(match: re.Match[str], index: int = index) -> str:
            return f"%bb.{blocks[moves[index][position[int(match[1])]]].number}"

        targets = list(dict.fromkeys(moves[index].values()))
        code = [i for i in block.instructions if not _is_branch(i)]
        branches = [
            parse_instruction(_TARGET.sub(move, i.text))
            for i in block.instructions
            if _is_branch(i)
        ]
        named = {position[int(n)] for branch in branches for n in _TARGET.findall(branch.text)}
        if len(targets) == 1 < len(moves[index]):
            branches, named = [], set[int]()
        jumps = [_jump(blocks[target]) for target in targets if target not in named][:1]
        if block.successors and len(targets) == len(moves[index]) > 1:
            successors = _TARGET.sub(move, block.successors)
        else:
            successors = None if targets else block.successors
        rewired.append(
            (replace(block, successors=successors, instructions=code + branches + jumps), jumps)
        )
    whole = Function(function.name, function.header, [block for block, _ in rewired])
    kept = [rewired[index] for index in sorted(reverse_postorder(whole))]
    for (block, jumps), (following, _) in pairwise(kept):
        if jumps == [_jump(following)]:
            block.instructions.pop()
    return Function(function.name, function.header, [block for block, _ in kept])


def _jump(target: Block) -> Instruction:
    return parse_instruction(f"S_BRANCH %bb.{target.number}")


def skip_blocks(case: Draft) -> Edits:
    """Control passes through each removed block to the latest of its successors."""
    function = case.function
    successors = function.successors
    items = [index for index in range(1, len(successors)) if successors[index]]

    def apply(chosen: Sequence[int]) -> Function | None:
        ends: dict[int, int] = {}
        for index in sorted(chosen, reverse=True):
            ends[index] = ends.get(max(successors[index]), max(successors[index]))
        if any(end in ends for end in ends.values()):
            return None
        moves = [{target: ends.get(target, target) for target in targets} for targets in successors]
        return repaired(case, _rewired(function, moves), supplies=True)

    return function_edits(case, items if _can_rewire(function) else (), apply)


def drop_edges(case: Draft) -> Edits:
    """A branch always goes one way: first the latest, which leaves loops, and then the other."""
    function = case.function
    successors = function.successors
    forks = [index for index, targets in enumerate(successors) if len(targets) > 1]
    items = [(index, min(successors[index])) for index in forks if min(successors[index]) > index]
    items += [(index, max(successors[index])) for index in forks]

    def apply(chosen: Sequence[tuple[int, int]]) -> Function:
        only = dict(chosen)
        moves = [
            {t: only.get(index, t) for t in targets} for index, targets in enumerate(successors)
        ]
        return repaired(case, _rewired(function, moves), supplies=True)

    return function_edits(case, items if _can_rewire(function) else (), apply)


def leave_loops(case: Draft) -> Edits:
    """A loop runs once, and what only its next round would have read is read at its end."""
    function, successors = case.function, case.function.successors
    latches = [
        at for at, targets in enumerate(successors) if targets and min(targets) <= at < max(targets)
    ]

    def apply(chosen: Sequence[int]) -> Function:
        live_in = Liveness(function).live_in
        moves = [
            {t: max(ts) if at in chosen else t for t in ts} for at, ts in enumerate(successors)
        ]
        blocks = list(function.blocks)
        for at in chosen:
            carried = live_in[min(successors[at])].items()
            reader = opaque(
                (), [r for r, lanes in carried if lanes == function.classes[r].lane_mask]
            )
            code = [i for i in blocks[at].instructions if i.text != _OPAQUE_CONDITION]
            end = next(
                (n for n, i in enumerate(code) if "terminator" in traits_of(i.opcode)), len(code)
            )
            blocks[at] = blocks[at].with_instructions([*code[:end], reader, *code[end:]])
        # Rewiring comes last, since it may drop blocks.
        return repaired(case, _rewired(replace(function, blocks=blocks), moves), supplies=True)

    is_needed = not case.may_add_dead_code and _can_rewire(function)
    return function_edits(case, latches if is_needed else (), apply)


def merge_blocks(case: Draft) -> Edits:
    """Joins a block to the one before it, where control can only fall through."""
    function = case.function
    items = [
        index
        for index in range(1, len(function.blocks))
        if function.predecessors[index] == [index - 1] and function.successors[index - 1] == [index]
    ]

    def apply(chosen: Sequence[int]) -> Function:
        blocks: list[Block] = []
        for index, block in enumerate(function.blocks):
            if index in chosen:
                code = [_unpinned(i) for i in blocks[-1].instructions if not _is_branch(i)]
                block = replace(
                    blocks.pop(),
                    successors=block.successors,
                    instructions=code + block.instructions,
                )
            blocks.append(block)
        return repaired(case, Function(function.name, function.header, blocks))

    return function_edits(case, items if _can_rewire(function) else (), apply)


def _unpinned(instruction: Instruction) -> Instruction:
    opcode = instruction.opcode
    return (
        instruction.replace(opcode.removesuffix("_term"))
        if opcode.endswith("_term")
        else instruction
    )


def plain_blocks(case: Draft) -> Edits:
    """Drops jumps to the next block, and the weights, names and attributes of blocks."""
    function = case.function
    blocks = function.blocks
    items = [
        (index, "jump")
        for index, b in enumerate(blocks[:-1])
        if b.instructions[-1:] == [_jump(blocks[index + 1])]
    ]
    items += [
        (index, "successors") for index, block in enumerate(blocks) if block.successors is not None
    ]
    items += [(index, "suffix") for index, block in enumerate(blocks) if block.suffix]

    def apply(chosen: Sequence[tuple[int, str]]) -> Function | None:
        plain = list(blocks)
        for index, what in chosen:
            if what == "jump":
                plain[index] = plain[index].with_instructions(plain[index].instructions[:-1])
            else:
                plain[index] = replace(plain[index], **{what: "" if what == "suffix" else None})
        result = Function(function.name, function.header, plain)
        keeps_edges = [*map(set, result.successors)] == [*map(set, function.successors)]
        return result if keeps_edges else None

    return function_edits(case, items, apply)
