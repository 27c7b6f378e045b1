"""Reads and prints LLVM IR only as far as edits need. The oracle catches what it misreads."""

import re
from dataclasses import dataclass
from itertools import count

from ....model import Module
from ....model.mir import IrFunction, split_outside_brackets, strip_comments

STRING = r'"[^"]*"'
NAME = rf"(?:{STRING}|[\w$.-]+)"
PARENTHESES = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_PHI_EDGE = re.compile(rf",\s*(%{NAME})\s*\]")
_LABEL = re.compile(rf"({NAME}):\s*")
_CONTINUATION = re.compile(r"\s*(?:,|(?:to|unwind|catch|cleanup|filter)\b(?![\w$.-]*:))")
_NUMBERED = re.compile(rf"{STRING}|(?:(?<=[%@])|^(?=\d+:))(\d+)\b", re.M)


@dataclass(frozen=True, slots=True)
class Definition:
    head: str
    """Up to the parameters."""
    parameters: list[str]
    tail: str
    blocks: dict[str, list[str]]
    """By `%label`. The entry comes first, under "" if nothing names it."""
    is_called: bool = False

    def __str__(self) -> str:
        blocks = [
            (f"{label[1:]}:\n" if label else "") + "".join(f"  {line}\n" for line in lines)
            for label, lines in self.blocks.items()
        ]
        body = "\n".join(blocks)
        return f"{self.head}({', '.join(self.parameters)}){self.tail}{{\n{body}}}\n"

    @property
    def lines(self) -> list[str]:
        return [line for lines in self.blocks.values() for line in lines]


def functions(ir: str) -> dict[str, IrFunction]:
    return Module(ir, []).ir_functions


def mentions(text: str) -> list[str]:
    """Of values, labels, types, globals, comdats, attribute groups and metadata."""
    return [name for name in re.findall(rf"{STRING}|([%@$#!]{NAME})", text) if name]


def result(line: str) -> str:
    return match[1] if (match := re.match(rf"(%{NAME})\s*=", line)) else ""


def source(incoming: str) -> str:
    """The block that one of a phi's values comes from."""
    return "".join(_PHI_EDGE.findall(incoming)[-1:])


def is_phi(line: str) -> bool:
    return bool(re.match(rf"%{NAME}\s*=\s*phi\b", line))


def read(ir: str, function: IrFunction) -> Definition:
    blocks, label = dict[str, list[str]](), ""
    for line in _statements(function.body):
        if match := _LABEL.match(line):
            label, line = f"%{match[1]}", line[match.end() :]
        # Any edit would make these directives wrong.
        if line and not line.startswith("uselistorder"):
            blocks.setdefault(label, []).append(line)
    phis = "".join(line for lines in blocks.values() for line in lines if is_phi(line))
    entry = min(set(_PHI_EDGE.findall(phis)) - set(blocks), default="")
    parameters, numbers = [], count()
    for text in filter(None, map(str.strip, split_outside_brackets(function.parameters, ","))):
        name = re.search(rf"\s%({NAME})$|^(\.\.\.)$", text)
        number = next(numbers) if not name or name[0][2:].isdigit() else None
        parameters.append(text if name else f"{text} %{number}")
    text, own = ir[function.start : function.end], f"@{function.spelling}"
    head, _, rest = text.partition(own)
    tail = rest.partition(f"({function.parameters})")[2].partition("{")[0]
    blocks = {label or entry: lines for label, lines in blocks.items()}
    return Definition(head.lstrip() + own, parameters, tail, blocks)


def _statements(body: str) -> list[str]:
    statements, depth = list[str](), 0
    for line in filter(str.strip, body.split("\n")):
        if statements and (depth or _CONTINUATION.match(line)):
            statements[-1] += "\n    " + line.strip()
        else:
            statements.append(line.strip())
        bare = re.sub(STRING, "", line)
        depth += sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))
    return statements


def tidy(ir: str) -> str:
    """Without comments, and with names for numbers, which would have to stay in sequence."""
    ir = _without_comments(ir)
    for function in reversed(functions(ir).values()):
        ir = f"{ir[: function.start]}\n{read(ir, function)}\n{ir[function.end :]}"
    prefix = "v"
    while re.search(rf"(?m)(?:^|[%@]){prefix}\d", ir):
        prefix += "v"
    ir = _NUMBERED.sub(lambda match: prefix + match[1] if match[1] else match[0], ir)
    return swept(re.sub(r"(?m)^uselistorder.*\n", "", ir))


def _without_comments(ir: str) -> str:
    return "".join(strip_comments(line) + "\n" for line in ir.split("\n"))


def swept(ir: str) -> str:
    """Without the metadata and attribute groups that nothing leads to, which LLVM ignores."""
    entry = re.compile(r"(?m)^(?:attributes )?([!#]\d+) = (.*[})])\n")
    unreached, names = dict(entry.findall(ir)), mentions(entry.sub("", ir))
    while names:
        names += mentions(unreached.pop(names.pop(), ""))
    ir = entry.sub(lambda match: "" if match[1] in unreached else match[0], ir)
    return re.sub(r"\n{3,}", "\n\n", ir).strip() + "\n"


def instruction_count(ir: str) -> int:
    """With terminators, and without debug records in either form."""
    debug = re.compile(r"#dbg_|uselistorder|(?:tail )?call void @llvm\.dbg\.|$")
    bodies = (function.body for function in functions(_without_comments(ir)).values())
    lines = (line for body in bodies for line in _statements(body))
    return sum(not debug.match(re.sub(f"^{_LABEL.pattern}", "", line)) for line in lines)
