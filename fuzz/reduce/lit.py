"""Writes a reduced case as a test for LLVM's lit."""

import re
from collections.abc import Sequence
from itertools import combinations

from ...model import Function, Instruction
from ...properties import effects_of, is_boundary
from ..cases.files import run_line
from ..findings import Reproducer

_REGISTER = re.compile(r"(%(?!bb\.|stack\.|ir\.)\w+)(\.\w+)?(?::\w+)?")
_FLAGS = re.compile(r"\b(?:dead|killed|undef|early-clobber|internal) ")
_DIRECTIVE_COLON = re.compile(r"(RUN|REQUIRES|XFAIL|UNSUPPORTED|DEFINE|CHECK[\w{}-]*):")
_ANY = "{{.*}}"


def lit_test(found: Reproducer) -> str:
    """It fails for as long as the bug is there."""
    checks = _checks(found)
    name = found.module.functions[-1].name
    lines = [
        run_line(found.config, "-o - %s | FileCheck %s" if checks else "-o /dev/null %s").rstrip()
    ]
    if found.finding.message.startswith(("assertion", "unreachable")):
        lines.append("# REQUIRES: asserts")
    lines += ["", f"# {found.finding.kind}: {found.remark}"]
    if checks:
        if len(checks) > 2:
            lines.append("# The checks ask for the input's code: update them along with the fix.")
        lines += ["", f"# CHECK-LABEL: name: {name}", *(f"# CHECK: {check}" for check in checks)]
    # A comment or a string of the user's IR must not become a directive.
    return "\n".join([*lines, "", _DIRECTIVE_COLON.sub(r"\1\\3A", str(found.module))])


def _checks(found: Reproducer) -> list[str]:
    """Two lines that are in order in the input and not in the output, or else all of the input."""
    if not found.output:
        return []
    function = found.module.functions[-1]
    before, after = _lines(function), _lines(found.output)
    quoted = [i for i in function.instructions() if i.quoted in found.finding.message]
    patterns = {id(i): _pattern(i.text) for i in function.instructions()}
    pairs = [
        [patterns[id(a)], patterns[id(b)]]
        for a, b in combinations(quoted, 2)
        if " changed places" in found.finding.message
    ]
    if found.finding.cause.startswith("def moved") and quoted:
        moved = min(quoted, key=lambda instruction: found.finding.message.index(instruction.quoted))
        pairs = [[patterns[id(moved)], _what_follows(function, moved)]]
    crossing = [i for i in quoted if i.opcode != "SCHED_BARRIER"]
    if "SCHED_BARRIER" in found.finding.message and crossing:
        barrier = re.findall(r"`(SCHED_BARRIER \d+)`", found.finding.message)[-1:]
        pairs += [
            order
            for text in barrier
            for order in ([text, patterns[id(crossing[0])]], [patterns[id(crossing[0])], text])
        ]
    for pair in pairs:
        if _matches(pair, before) and not _matches(pair, after):
            return pair
    everything = [_pattern(line) for line in before]
    return (
        everything if found.finding.kind == "wrong-code" and not _matches(everything, after) else []
    )


def _what_follows(function: Function, moved: Instruction) -> str:
    """The next write of $exec, or else the label of the next block."""
    later = _lines(function)[_lines(function).index(moved.text) + 1 :]
    walls = {i.text for i in function.instructions() if is_boundary(effects_of(i))}
    return _pattern(
        next((line for line in later if line in walls or line.startswith("bb.")), "S_ENDPGM")
    )


def _lines(function: Function) -> list[str]:
    return [
        line
        for index, block in enumerate(function.blocks)
        for line in (
            f"bb.{index}",
            *(p.text for i in block.instructions if not i.is_debug for p in i.parts),
        )
    ]


def _pattern(line: str) -> str:
    """Without what LLVM may respell: register names, flags and implicit operands."""
    if line.startswith("bb."):
        return "{{^ *}}" + line + "{{[.: ]}}"
    line = re.split(r",? implicit| ::|(?<=S_WAITCNT)|(?<=INLINEASM)", line)[0]
    line = re.sub(r"(?<== )(?:[a-z]+ )+", "", _FLAGS.sub("", line))
    pattern = _REGISTER.sub(lambda match: _ANY + (f"{match[2]}{_ANY}" if match[2] else ""), line)
    return (
        pattern.replace(" = ", f" ={_ANY} ").removeprefix(_ANY).replace("[[", "{{\\[\\[}}").strip()
    )


def _matches(patterns: Sequence[str], lines: Sequence[str]) -> bool:
    """As FileCheck would: each pattern somewhere after the one before."""
    text, position = (
        "\n".join(f"  {line}:" if line.startswith("bb.") else f"  {line}" for line in lines),
        0,
    )
    for pattern in patterns:
        parts = re.split(r"\{\{(.*?)\}\}", pattern)
        parts[::2] = map(re.escape, parts[::2])
        match = re.compile("".join(parts), re.MULTILINE).search(text, position)
        if not match:
            return False
        position = match.end()
    return True
