"""Passes over registers: fewer, narrower, and numbered from zero."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ....model import Function, Instruction, Operand, read_function
from ....model.mir import fresh_registers, renumber
from ....model.target import RegisterClass, find_class, register_classes
from ....properties import Counts
from ..draft import Draft, Edits, function_edits
from ..repair import is_optional

_WIDTHS = (32, 16, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1)
_NARROWER_LOADS = (
    (re.compile(r"^((?:GLOBAL|FLAT|BUFFER|S|SCRATCH)_LOAD_DWORD)X\d+(?!\w*_ec)"), r"\1"),
    (re.compile(r"^DS_READ_B(?:64|96|128)(?=_gfx9|$)"), "DS_READ_B32"),
)

Mention = tuple[int, Instruction, Operand]


def _mentions(function: Function) -> dict[str, list[Mention]]:
    found: dict[str, list[Mention]] = {}
    for position, instruction in enumerate(function.instructions()):
        for operand in instruction.operands:
            if operand.is_virtual and not instruction.is_debug:
                found.setdefault(operand.unit, []).append((position, instruction, operand))
    return found


def _takes_any_width(instruction: Instruction, operand: Operand) -> bool:
    return instruction.opcode == "IMPLICIT_DEF" or is_optional(instruction, operand)


def _ballast(function: Function) -> dict[str, list[Mention]]:
    """Registers that only fill the file, as no instruction cares what is in them."""
    return {
        register: mentions
        for register, mentions in _mentions(function).items()
        if all(o.is_implicit and not o.subregister and is_optional(i, o) for _, i, o in mentions)
        and not any(instruction.members for _, instruction, _ in mentions)
    }


def _class_like(old: RegisterClass, words: int) -> RegisterClass | None:
    bank = "vgpr" if old.bank == "mixed" else old.bank
    if words == 1:
        return find_class("sgpr_32" if bank == "sgpr" else f"{bank}_32")
    prefix = {"vgpr": "vreg", "agpr": "areg"}.get(bank, bank)
    # The aligned classes are valid on every CPU.
    suffix = "" if bank == "sgpr" else "_align2"
    return register_classes().get(f"{prefix}_{32 * words}{suffix}")


def _split(old: RegisterClass, words: int) -> list[RegisterClass]:
    classes = []
    for width in _WIDTHS:
        count, words = divmod(words, width)
        classes += [found for found in [_class_like(old, width)] if found] * count
    return classes


def _resized(function: Function, groups: Sequence[tuple[Sequence[str], int]]) -> Function:
    """Puts the fewest registers of so many words in the place of each group of ballast."""
    fresh = fresh_registers(function)
    replacements: dict[str, list[tuple[str, str]]] = {}
    for group, words in groups:
        replacements |= {register: [] for register in group}
        classes = _split(function.classes[group[0]], words)
        replacements[group[0]] = [(next(fresh), found.name) for found in classes]

    def change(instruction: Instruction) -> Instruction | None:
        if not any(operand.unit in replacements for operand in instruction.operands):
            return instruction
        operands = [
            operand.replace(name, register_class=class_name if operand.is_def else "")
            if name
            else operand
            for operand in instruction.operands
            for name, class_name in replacements.get(operand.unit, [("", "")])
        ]
        return None if instruction.is_debug else instruction.replace(operands=operands)

    return function.map_instructions(change)


def _groups(function: Function) -> list[list[str]]:
    """Ballast of one bank that the same instructions define and read."""
    groups: dict[object, list[str]] = {}
    for register, mentions in _ballast(function).items():
        uses = frozenset((position, operand.is_def) for position, _, operand in mentions)
        groups.setdefault((function.classes[register].bank, uses), []).append(register)
    return list(groups.values())


def _words(function: Function, group: Sequence[str]) -> int:
    return sum(function.classes[register].words for register in group)


def fold_registers(case: Draft) -> Edits:
    """Many live values become few wide ones, and the pressure stays."""
    function = case.function
    groups = [(group, _words(function, group)) for group in _groups(function) if len(group) > 1]
    return function_edits(case, groups, lambda chosen: _resized(function, chosen))


def lighten_ballast(case: Draft) -> Edits:
    """Each item is a word, so that the search over runs finds how many can go."""
    function, groups = case.function, _groups(case.function)
    items = [index for index, group in enumerate(groups) for _ in range(_words(function, group))]

    def apply(chosen: Sequence[int]) -> Function:
        sizes = [
            (groups[i], _words(function, groups[i]) - chosen.count(i)) for i in sorted({*chosen})
        ]
        return _resized(function, sizes)

    return function_edits(case, items, apply)


def with_ballast(function: Function, more: Counts) -> Function | None:
    """None if a bank has no ballast to add to."""
    sizes, groups = [], _groups(function)
    for bank, words in zip(("sgpr", "vgpr", "agpr", "av"), more, strict=True):
        in_bank = [group for group in groups if function.classes[group[0]].bank == bank]
        if words and in_bank:
            widest = max(in_bank, key=lambda group: _words(function, group))
            sizes.append((widest, _words(function, widest) + words))
    return _resized(function, sizes) if sizes else None


def drop_lanes(case: Draft) -> Edits:
    """Narrows a register to the words that are named, and a load to the one word that is read."""
    function = case.function
    plans: list[tuple[str, RegisterClass, dict[str, str]]] = []
    for register, mentions in _mentions(function).items():
        old = function.classes[register]
        parts = sorted(
            {o.subregister for _, _, o in mentions if o.subregister}, key=lambda s: (len(s), s)
        )
        whole = [(i, o) for _, i, o in mentions if not o.subregister and not _takes_any_width(i, o)]
        is_load = len(parts) == 1 and all(o.is_def and _narrower_load(i) for i, o in whole)
        if (
            parts
            and all(re.fullmatch(r"sub\d+", part) for part in parts)
            and (not whole or is_load)
        ):
            new = _class_like(old, len(parts))
            if new and new.words < old.words:
                names = [f"sub{word}" for word in range(len(parts))] if len(parts) > 1 else [""]
                plans.append((register, new, dict(zip(parts, names, strict=True))))

    def apply(chosen: Sequence[tuple[str, RegisterClass, dict[str, str]]]) -> Function:
        by_register = {register: (new, names) for register, new, names in chosen}

        def narrow(operand: Operand) -> Operand:
            if operand.unit not in by_register:
                return operand
            new, names = by_register[operand.unit]
            part = names.get(operand.subregister, "")
            flags = operand.flags - ({"undef"} if operand.is_def and not part else set())
            return operand.replace(None, part, new.name if operand.register_class else "", flags)

        def change(instruction: Instruction) -> Instruction:
            result = instruction.operands[0] if instruction.operands else None
            if result and result.is_def and result.unit in by_register and not result.subregister:
                instruction = _narrower_load(instruction) or instruction
            return instruction.map_operands(narrow)

        return function.map_instructions(change)

    return function_edits(case, plans, apply)


def _narrower_load(instruction: Instruction) -> Instruction | None:
    for pattern, replacement in _NARROWER_LOADS:
        if pattern.match(instruction.opcode):
            memory = [re.sub(r"\((?:s\d+|<.*?>)\)", "(s32)", text) for text in instruction.memory]
            return instruction.replace(pattern.sub(replacement, instruction.opcode), memory=memory)
    return None


def number_compactly(case: Draft) -> Edits:
    """Without the table, LLVM numbers registers by first mention, and may then choose anew."""
    function = case.function

    def apply(_: object) -> Function:
        header = re.sub(r"(?m)^(?:registers|liveins):.*\n(?:[ -].*\n)*", "", function.header)
        # Read anew, or messages would quote the old names.
        return read_function(str(renumber(replace(function, header=header), keeps_names=False)))

    return function_edits(case, [None], apply)
