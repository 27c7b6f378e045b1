"""Reads MIR as LLVM 19 to 24 print it and as people type it, keeping what it does not know."""

import re
import textwrap
from collections.abc import Iterator

from ..errors import InputError
from .function import Block, Function
from .instruction import Instruction, parse_instruction
from .lexing import strip_comments
from .module import Module

_DOCUMENT_MARKER = re.compile(r"^(---|\.\.\.)(?=\s|$)(.*)\n?", re.MULTILINE)
_CONTENT = re.compile(r"^[ \t]*[^#\s]", re.MULTILINE)
_COMMENT_LINE = re.compile(r"^[ \t]*#.*\n?", re.MULTILINE)
_NAME = re.compile(r"^name:[ \t]*(\S.*?)(?:[ \t]+#.*)?[ \t]*$", re.MULTILINE)
_BODY = re.compile(r"^([ \t]*)body:(.*)\n?", re.MULTILINE)
_LABEL = re.compile(r'bb\.(\d{1,9})((?:"[^"]*"|[^:"])*):\s*')
_BUNDLE_BRACE = re.compile(r'("[^"]*"|`[^`]*`|!\{[^}]*\})|([{}])')


def read_module(text: str) -> Module:
    """Parse text whose lines end in plain newlines."""
    ir: str | None = None
    functions: dict[str, Function] = {}
    for line, is_ir, content in _documents(text):
        if is_ir and (ir is not None or functions):
            raise InputError("LLVM IR must be the first document of a MIR file", line)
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


def _documents(text: str) -> Iterator[tuple[int, bool, str]]:
    """The first line, whether it is IR, and the text of each YAML document."""
    line, start, is_ir = 1, 0, False
    for marker in _DOCUMENT_MARKER.finditer(text):
        yield line, is_ir, text[start : marker.start()]
        line += text.count("\n", start, marker.end())
        start, is_ir = marker.end(), marker[2].lstrip().startswith("|")
    yield line, is_ir, text[start:]


def _dedent(text: str) -> str:
    text = textwrap.dedent(re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(), text))
    return text.strip("\n") + "\n"


def _read_function(text: str, line: int) -> Function:
    header, blocks = text, []
    if body := _BODY.search(text):
        body_line = line + text.count("\n", 0, body.end())
        if body[2].strip()[:1] not in ("|", ""):
            raise InputError("expected `body: |`", body_line - 1)
        next_key = re.compile(rf"\n{body[1]}(?!successors:|liveins:)\w+:").search(text, body.end())
        end = next_key.start() + 1 if next_key else len(text)
        header = text[: body.start()] + text[end:]
        blocks = _read_blocks(text[body.end() : end], body_line)
    if "#" in header:
        header = _COMMENT_LINE.sub("", header)
    if "\t" in header or not header.startswith("name") or not header.endswith("\n"):
        header = _dedent(header.expandtabs())
    name = _NAME.search(header)
    if not name:
        raise InputError("expected a machine function, but there is no `name:` key", line)
    return Function(_scalar(name[1], line), header, blocks)


def _scalar(text: str, line: int) -> str:
    if text[0] not in "'\"":
        return text
    import yaml  # Slow to load, and names are rarely quoted.

    try:
        return str(yaml.safe_load(text))
    except yaml.YAMLError:
        raise InputError(f"badly quoted name {text}", line) from None


def _read_blocks(text: str, first_line: int) -> list[Block]:
    reader = _BodyReader()
    offset = 0
    try:
        for offset, line in enumerate(text.split("\n")):  # noqa: B007
            reader.read(line.strip())
        if reader.bundle is not None:
            raise InputError("a bundle is never closed")
    except InputError as error:
        raise InputError(error.message, first_line + offset) from None
    return reader.blocks


class _BodyReader:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.bundle: list[Instruction] | None = None
        self._numbers: set[int] = set()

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
            block = self.blocks[-1]
            setattr(block, key, ", ".join(filter(None, [getattr(block, key), items.strip()])))
        elif "{" in line or "}" in line:
            self._read_braces(line)
        elif self.bundle is None:
            self.blocks[-1].instructions.append(parse_instruction(line))
        else:
            self.bundle.append(parse_instruction(line))

    def _start_block(self, line: str) -> None:
        label = _LABEL.fullmatch(line)
        if not label or self.bundle is not None:
            raise InputError("a bundle is never closed" if label else f"bad block label `{line}`")
        if int(label[1]) in self._numbers:
            raise InputError(f"block bb.{label[1]} is defined twice")
        self._numbers.add(int(label[1]))
        self.blocks.append(Block(int(label[1]), label[2].rstrip()))

    def _read_braces(self, line: str) -> None:
        instructions = self.blocks[-1].instructions
        marked = _BUNDLE_BRACE.sub(lambda match: match[1] or f"\n{match[2]}\n", line)
        for part in filter(None, map(str.strip, marked.split("\n"))):
            if part == "{" and self.bundle is None and instructions:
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
