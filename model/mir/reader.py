"""Reads MIR as LLVM 19 to 24 print it and as people type it, keeping what it does not know.

Follows `MIRParser.cpp` and `MIParser.cpp`.
"""

import copyreg
import re
import string

from ..errors import InputError
from .documents import documents, ir_of, name_in, split_function
from .function import Block, Function
from .instruction import Instruction, parse_instruction
from .lexing import strip_comments
from .module import Module

_LABEL = re.compile(r'bb\.(\d{1,9})(?!\d)((?:"[^"]*"|[^:"])*):\s*')
_BUNDLE_BRACE = re.compile(r'("[^"]*"|`[^`]*`|!\{[^}]*\}?)|([{}])')
_MARKS = ";/{}"
_INSTRUCTION_STARTS = frozenset("%$" + string.ascii_uppercase)


def read_module(text: str) -> Module:
    """Parse text whose lines end in plain newlines."""
    ir: str | None = None
    functions: dict[str, Function] = {}
    for document in documents(text):
        if document.is_ir and (ir is not None or functions):
            raise InputError("LLVM IR must be the first document of a MIR file", document.line - 1)
        if document.is_ir:
            ir = ir_of(document)
            continue
        header, body, body_line = split_function(document)
        name = name_in(header, document.line)
        if name in functions:
            raise InputError(f"function {name} is defined twice", document.line)
        functions[name] = Function(name, header, _read_blocks(body, body_line))
    return Module(ir, list(functions.values()))


def read_function(text: str) -> Function:
    """Parse text that holds exactly one function."""
    (function,) = read_module(text).functions
    return function


# A function goes to another process as its text, without what is cached.
copyreg.pickle(Function, lambda function: (read_function, (str(function),)))


def _read_blocks(text: str, first_line: int) -> list[Block]:
    reader = _BodyReader()
    # Without comments and bundles, most lines show by their first character what they are.
    starts = frozenset() if any(mark in text for mark in _MARKS) else _INSTRUCTION_STARTS
    number, code = first_line, None
    try:
        for number, line in enumerate(map(str.strip, text.split("\n")), first_line):  # noqa: B007
            if code is not None and line[:1] in starts:
                code.append(parse_instruction(line))
            elif line:
                reader.read(line)
                code = reader.blocks[-1].instructions if reader.blocks else None
        reader.end_block()
    except InputError as error:
        raise InputError(error.message, number) from None
    return reader.blocks


class _BodyReader:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.bundle: list[Instruction] | None = None
        self._numbers: set[int] = set()
        self._lists: dict[str, list[str]] = {}
        """The lines of the block's successors and live-in registers."""

    def read(self, line: str) -> None:
        if ";" in line or "/*" in line:
            line = strip_comments(line)
        if not line or line[0] == "#":
            return
        if "/*" in line and "/*" in _BUNDLE_BRACE.sub("", line):
            raise InputError("a comment in `/* */` must end on the line where it starts")
        if line.startswith(("---", "...")):
            raise InputError(f"`{line[:3]}` must be at the start of its line, or is code left out?")
        if line.startswith("bb."):
            self._start_block(line)
        elif not self.blocks:
            raise InputError(f"expected a block label such as `bb.0:` before `{line}`")
        elif line.startswith(("successors:", "liveins:")):
            key, _, items = line.partition(":")
            self._lists.setdefault(key, []).append(items.strip())
        elif "{" in line or "}" in line:
            self._read_braces(line)
        elif self.bundle is None:
            self.blocks[-1].instructions.append(parse_instruction(line))
        else:
            self.bundle.append(parse_instruction(line))

    def end_block(self) -> None:
        if self.bundle is not None:
            raise InputError("a bundle is never closed")
        while self._lists:
            key, lines = self._lists.popitem()
            setattr(self.blocks[-1], key, ", ".join(filter(None, lines)))

    def _start_block(self, line: str) -> None:
        label = _LABEL.fullmatch(line)
        if not label:
            raise InputError(f"bad block label `{line}`")
        self.end_block()
        number = int(label[1])
        if number in self._numbers:
            raise InputError(f"block bb.{label[1]} is defined twice")
        self._numbers.add(number)
        self.blocks.append(Block(number, label[2].rstrip(), None, "", []))

    def _read_braces(self, line: str) -> None:
        instructions = self.blocks[-1].instructions
        marked = _BUNDLE_BRACE.sub(lambda match: match[1] or f"\n{match[2]}\n", line)
        for part in filter(None, map(str.strip, marked.split("\n"))):
            if (
                part == "{"
                and self.bundle is None
                and instructions
                and not instructions[-1].members
            ):
                self.bundle = []
            elif part == "}" and self.bundle is not None:
                instructions[-1] = instructions[-1].bundled_with(self.bundle)
                self.bundle = None
            elif part in ("{", "}"):
                raise InputError(f"unexpected `{part}`")
            else:
                (instructions if self.bundle is None else self.bundle).append(
                    parse_instruction(part)
                )
