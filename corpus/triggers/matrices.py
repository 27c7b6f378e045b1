"""What becomes of the results and accumulators of MFMAs outside their chain."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from ...model import Instruction, Operand
from ...model.mir import fresh_registers, parse_instruction, parse_operand
from ...model.target import agpr_form, find_opcode, traits_of
from ...properties import effects_of
from .scene import Scene, Trigger


@dataclass(slots=True)
class _Sum:
    """A register that is the result or the accumulator of an MFMA in VGPR form."""

    defs: list[tuple[Instruction, Operand]] = field(default_factory=list)
    reads: list[tuple[Instruction, Operand]] = field(default_factory=list)
    stories: dict[int, str] = field(default_factory=dict)
    """Of each block: `d` for a def, `r` for a read outside the chain, `x` for a write of exec."""


def _sum_positions(instruction: Instruction) -> list[int]:
    opcode = agpr_form(instruction.opcode) and find_opcode(instruction.opcode)
    positions = [0, opcode.positions["src2"]] if opcode else []
    return [at for at in positions if instruction.operands[at].register]


def _is_in_chain(instruction: Instruction, operand: Operand) -> bool:
    return any(instruction.operands[at] is operand for at in _sum_positions(instruction))


def _sums(scene: Scene) -> dict[str, _Sum]:
    mentions = defaultdict[str, _Sum](_Sum)
    code = {place: i for place, i in scene.code.items() if not i.is_debug}
    for (block, _), instruction in code.items():
        for own in mentions.values() if effects_of(instruction).writes_exec else ():
            own.stories[block] = own.stories.get(block, "") + "x"
        for operand in (o for o in reversed(instruction.operands) if o.register):
            own = mentions[operand.register]
            (own.defs if operand.is_def else own.reads).append((instruction, operand))
            if operand.is_def or not _is_in_chain(instruction, operand):
                own.stories[block] = own.stories.get(block, "") + ("d" if operand.is_def else "r")
    names = (i.operands[at].register for i in code.values() for at in _sum_positions(i))
    return {name: mentions[name] for name in names}


def _isolating(is_meant: Callable[[_Sum, dict[str, _Sum]], bool]) -> Trigger:
    """The cure puts a copy between each such register and its MFMAs."""

    def trigger(scene: Scene) -> Scene | None:
        sums, fresh = _sums(scene), fresh_registers(scene.function)
        meant = {name for name, one in sums.items() if is_meant(one, sums)}
        changes = {}
        for place, mfma in scene.code.items():
            positions, operands = _sum_positions(mfma), list(mfma.operands)
            if meant.isdisjoint(operands[at].register for at in positions):
                continue
            result, kind = operands[0], scene.function.classes[operands[0].register].name
            own, before = next(fresh), []
            operands[0] = result.replace(own, "", kind, result.flags - {"dead", "undef"})
            for at in positions[1:]:
                source, name = operands[at], own if "_mac_" in mfma.opcode else next(fresh)
                value = "IMPLICIT_DEF" if "undef" in source.flags else f"COPY {source.plain}"
                before, operands[at] = (
                    [parse_instruction(f"{name}:{kind} = {value}")],
                    parse_operand(name),
                )
            # An implicit read keeps the register's values connected, as the MFMA did.
            keeps = (
                [f"implicit {result.register}"]
                if any(
                    o.register == result.register and "undef" not in o.flags
                    for o in mfma.operands[1:]
                )
                else []
            )
            target = result.replace(flags=result.flags - {"early-clobber"}).text
            after = parse_instruction(", ".join([f"{target} = COPY {own}", *keeps]))
            changes[place] = [*before, mfma.replace(operands=operands), after]
        return scene.edited(changes)

    return trigger


def _stays_in_vgprs(instruction: Instruction, sums: dict[str, _Sum]) -> bool:
    """LLVM rewrites an MFMA only if copies and other MFMAs alone read its result."""
    readers = sums[instruction.operands[0].register].reads if _sum_positions(instruction) else []
    return any(i.opcode != "COPY" and "mai" not in traits_of(i.opcode) for i, _ in readers)


def _has_lane_def(one: _Sum, _: object) -> bool:
    return any(operand.subregister for _, operand in one.defs)


def _is_other_operand(one: _Sum, _: object) -> bool:
    mentions = [*one.reads, *((i, operand) for i, operand in one.defs if operand.subregister)]
    return any(i.opcode != "COPY" and not _is_in_chain(i, operand) for i, operand in mentions)


def _is_read_by_unrewritten(one: _Sum, sums: dict[str, _Sum]) -> bool:
    """Or by any MFMA as a factor. It matters where the register has a second def or reader."""
    mfmas = [(i, operand) for i, operand in one.reads if "mai" in traits_of(i.opcode)]
    is_left_out = any(_stays_in_vgprs(i, sums) or not _is_in_chain(i, o) for i, o in mfmas)
    return is_left_out and max(len(one.defs), len(mfmas)) > 1


def _is_written_by_unrewritten(one: _Sum, sums: dict[str, _Sum]) -> bool:
    return len(one.defs) > 1 and any(_stays_in_vgprs(i, sums) for i, _ in one.defs)


def _has_story(pattern: str) -> Callable[[_Sum, object], bool]:
    return lambda one, _: any(re.search(pattern, story) for story in one.stories.values())


TRIGGERS: dict[str, Trigger] = {
    "mfma-sum-with-lane-def": _isolating(_has_lane_def),
    "mfma-sum-in-other-operand": _isolating(_is_other_operand),
    "mfma-sum-redefined": _isolating(lambda one, _: len(one.defs) > 1),
    "mfma-sum-read-by-unrewritten": _isolating(_is_read_by_unrewritten),
    "mfma-sum-written-by-unrewritten": _isolating(_is_written_by_unrewritten),
    "mfma-sum-read-around-change": _isolating(_has_story("r[dx]+r")),
    "mfma-sum-read-above-def": _isolating(_has_story("rx*d")),
    "mfma-sum-physical": _isolating(lambda one, _: any(not o.is_virtual for _, o in one.reads)),
    "mfma-sum-undef": _isolating(lambda one, _: any("undef" in o.flags for _, o in one.reads)),
    "mfma-sum-defined-by-later-operand": _isolating(
        lambda one, _: any(i.operands[0] is not operand for i, operand in one.defs)
    ),
}
