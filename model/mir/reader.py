"""Reads MIR as LLVM 19 to 24 print it and as people type it, keeping what it does not know."""

import copyreg
import re
import string
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from ..errors import InputError
from .function import Block, Function
from .instruction import Instruction, parse_instruction
from .lexing import strip_comments
from .module import Module

# A pattern that starts with a newline is found many times faster than one that starts with `^`.
_DOCUMENT_MARKER = re.compile(r"\n(?:---|\.\.\.)(?!\S)(.*)")
_BODY = re.compile(r"\n([ \t]*+)body:(.*)")
_CONTENT = re.compile(r"^[ \t]*+[^#\s]", re.MULTILINE)
_COMMENT_LINE = re.compile(r"^[ \t]*+#.*\n?", re.MULTILINE)
_NAME = re.compile(r"^name:[ \t]*+(\S(?:[ \t]*+(?!(?<=[ \t])#)[^ \t\n])*+)(.*)", re.MULTILINE)
_QUOTED_NAME = re.compile(r"""('(?:[^']|'')*+'|"(?:[^"\\]|\\.)*+")(?:[ \t]++#.*|[ \t]*)""")
_LABEL = re.compile(r'bb\.(\d{1,9})(?!\d)((?:"[^"]*"|[^:"])*):\s*')
_BUNDLE_BRACE = re.compile(r'("[^"]*"|`[^`]*`|!\{[^}]*\}?)|([{}])')
_MARKS = ";/{}"
_INSTRUCTION_STARTS = frozenset("%$" + string.ascii_uppercase)


def read_module(text: str) -> Module:
    """Parse text whose lines end in plain newlines."""
    ir: str | None = None
    functions: dict[str, Function] = {}
    for line, is_ir, content in _documents(text):
        if is_ir and (ir is not None or functions):
            raise InputError("LLVM IR must be the first document of a MIR file", line - 1)
        if is_ir:
            ir = _dedent(re.sub(r"(?m)^#.*\n?", "", content))
        elif _CONTENT.search(content):
            function = _read_function(content, line)
            if functions.setdefault(function.name, function) is not function:
                raise InputError(f"function {function.name} is defined twice", line)
    return Module(ir, list(functions.values()))


def read_function(text: str) -> Function:
    """Parse text that holds exactly one function."""
    (function,) = read_module(text).functions
    return function


# A function goes to another process as its text, without what is cached.
copyreg.pickle(Function, lambda function: (read_function, (str(function),)))


def _documents(text: str) -> Iterator[tuple[int, bool, str]]:
    """Each YAML document's first line, whether it is IR, and its text from the newline before."""
    text = "\n" + text
    line, start, is_ir = 1, 0, False
    for marker in _DOCUMENT_MARKER.finditer(text):
        yield line, is_ir, text[start : marker.start() + 1]
        line += text.count("\n", start, marker.end())
        start, is_ir = marker.end(), marker[1].lstrip().startswith("|")
    yield line, is_ir, text[start:]


def _dedent(text: str) -> str:
    text = textwrap.dedent(re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(), text))
    return text.strip("\n") + "\n"


def _read_function(text: str, line: int) -> Function:
    header, blocks = text[1:], []
    if body := _BODY.search(text):
        body_line = line + text.count("\n", 0, body.start())
        if body[2].strip()[:1] not in ("|", ""):
            raise InputError("expected `body: |`", body_line)
        next_key = _key_pattern(body[1]).search(text, body.end())
        end = next_key.start() + 1 if next_key else len(text)
        if again := _BODY.search(text, end - 1):
            raise InputError("a second `body:` key", line + text.count("\n", 0, again.start()))
        header = text[1 : body.start() + 1] + text[end:]
        blocks = _read_blocks(text[body.end() : end], body_line)
    if "#" in header:
        header = _COMMENT_LINE.sub("", header)
    if "\t" in header or not header.startswith("name") or not header.endswith("\n"):
        header = _dedent(header.expandtabs())
        if _DOCUMENT_MARKER.search("\n" + header):
            raise InputError("`---` and `...` must be at the start of their lines", line)
    name = _NAME.search(header)
    if not name:
        raise InputError("expected a machine function, but there is no `name:` key", line)
    is_quoted = name[1][0] in "'\""
    return Function(_unquote(name[1] + name[2], line) if is_quoted else name[1], header, blocks)


@lru_cache(maxsize=16)
def _key_pattern(indent: str) -> re.Pattern[str]:
    return re.compile(rf"\n{indent}(?!successors:|liveins:)\w++:")


def _unquote(text: str, line: int) -> str:
    import yaml  # Slow to load, and names are rarely quoted.

    # An escape can stand for a number that is no character.
    with suppress(yaml.YAMLError, ValueError, OverflowError):
        if quoted := _QUOTED_NAME.fullmatch(text):
            return yaml.safe_load(quoted[1]).encode().decode()
    raise InputError(f"badly quoted name {text}", line)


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
