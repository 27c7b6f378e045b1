"""Reads configurations from lit's RUN lines, and writes them back.

RUN lines are data. They never reach a shell, and only flags that tune code generation are taken
from them, as others could load a plugin or write a file.
"""

import re
import shlex
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

from ....model import BACK_END, DEFAULT_TRIPLE, PRE_RA, Config, InputError, flag_name
from .flags import TARGET_FLAGS, chooses_pipeline, is_safe, joined
from .lit_script import UnreadableRunLine, commands, programs
from .triples import split_triple

_LLC = re.compile(r"(?:.*/)?%?llc(?:-[\d.]+)?(?:\.exe)?")
_WRAPPER = re.compile(r"not|--crash|env|\w+=.*|[<>&].*")
_OTHER_TOOL = re.compile(r"(?:.*/)?%?(?:opt|llvm-.*|clang.*|FileCheck|python.*|echo|grep|sed)")
# lit's own substitutions for the test's paths. `%sched` is more likely a user's than `%s` + `ched`.
_OWN_PATH = r"%(?:[/:]?(?:[sSpT](?![a-z_])|t)|basename_t|\{/?[sSpt]:\w+\})"
_UNKNOWN = re.compile(rf"(?!{_OWN_PATH})%[^\s/]*|[$`]\S*|[^ -~]")
_ON_A_LINUX_HOST = "amdgcn-unknown-linux-gnu"
_FOR_LLC = re.compile(r"-(?:mcpu|mtriple|march|run-pass)\b")
_ABOUT_THE_TARGET = (*TARGET_FLAGS, "mattr")
# An input file, standard input, or a redirection of the output.
_FILE = re.compile(rf"--?|{_OWN_PATH}.*|[\w./+-]*(?:/[\w.+-]+|\.(?i:mir|ll|bc|llir))|[>&].*")
_MAY_NAME_THE_CPU = re.compile(r"^@|cpu|gfx\d", re.IGNORECASE)
_RUNS_THE_SCHEDULER = re.compile(r"-(?:run-pass|passes)=.*\b(?:machine-scheduler|postmisched)")


@dataclass(slots=True)
class RunLines:
    configs: list[Config] = field(default_factory=list)
    """Each distinct configuration, in order."""
    ignored: list[str] = field(default_factory=list)
    """Flags that neither choose the pipeline nor are known to be safe."""
    passed_over: dict[int, str] = field(default_factory=dict)
    """Why each of these lines gives no configuration."""
    unreadable: InputError | None = None
    """Only a command that needs the CPU or the flags refuses the file for this."""


def read_run_lines(text: str, own_triple: str = "") -> RunLines:
    """`own_triple` is that of the file's IR, if it has one."""
    result = RunLines()
    other_target: InputError | None = None
    try:
        calls = list(_llc_calls(text))
        expects_success = any("not" not in wrappers for _, wrappers, _ in calls)
        for line, wrappers, arguments in calls:
            # `not --crash` is also how people write down a crash of the scheduler.
            is_reproducer = "--crash" in wrappers and (
                not expects_success or any(map(_RUNS_THE_SCHEDULER.match, arguments))
            )
            if "not" in wrappers and not is_reproducer:
                result.passed_over[line] = "it expects llc to fail"
                continue
            target, flags, ignored = _sorted_flags(arguments, line)
            try:
                result.configs.append(_config(target, flags, own_triple))
                result.ignored += ignored
            except InputError as error:
                other_target = InputError(error.message, line)
                result.passed_over[line] = "it is for another target"
    except UnreadableRunLine as error:
        return RunLines(unreadable=error)
    if other_target and not result.configs:
        raise other_target
    result.configs = list(dict.fromkeys(result.configs))
    return result


def run_line(config: Config, ending: str = "-o - %s", is_ir: bool = False) -> str:
    cpu = [f"-mcpu={config.cpu}"] if config.cpu else []
    if config.in_pipeline:
        pipeline = [] if is_ir else [f"-start-before={PRE_RA.argument}"]
        pipeline += config.scheduler.stop_after if config.scheduler != BACK_END else ()
    else:
        pipeline = [f"-run-pass={config.scheduler.argument}"]
    words = ["llc", f"-mtriple={config.triple}", *cpu, *pipeline, "-verify-machineinstrs"]
    return f"{';' if is_ir else '#'} RUN: {shlex.join([*words, *config.flags])} {ending}\n"


def _llc_calls(text: str) -> Iterator[tuple[int, list[str], list[str]]]:
    """The line, the words before `llc`, and its arguments."""
    stamped: list[str] = []
    for line, command in commands(text):
        for words in programs(command, line):
            program = next((word for word in words if not _WRAPPER.fullmatch(word)), "")
            start = next((i for i, word in enumerate(words) if _LLC.fullmatch(word)), None)
            if program == "opt":
                stamped = [word for word in joined(words) if flag_name(word) in _ABOUT_THE_TARGET]
            elif _OTHER_TOOL.fullmatch(program):
                continue
            elif start is not None and (words[start] == program or words[start + 1 :]):
                wrappers, arguments = words[:start], list(joined(words[start + 1 :]))
                # opt writes its target into the IR, as in `opt -mcpu=gfx942 %s | llc`.
                if not any(flag_name(word) == "mcpu" or word.endswith("%s") for word in arguments):
                    arguments = [*stamped, *arguments]
                _require_plain([*wrappers, *arguments], line)
                yield line, wrappers, arguments
            else:
                _require_plain([program], line)
                if program.startswith("-") or _FOR_LLC.search(" ".join(words)):
                    message = f"the RUN line has flags for llc, but runs `{program}`"
                    raise UnreadableRunLine(message, line)


def _require_plain(words: list[str], line: int) -> None:
    for word in words:
        if unknown := _UNKNOWN.search(word):
            what = unknown[0]
            if what[0] == "%":
                what = f"`{what}`, which no `DEFINE:` line before it defines"
            elif what[0] in "$`":
                what = f"`{what}`, which needs a shell"
            else:
                name = unicodedata.name(what, "control character").lower()
                what = f"U+{ord(what):04X} ({name}) in `{word}`"
            raise UnreadableRunLine(f"the RUN line has {what}", line)


def _sorted_flags(arguments: list[str], line: int) -> tuple[dict[str, str], list[str], list[str]]:
    """Those that name the target, those that are taken, and those that are ignored."""
    target, flags, ignored = dict[str, str](), list[str](), list[str]()
    for word in arguments:
        name = flag_name(word)
        if _FILE.fullmatch(word.removeprefix("<")) and not (word[0] == "-" and name):
            continue
        if not word.startswith(("-", "@")):
            message = f"the RUN line gives llc `{word}`, which is neither a flag nor an input file"
            raise UnreadableRunLine(message, line)
        if chooses_pipeline(word) and "=-mcpu" not in word:
            continue
        if not is_safe(word) and name in _ABOUT_THE_TARGET:
            raise UnreadableRunLine(f"the RUN line has a bad value in `{word}`", line)
        if not is_safe(word):
            ignored.append(word)
        elif name in TARGET_FLAGS:
            target[name] = word.partition("=")[2]
        else:
            flags.append(word)
    if "mcpu" not in target and (word := next(filter(_MAY_NAME_THE_CPU.search, ignored), None)):
        raise UnreadableRunLine(f"the RUN line has no -mcpu, but `{word}` may name the CPU", line)
    return target, flags, ignored


def _config(target: dict[str, str], flags: list[str], own_triple: str) -> Config:
    # -march replaces only the architecture, of the host's triple if there is no other.
    usual = _ON_A_LINUX_HOST if "march" in target else DEFAULT_TRIPLE
    architecture, dash, rest = (target.get("mtriple") or own_triple or usual).partition("-")
    triple = target.get("march", architecture) + dash + rest
    triple, implied_cpu = split_triple(triple)
    return Config(target.get("mcpu") or implied_cpu, tuple(flags), triple)
