"""Reads configurations from lit's RUN lines, and writes them back.

RUN lines are data. They never reach a shell, and only flags that tune code generation are taken
from them, as others could load a plugin or write a file.
"""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from ....model import DEFAULT_TRIPLE, Config, InputError, flag_name
from .flags import TARGET_FLAGS, chooses_pipeline, is_safe, joined
from .triples import split_triple

RUN_LINE = re.compile(r"^[ \t]*(?:#|;|//)+[ \t]*RUN:(.*)", re.MULTILINE)
_LLC = re.compile(r"(?:.*/)?%?llc(?:-\d+)?(?:\.exe)?")
_REDIRECTION = re.compile(r"(?<!\S)\d?>&\d")
"""As in `2>&1`, whose ampersand does not end the command."""


@dataclass(slots=True)
class RunLines:
    configs: list[Config] = field(default_factory=list)
    """Each distinct configuration, in order."""
    ignored: list[str] = field(default_factory=list)
    """Flags that neither choose the pipeline nor are known to be safe."""


def read_run_lines(text: str, default_triple: str = DEFAULT_TRIPLE) -> RunLines:
    result = RunLines()
    other_target: InputError | None = None
    for line, command in _commands(text):
        for arguments in _llc_arguments(command, line):
            try:
                config = _config(arguments, default_triple, result.ignored)
            except InputError as error:
                other_target = InputError(error.message, line)
                continue
            if config not in result.configs:
                result.configs.append(config)
    if other_target and not result.configs:
        raise other_target
    return result


def run_line(config: Config, ending: str = "-o - %s") -> str:
    cpu = [f"-mcpu={config.cpu}"] if config.cpu else []
    pipeline = [f"-run-pass={config.scheduler.argument}", "-verify-machineinstrs"]
    words = ["llc", f"-mtriple={config.triple}", *cpu, *pipeline, *config.flags]
    return f"# RUN: {shlex.join(words)} {ending}\n"


def _commands(text: str) -> Iterator[tuple[int, str]]:
    """With continued lines joined."""
    command, first_line, line, position = "", 0, 1, 0
    for match in RUN_LINE.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        first_line = first_line if command else line
        command += " " + match[1].strip()
        if command.endswith("\\"):
            command = command[:-1]
        else:
            yield first_line, command
            command = ""
    if command:
        yield first_line, command


def _llc_arguments(command: str, line: int) -> Iterator[list[str]]:
    lexer = shlex.shlex(_REDIRECTION.sub(" ", command), posix=True, punctuation_chars="|;&")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise InputError(f"RUN line: {str(error).lower()}", line) from None
    arguments: list[str] | None = None
    for word in [*words, ";"]:
        if word and not word.strip("|;&"):
            if arguments is not None:
                yield arguments
            arguments = None
        elif arguments is not None:
            arguments.append(word)
        elif _LLC.fullmatch(word):
            arguments = []


def _config(arguments: list[str], default_triple: str, ignored: list[str]) -> Config:
    target: dict[str, str] = {}
    flags: list[str] = []
    for word in joined(arguments):
        name = flag_name(word)
        if word.startswith("@"):
            ignored.append(word)  # A response file, which may hold any flag.
        elif not word.startswith("-") or not name or chooses_pipeline(word):
            continue
        elif not is_safe(word):
            ignored.append(word)
        elif name in TARGET_FLAGS:
            target[name] = word.partition("=")[2]
        else:
            flags.append(word)
    # Beside a triple, -march replaces only the architecture.
    architecture, dash, rest = target.get("mtriple", "").partition("-")
    triple = target.get("march", architecture) + dash + rest
    triple, implied_cpu = split_triple(triple or default_triple)
    return Config(target.get("mcpu") or implied_cpu, tuple(flags), triple)
