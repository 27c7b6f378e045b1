"""Reads configurations from lit's RUN lines, and writes them back.

RUN lines are data. They never reach a shell, and only flags that tune code generation are taken
from them, as others could load a plugin or write a file.
"""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...model import DEFAULT_TRIPLE, Config, InputError, flag_name
from .triples import split_triple

_RUN = re.compile(r"^[ \t]*(?:#|;|//)+[ \t]*RUN:(.*)", re.MULTILINE)
_LLC = re.compile(r"(?:.*/)?%?llc(?:-\d+)?(?:\.exe)?")
_TUNING = re.compile(
    r"amdgpu-(?!module-splitting)[\w-]+|misched[\w-]*|enable-(?:misched|aa-sched-mi|subreg-liveness)"
    r"|schedmodel|scheditins|sched-[\w-]+|stress-regalloc|mattr|amdhsa-code-object-version"
    r"|use-tbaa-in-sched-mi|dag-maps-[\w-]+|force-fast-cluster|fast-cluster-threshold"
    r"|verify-misched"
)
_PIPELINE = re.compile(
    r"run-pass|passes|(?:start|stop)-(?:before|after)|o|x|O\d?|filetype|debug|debug-only|stats"
    r"|verify-(?!misched)[\w-]+|print-[\w-]+|simplify-mir|enable-new-pm|disable-symbolication"
    r"|pass-remarks[\w-]*|misched-(?:print-dags|dcpl|dump[\w-]*)|amdgpu-print-[\w-]+"
)
_TAKE_VALUES = re.compile(
    r"run-pass|passes|(?:start|stop)-(?:before|after)|o|x|filetype|debug-only|mtriple|march|mcpu"
    r"|mattr|misched|misched-(?:prera-direction|limit|cutoff)|stress-regalloc|amdgpu-sched-strategy"
    r"|amdhsa-code-object-version|load|load-pass-plugin"
)
_PLAIN_VALUE = re.compile(r"[\w+,.:-]*")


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


def parse_flags(text: str) -> tuple[str, ...]:
    """The user's own flags for LLVM, which may be anything that leaves the pipeline to us."""
    try:
        flags = tuple(_joined(shlex.split(text)))
    except ValueError as error:
        raise InputError(f"--flags: {str(error).lower()}") from None
    for flag in flags:
        name = flag_name(flag)
        if not flag.startswith("-"):
            raise InputError(f"--flags: `{flag}` is not a flag; write values as -name=value")
        if name in ("mcpu", "mtriple", "march"):
            raise InputError(f"--flags: use --cpu or a RUN line instead of {flag}")
        if _PIPELINE.fullmatch(name) or name.startswith(("help", "version")):
            raise InputError(f"--flags: {flag} would change how gcnfuzz runs LLVM")
    return flags


def run_line(config: Config, ending: str = "-o - %s") -> str:
    cpu = [f"-mcpu={config.cpu}"] if config.cpu else []
    pipeline = ["-run-pass=machine-scheduler", "-verify-machineinstrs"]
    words = ["llc", f"-mtriple={config.triple}", *cpu, *pipeline, *config.flags]
    return f"# RUN: {shlex.join(words)} {ending}\n"


def _commands(text: str) -> Iterator[tuple[int, str]]:
    """With continued lines joined."""
    command, first_line, line, position = "", 0, 1, 0
    for match in _RUN.finditer(text):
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
    lexer = shlex.shlex(command, posix=True, punctuation_chars="|;&")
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


def _joined(words: list[str]) -> Iterator[str]:
    """Flags as `-name=value`, also where the value is the next word."""
    rest = iter(words)
    for word in rest:
        if word.startswith("-") and "=" not in word and _TAKE_VALUES.fullmatch(flag_name(word)):
            word += "=" + next(rest, "")
        yield word.removeprefix("-") if word.startswith("--") else word


def _config(arguments: list[str], default_triple: str, ignored: list[str]) -> Config:
    triple, cpu, flags = default_triple, "", list[str]()
    for flag in _joined(arguments):
        name, value = flag_name(flag), flag.partition("=")[2]
        if not flag.startswith("-") or not name or _PIPELINE.fullmatch(name):
            continue
        if not _PLAIN_VALUE.fullmatch(value):
            ignored.append(flag)
        elif name in ("mtriple", "march"):
            triple = value
        elif name == "mcpu":
            cpu = value
        else:
            (flags if _TUNING.fullmatch(name) else ignored).append(flag)
    triple, implied_cpu = split_triple(triple)
    return Config(cpu or implied_cpu, tuple(flags), triple)
