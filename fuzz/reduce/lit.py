"""Writes a reduced case as a test for LLVM's lit."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from ...model import Failed, Function, Instruction, Module, Scheduled
from ...properties import effects_of, is_boundary
from ..cases.files import run_line
from ..findings import Hit
from ..llvm import logs

_REGISTER = re.compile(r"(%(?!bb\.|stack\.|ir\.)\w+)(\.\w+)?(?::\w+)?")
_FLAGS = re.compile(r"\b(?:dead|killed|undef|early-clobber|internal) ")
_DIRECTIVE = re.compile(
    r"(RUN|REQUIRES|XFAIL|UNSUPPORTED|ALLOW_RETRIES|DEFINE|COM|CHECK[\w{}-]*):|(END)\."
)
_IR_COMMENT = re.compile(r'^[ \t]*;.*\n|(?<=") ;[^"\n]*$', re.MULTILINE)
_PLAIN_NAME = re.compile(r"[\w.$-]+", re.ASCII)
_ANY = "{{.*}}"


def lit_test(hit: Hit) -> str:
    """It fails for as long as the bug is there. No text of the user's becomes a directive."""
    finding, checks, name = hit.finding, _checks(hit), hit.case.function.name
    ir, ending = hit.case.ir, "-o - %s | FileCheck %s" if checks else "-o /dev/null %s"
    lines, mark = [run_line(hit.case.config, ending, bool(ir))], ";" if ir else "#"
    if isinstance(hit.outcome, Failed) and logs.needs_assertions(hit.outcome.log):
        lines.append(f"{mark} REQUIRES: asserts\n")
    remark = _DIRECTIVE.sub(r"\1\2 ", " ".join(finding.message.split()))
    lines.append(f"\n{mark} {finding.kind}: {remark}\n")
    if len(checks) > 2:
        lines.append("# The checks ask for the input's code: update them along with the fix.\n")
    if checks and _PLAIN_NAME.fullmatch(name) and not _DIRECTIVE.search(name):
        lines.append(f"\n{mark} CHECK-LABEL: name: {name}\n")
    lines += [f"{mark} CHECK: {_DIRECTIVE.sub(_ANY, check)}\n" for check in checks]
    module = Module(hit.case.module.ir, [*map(_with_harmless_name, hit.case.module.functions)])
    code = _IR_COMMENT.sub("", ir.decode()).lstrip("\n") if ir else str(module)
    # A comment or a string of the IR takes this escape, and lit has read its lines before `END.`.
    return "".join([*lines, "\n", _DIRECTIVE.sub(lambda m: rf"{m[1]}\3A" if m[1] else m[0], code)])


def _with_harmless_name(function: Function) -> Function:
    if _PLAIN_NAME.fullmatch(function.name):
        return function
    line = "name: " + json.dumps(function.name, ensure_ascii=False).replace(":", r"\x3A")
    return replace(
        function, header=re.sub(r"(?m)^name:.*", lambda _: line, function.header, count=1)
    )


def _checks(hit: Hit) -> list[str]:
    """Two lines that are in order in the input and not in the output, or else all of the input."""
    if not isinstance(hit.outcome, Scheduled):
        return []
    function, evidence = hit.case.function, hit.finding.evidence
    if hit.case.config.in_pipeline:
        pair = [*map(_pattern, evidence.instructions[:2] if evidence.are_swapped else ())]
        after = _lines(hit.outcome.function)
        return next((order for order in (pair, pair[::-1]) if not _matches(order, after)), [])
    before, after = _lines(function), _lines(hit.outcome.function)
    by_code = {instruction.code: instruction for instruction in function.instructions()}
    named = [by_code[code] for code in evidence.instructions[:2] if code in by_code]
    pairs: list[list[str]] = []
    if evidence.are_swapped and len(named) == 2:
        pairs = [[_pattern(i.text) for i in order] for order in (named, named[::-1])]
    elif evidence.is_moved and named:
        pairs = [[_pattern(named[0].text), _what_follows(function, named[0])]]
    for pair in pairs:
        if _matches(pair, before) and not _matches(pair, after):
            return pair
    everything = [_pattern(line) for line in before]
    return (
        everything if hit.finding.kind == "wrong-code" and not _matches(everything, after) else []
    )


def _what_follows(function: Function, moved: Instruction) -> str:
    """The next write of $exec, or else the label of the next block."""
    later = _lines(function)[_lines(function).index(moved.text) + 1 :]
    boundaries = {i.text for i in function.instructions() if is_boundary(effects_of(i))}
    return _pattern(
        next((line for line in later if line in boundaries or line.startswith("bb.")), "S_ENDPGM")
    )


def _lines(function: Function) -> list[str]:
    return [
        line
        for index, block in enumerate(function.blocks)
        for line in (
            f"bb.{index}",
            *(p.text for i in block.instructions if not i.is_debug for p in (i, *i.members)),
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
