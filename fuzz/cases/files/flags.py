"""Sorts llc's flags: which are ours to set, and which may be taken from a file."""

import re
import shlex
from collections.abc import Iterator

from ....model import InputError, flag_name

_TUNING = re.compile(
    r"(?:amdgpu|misched|sched|dag-maps)-[a-z0-9-]+|misched|schedmodel|scheditins|stress-regalloc"
    r"|enable-(?:misched|aa-sched-mi|subreg-liveness)|mattr|amdhsa-code-object-version"
    r"|use-tbaa-in-sched-mi|force-fast-cluster|fast-cluster-threshold|verify-misched"
)
# Those families also grow flags that write reports, and `1` is as good a file name as any.
_ABOUT_FILES = re.compile(
    r"\b(?:module-splitting|dump|print|view|json|yaml|log|report|output|file(?:name)?|dir|path"
    r"|plugin)s?\b"
)
_TAKE_NAMES = re.compile(
    r"mtriple|march|mcpu|mattr|misched|misched-only-func|(?!amdgpu-enable).*-(?:strategy|direction)"
)
_NAMES = re.compile(r"[\w+,.:-]*", re.ASCII)
_SWITCH_OR_NUMBER = re.compile(r"|true|false|-?\d+(?:\.\d+)?|0x[\da-f]+", re.ASCII | re.IGNORECASE)
_PIPELINE = re.compile(
    r"run-pass|passes|(?:start|stop)-(?:before|after)|o|x|O\d?|filetype|debug|debug-only|stats"
    r"|verify-(?!misched)[\w-]+|print-[\w-]+|simplify-mir|enable-new-pm|disable-symbolication"
    r"|pass-remarks[\w-]*|misched-(?:print-dags|dcpl|dump[\w-]*)|amdgpu-print-[\w-]+"
)
_TAKE_OTHER_WORDS = re.compile(
    r"run-pass|passes|(?:start|stop)-(?:before|after)|o|x|filetype|debug-only|load(?:-pass-plugin)?"
)
TARGET_FLAGS = ("mtriple", "march", "mcpu")
VERIFY_SCHEDULER = "-verify-misched"


def chooses_pipeline(flag: str) -> bool:
    return bool(_PIPELINE.fullmatch(flag_name(flag)))


def is_safe(flag: str) -> bool:
    """Whether it only tunes code generation, and so can neither load code nor touch a file."""
    name, value = flag_name(flag), flag.partition("=")[2]
    is_known = name in TARGET_FLAGS or (_TUNING.fullmatch(name) and not _ABOUT_FILES.search(name))
    values = _NAMES if _TAKE_NAMES.fullmatch(name) else _SWITCH_OR_NUMBER
    return bool(is_known and values.fullmatch(value))


def joined(words: list[str]) -> Iterator[str]:
    """Flags as `-name=value`, also where the value is the next word."""
    rest = words[::-1]
    while rest:
        word = rest.pop()
        if word.startswith("-") and "=" not in word and _takes(flag_name(word), rest[-1:]):
            word += "=" + (rest.pop() if rest else "")
        yield word.removeprefix("-") if word.startswith("--") else word


def _takes(name: str, following: list[str]) -> bool:
    is_number = bool(following) and re.fullmatch(r"\d[\d.]*", following[0])
    return bool(is_number or _TAKE_NAMES.fullmatch(name) or _TAKE_OTHER_WORDS.fullmatch(name))


def parse_flags(text: str) -> tuple[str, ...]:
    """The user's own flags for LLVM, which may be anything that leaves the pipeline to us."""
    try:
        flags = tuple(joined(shlex.split(text)))
    except ValueError as error:
        raise InputError(f"--flags: {str(error).lower()}") from None
    for flag in flags:
        name = flag_name(flag)
        if not flag.startswith("-"):
            raise InputError(f"--flags: `{flag}` is not a flag; write values as -name=value")
        if name in TARGET_FLAGS:
            raise InputError(f"--flags: use --cpu or a RUN line instead of {flag}")
        if chooses_pipeline(flag) or name.startswith(("help", "version")):
            raise InputError(f"--flags: {flag} would change how gcnfuzz runs LLVM")
    return flags
