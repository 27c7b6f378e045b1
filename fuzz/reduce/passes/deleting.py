"""Passes that remove instructions."""

from collections import Counter
from collections.abc import Sequence

from ....model import Function, Instruction, Operand
from ....model.mir import parse_instruction
from ....model.target import traits_of
from ....properties import Counts, region_pressures
from ..draft import NO_EDITS, Draft, Edits, function_edits
from ..places import Place, edited, places
from ..repair import def_text, opaque, repaired
from .registers import with_ballast


def _is_not_a_branch(instruction: Instruction) -> bool:
    return traits_of(instruction.opcode).isdisjoint(("branch", "return"))


def _deletion(case: Draft, **how: bool) -> Edits:
    function = case.function
    return function_edits(
        case,
        places(function, _is_not_a_branch),
        lambda chosen: repaired(case, edited(function, chosen, lambda _: None), **how),
    )


def delete_with_dependents(case: Draft) -> Edits:
    return _deletion(case)


def delete_but_keep_readers(case: Draft) -> Edits:
    return _deletion(case, supplies=True)


def delete_but_keep_sources(case: Draft) -> Edits:
    return _deletion(case, sweeps=False) if case.may_add_dead_code else NO_EDITS


def delete_but_keep_pressure(case: Draft) -> Edits:
    """What the deleted code held goes to the widest register that only fills the file."""
    deletion = _deletion(case)
    peak = _peak(case.function)

    def apply(chosen: Sequence[Place]) -> Draft | None:
        smaller = deletion.apply(chosen)
        if not smaller:
            return None
        lost = Counts(
            *(max(old - new, 0) for old, new in zip(peak, _peak(smaller.function), strict=True))
        )
        return smaller.with_function(with_ballast(smaller.function, lost)) if any(lost) else None

    return Edits(deletion.items if max(peak) > 16 else (), apply)


def _peak(function: Function) -> Counts:
    return Counts(
        *map(max, zip(*(region.peak for region in region_pressures(function)), strict=True))
    )


def collapse(case: Draft) -> Edits:
    """Puts one instruction for a run of them, with the same registers live on either side."""
    function = case.function

    def apply(chosen: Sequence[Place]) -> Function:
        marked = set(chosen)
        outside = {
            operand.unit
            for index, block in enumerate(function.blocks)
            for at, instruction in enumerate(block.instructions)
            if (index, at) not in marked and not instruction.is_debug
            for operand in instruction.operands
        }
        blocks = list(function.blocks)
        for index in {index for index, _ in chosen}:
            run = [at for block, at in chosen if block == index]
            code = blocks[index].instructions
            elsewhere = {
                o.unit
                for b, at in chosen
                if b != index
                for o in function.blocks[b].instructions[at].operands
            }
            summary = _summary(function, [code[at] for at in run], outside | elsewhere)
            rest = [i for at, i in enumerate(code) if (index, at) not in marked or at == run[-1]]
            rest[run[-1] - len(run) + 1] = summary
            blocks[index] = blocks[index].with_instructions(rest)
        return repaired(case, Function(function.name, function.header, blocks))

    def can_collapse(instruction: Instruction) -> bool:
        return "terminator" not in traits_of(instruction.opcode) or instruction.opcode == "S_ENDPGM"

    return function_edits(case, places(function, can_collapse), apply)


def _summary(function: Function, run: Sequence[Instruction], needed: set[str]) -> Instruction:
    written: dict[str, list[Operand]] = {}
    uses: dict[str, str] = {}
    for operand in (
        o for i in run if not i.is_debug for o in sorted(i.operands, key=lambda o: o.is_def)
    ):
        if operand.is_def and operand.is_virtual:
            written.setdefault(operand.unit, []).append(operand)
        elif operand.is_virtual and "undef" not in operand.flags:
            if not any(operand.lanes & earlier.lanes for earlier in written.get(operand.unit, ())):
                uses[operand.plain] = operand.plain
    if run[-1].opcode == "S_ENDPGM":
        return parse_instruction("S_ENDPGM 0" + "".join(f", implicit {use}" for use in uses))
    defs = []
    for unit in (unit for unit in written if unit in needed):
        is_whole = any(not o.subregister or "undef" in o.flags for o in written[unit])
        parts = [written[unit][0].replace(subregister="")] if is_whole else written[unit]
        defs += [def_text(function, operand) for operand in parts]
    return opaque(dict.fromkeys(defs), uses)


def bypass(case: Draft) -> Edits:
    """Removes an instruction, and lets its readers read one of its inputs."""
    function = case.function
    classes = function.classes
    def_counts = Counter(o.unit for i in function.instructions() for o in i.operands if o.is_def)

    def forwarding(instruction: Instruction) -> tuple[str, Operand] | None:
        result = instruction.operands[0] if instruction.operands else None
        if result and result.is_def and result.is_virtual and not result.subregister:
            kind = classes[result.unit]
            for source in instruction.operands:
                if source.is_virtual and not source.is_def and def_counts[result.unit] == 1:
                    is_word = (
                        kind.bits == 32 and source.subregister and source.lanes.bit_count() == 2
                    )
                    found = classes[source.unit]
                    if (is_word and found.bank == kind.bank) or (
                        found == kind and not source.subregister
                    ):
                        return result.unit, source
        return None

    def apply(chosen: Sequence[Place]) -> Function:
        sources: dict[str, Operand] = {}
        for index, at in chosen:
            if pair := forwarding(function.blocks[index].instructions[at]):
                sources[pair[0]] = forward(pair[1], sources)

        smaller = edited(function, chosen, lambda _: None)
        return repaired(
            case, smaller.map_instructions(lambda i: i.map_operands(lambda o: forward(o, sources)))
        )

    def forward(operand: Operand, sources: dict[str, Operand]) -> Operand:
        source = sources.get(operand.unit)
        if not source:
            return operand
        return operand.replace(source.register, source.subregister or operand.subregister, "")

    return function_edits(case, places(function, forwarding), apply)
