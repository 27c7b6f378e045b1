"""The YAML around the code of a MIR file, as `YAMLParser.cpp` and `MIRParser.cpp` take it.

A YAML library would take as long as LLVM takes to schedule the function, and would refuse the tabs
that people type. So the usual spellings are read here, and every other is refused: none is skipped.
"""

import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from ..errors import InputError

# A pattern that starts with a newline is found many times faster than one that starts with `^`.
_MARKER = re.compile(r"\n(---|\.\.\.)(?!\S)(.*)")
_INDENTED_MARKER = re.compile(r"\n[ \t]++(?:---|\.\.\.)(?!\S)")
# Tags and anchors change nothing, as LLVM's parser has no aliases.
_LITERAL_OR_NOTHING = re.compile(r"(?:\s++[!&]\S*+)*+(\s*+\|[-+\d]{0,2}+)?\s*+(?:#.*)?")
_BODY = re.compile(r"""\n([ \t]*+)(['"]?)body\2[ \t]*+:(.*)""")
_CONTENT = re.compile(r"\n(?!%YAML |%TAG )[ \t]*+[^#\s]")
_COMMENT_LINE = re.compile(r"^(?:[ \t]*+#|%YAML |%TAG ).*\n?", re.MULTILINE)
_NOT_IR = re.compile(r"\n(?:#|%YAML |%TAG ).*")
_AS_PRINTED = re.compile(r"\n  \S.*+(?:\n(?:  (?: *+\S.*+)?+)?+)*+")
"""Indented by two spaces, which are quicker to take off than `textwrap` is."""
_FUNCTION_IN_IR = re.compile(r"""\n(?:\{|\? |['"]?\w++['"]?[ \t]*+:[ \t]++[^\s;])""")
_NAME = re.compile(r"^name:[ \t]*+([^#\s](?:[ \t]*+(?!(?<=[ \t])#)[^ \t\n])*+)(.*)", re.MULTILINE)
_QUOTED = r"""'(?:[^'\n]|'')*+'|"(?:[^"\\\n]|\\.)*+\""""
_QUOTED_NAME = re.compile(rf"({_QUOTED})(?:[ \t]++#.*|[ \t]*)")
_CONTINUED = re.compile(r"\n+ +\S")
_KEY_SPELLING = r"""(?P<quote>['"]?)(?P<key>\w[\w-]*+)(?P=quote) *+:(?!\S)"""
_ODD_COLON = re.compile(r""":(?<=[ '"]:)""")
_KEY = re.compile(rf"([-{{,\n] *+){_KEY_SPELLING}|{_QUOTED}")
_NO_KEY = re.compile(r"\n(?![ \n\]}]|\w++:|- |\Z)")
_INDICATORS = "?&*!|>\\"
# Outside strings and comments: an indicator where a node starts, or a key that has an escape.
_UNUSUAL = re.compile(
    rf""""[^"\\\n]*+\\[^"\n]*+" *:|{_QUOTED}|(?<= )#.*|(?:[\n{{\[,]|[:-] ) *+([?&*!|>])"""
)


class Document(NamedTuple):
    line: int
    is_ir: bool
    text: str
    """From the newline before its first line."""


def documents(text: str) -> Iterator[Document]:
    """Those that are not empty."""
    text = "\n" + text
    line, start, is_ir = 1, 0, False
    for marker in (*_MARKER.finditer(text), None):
        content = text[start : marker.start() + 1 if marker else None]
        if is_ir or _CONTENT.search(content):
            yield Document(line, is_ir, content)
        if marker:
            line += text.count("\n", start, marker.end())
            if not (rest := _LITERAL_OR_NOTHING.fullmatch(marker[2])):
                raise _unusual(f"{marker[1]}{marker[2]}", line - 1)
            start, is_ir = marker.end(), bool(rest[1])


def ir_of(document: Document) -> str:
    # LLVM starts a new document where the indentation ends, even without a `---`.
    if key := _FUNCTION_IN_IR.search(document.text):
        message = "the IR section must end with a line `---` before the first function"
        raise InputError(message, _line(document, key.start()))
    _require_no_indented_marker(document)
    text = _NOT_IR.sub("", document.text)
    if _AS_PRINTED.fullmatch(text):
        return text.replace("\n  ", "\n").strip("\n") + "\n"
    return _dedent(text)


def split_function(document: Document) -> tuple[str, str, int]:
    """The header with its keys spelt plainly, the body, and the line of the key `body`."""
    text = document.text
    header, code, line = text[1:], "", document.line
    # Most of a printed header comes before the word, and needs no pattern.
    if body := _BODY.search(text, max(text.rfind("\n", 0, text.find("body")), 0)):
        line = _line(document, body.start())
        if not _LITERAL_OR_NOTHING.fullmatch(body[3]):
            raise InputError("expected `body: |`, with the code on the lines below it", line)
        next_key = _key_pattern(body[1]).search(text, body.end())
        end = next_key.start() + 1 if next_key else len(text)
        if again := _BODY.search(text, end - 1):
            _require_no_indented_marker(document)
            message = "a second `body:` key: is a line `---` missing between two functions?"
            raise InputError(message, _line(document, again.start()))
        header, code = text[1 : body.start() + 1] + text[end:], text[body.end() : end]
    return _plain_header(header, document), code, line


def name_in(header: str, line: int) -> str:
    name = _NAME.search(header)
    if not name:
        raise InputError("expected a machine function, but no line has `name:` and a name", line)
    if _CONTINUED.match(header, name.end()):
        raise InputError(f"the line after `name: {name[1]}` is indented further than it", line)
    return _unquote(name[1] + name[2], line) if name[1][0] in "'\"" else name[1]


def _plain_header(header: str, document: Document) -> str:
    """Much code looks for `key: value` in it, and would miss any other spelling."""
    if "#" in header or not header.startswith("name"):
        header = _COMMENT_LINE.sub("", header)
    if "\t" in header or not header.startswith("name") or not header.endswith("\n"):
        _require_no_indented_marker(document)
        header = _dedent(header.expandtabs())
    text = "\n" + header
    if _ODD_COLON.search(text):
        text = _KEY.sub(lambda m: f"{m[1]}{m['key']}:" if m[1] else m[0], text)
    odd = _NO_KEY.search(text)
    if not odd and any(map(text.__contains__, _INDICATORS)):
        odd = next((m for m in _UNUSUAL.finditer(text) if m[1] or m[0].endswith(":")), None)
    if odd:
        written = text[text.rfind("\n", 0, odd.end()) + 1 :].partition("\n")[0].strip(" ")
        place = re.search(rf"\n[ \t]*+{re.escape(written)} *+$", document.text, re.MULTILINE)
        raise _unusual(written, _line(document, place.start() if place else 0))
    return text[1:]


def _line(document: Document, position: int) -> int:
    """Of the character after the position."""
    return document.line + document.text.count("\n", 1, position + 1)


def _unusual(written: str, line: int) -> InputError:
    if written.startswith(("; ModuleID", "source_filename", "target ", "define ", "declare ")):
        return InputError("LLVM IR in a MIR file must come after a line `--- |`", line)
    return InputError(
        f"expected `key: value`, not `{written[:60]}`; if llc reads this YAML,"
        " `llc -run-pass=none` prints it plainly",
        line,
    )


def _require_no_indented_marker(document: Document) -> None:
    if marker := _INDENTED_MARKER.search(document.text):
        message = "`---` and `...` must be at the start of their lines"
        raise InputError(message, _line(document, marker.start()))


def _dedent(text: str) -> str:
    if "\t" in text:
        text = re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(), text)
    return textwrap.dedent(text).strip("\n") + "\n"


@lru_cache(maxsize=16)
def _key_pattern(indent: str) -> re.Pattern[str]:
    """A body may have lost its indentation, and a block's `liveins:` is no YAML list."""
    key = r"""['"]?\w++['"]?[ \t]*+:(?!:)"""
    return re.compile(rf"\n{indent}(?![ \n]|successors:|liveins:(?!\s*+[-\[])){key}")


def _unquote(text: str, line: int) -> str:
    import yaml  # Slow to load, and names are rarely quoted.

    # An escape can stand for a number that is no character.
    with suppress(yaml.YAMLError, ValueError, OverflowError):
        if quoted := _QUOTED_NAME.fullmatch(text):
            return yaml.safe_load(quoted[1]).encode().decode()
    raise InputError(f"badly quoted name {text}", line)
