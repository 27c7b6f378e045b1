"""The commands in a file's RUN lines, as lit's `TestRunner.py` finds and expands them."""

import re
import shlex
from collections.abc import Iterator

from ....model import InputError
from .limits import MOST_RUN_CHARACTERS, over_limit

# The first keyword on a line counts, wherever it stands.
_DIRECTIVE = re.compile(r"(RUN:|DEFINE:|REDEFINE:|END\.|XFAIL:|REQUIRES:|UNSUPPORTED:)(.*)")
_IN_A_STRING = re.compile(r"""(?:[^#;/"']|"[^"]*"|'[^']*')*+["']""")
_DEFINITION = re.compile(r"\s*(%\{[_a-zA-Z][-\w:]*\})\s*=(.*)", re.ASCII)
_WORD = r"""(?:[^\s|&;<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")++"""
_TOKEN = re.compile(rf"\s*+(?:(\d?(?:>>|>&|<&|&>|[<>]))?\s*+({_WORD})|([|&;]+)|(\S))", re.ASCII)


class UnreadableRunLine(InputError):
    pass


def commands(text: str) -> Iterator[tuple[int, str]]:
    """Each with its first line, and with the file's own substitutions made."""
    substitutions: dict[str, str] = {}
    total = 0
    for line, keyword, body in _directives(text) if "RUN:" in text else ():
        if keyword == "RUN:":
            for name in reversed(substitutions) if "%{" in body else ():
                if total + body.count(name) * len(substitutions[name]) > MOST_RUN_CHARACTERS:
                    raise over_limit("characters in RUN lines", MOST_RUN_CHARACTERS, line)
                body = body.replace(name, substitutions[name])
            yield line, body
        elif definition := _DEFINITION.fullmatch(body):
            substitutions[definition[1]] = definition[2].strip()
        else:
            raise UnreadableRunLine(f"expected `{keyword} %{{name}} = value`", line)
        if (total := total + len(keyword) + len(body)) > MOST_RUN_CHARACTERS:
            raise over_limit("characters in RUN lines", MOST_RUN_CHARACTERS, line)


def _directives(text: str) -> Iterator[tuple[int, str, str]]:
    """With continued lines joined."""
    first_line, continued, parts = 0, "", list[str]()
    line, position = 1, 0
    for match in _DIRECTIVE.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        keyword, body = match[1], match[2].rstrip()
        # lit would obey a function's name too.
        if _IN_A_STRING.match(text, text.rfind("\n", 0, position) + 1, position):
            continue
        if keyword == "END." and not body:
            break
        if not keyword.endswith(("RUN:", "DEFINE:")):
            continue
        if parts and keyword != continued:
            break
        first_line, continued = first_line if parts else line, keyword
        parts.append(body.removesuffix("\\"))
        if not body.endswith("\\"):
            yield first_line, keyword, ("" if keyword == "RUN:" else " ").join(parts)
            parts = []
    if parts:
        message = f"this line ends in `\\`, but no `{continued}` line continues it"
        raise UnreadableRunLine(message, first_line)


def programs(command: str, line: int) -> Iterator[list[str]]:
    """The words of each program in a command. A redirection is one word, as in `<%s`."""
    words: list[str] = []
    for redirection, word, separator, stray in _TOKEN.findall(command + " ;"):
        if stray:
            problem = "has no file" if stray in "<>" else "is not closed"
            raise UnreadableRunLine(f"a {stray} in the RUN line {problem}", line)
        if word:
            unquoted = shlex.split(word)[0] if re.search(r"""['"\\]""", word) else word
            words.append(redirection.lstrip("0123456789") + unquoted)
        if separator and words:
            yield words
            words = []
