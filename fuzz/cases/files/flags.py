"""Sorts llc's flags: which are ours to set, and which may be taken from a file."""

import re
import shlex
from collections.abc import Iterator, Sequence

from ....model import InputError, flag_name

_TUNING = re.compile(
    r"(?:amdgpu|misched|sched|dag-maps)-[a-z0-9-]+|misched|schedmodel|scheditins|stress-regalloc"
    r"|enable-(?:misched|aa-sched-mi|subreg-liveness)|mattr|amdhsa-code-object-version"
    r"|use-tbaa-in-sched-mi|force-fast-cluster|fast-cluster-threshold|verify-misched"
    r"|O[0-3]|global-isel(?:-abort)?|new-reg-bank-select|regbankselect-(?:fast|greedy)|fast-isel"
    r"|denormal-fp-math(?:-f32)?|fp-contract|enable-(?:unsafe|no-[a-z-]+)-fp-math|tailcallopt"
    r"|enable-(?:post-misched|amdgpu-aa|ipra|tail-merge)|post-RA-scheduler|pre-RA-sched"
    r"|(?:(?:[sv]gpr|wwm)-)?regalloc|(?:greedy|tail-dup|structurizecfg|simplifycfg)-[a-z-]+"
    r"|disable-(?:promote-alloca-to-(?:vector|lds)|block-placement|machine-[a-z]+|copyprop)"
    r"|disable-gisel-legality-check|amdgcn-skip-cache-invalidations|early-live-intervals"
    r"|mem-intrinsic-expand-size|sink-insts-to-avoid-spills|relocation-model|stress-early-ifcvt"
)
# Those families also grow flags that write reports, and `1` is as good a file name as any.
_ABOUT_FILES = re.compile(
    r"\b(?:module-splitting|dump|print|view|json|yaml|log|report|output|file(?:name)?|dir|path"
    r"|plugin)s?\b"
)
_TAKE_NAMES = re.compile(
    r"mtriple|march|mcpu|mattr|misched|misched-only-func|(?!amdgpu-enable).*-(?:strategy|direction)"
    r"|denormal-fp-math(?:-f32)?|fp-contract|(?:(?:[sv]gpr|wwm)-)?regalloc|relocation-model"
    r"|pre-RA-sched"
)
_NAMES = re.compile(r"[\w+,.:-]*", re.ASCII)
_SWITCH_OR_NUMBER = re.compile(r"|true|false|-?\d+(?:\.\d+)?|0x[\da-f]+", re.ASCII | re.IGNORECASE)
_PIPELINE = re.compile(
    r"run-pass|passes|(?:start|stop)-(?:before|after)|o|x|filetype|debug|debug-only|stats"
    r"|verify-(?!misched)[\w-]+|print-[\w-]+|simplify-mir|enable-new-pm|disable-symbolication"
    r"|pass-remarks[\w-]*|misched-(?:print-dags|dcpl|dump[\w-]*)|amdgpu-print-[\w-]+"
)
_TAKE_OTHER_WORDS = re.compile(
    r"run-pass|passes|(?:start|stop)-(?:before|after)|o|x|filetype|debug-only|load(?:-pass-plugin)?"
)
TARGET_FLAGS = ("mtriple", "march", "mcpu")
VERIFY_SCHEDULER = "-verify-misched"
_LEVEL = re.compile(r"O\d")
_DEFAULTS = {"O": "-O2", "global-isel": "-global-isel=0", "mattr": "-mattr="}
_OF_THE_SELECTOR = ("global-isel-abort", "new-reg-bank-select")


def _option(flag: str) -> str:
    return _LEVEL.sub("O", flag_name(flag))


def with_level_and_selector(flags: Sequence[str], written: Sequence[str]) -> tuple[str, ...]:
    """The level and the instruction selector belong to the test, so other flags leave them."""
    kept = {"O", "global-isel", *_OF_THE_SELECTOR} - {*map(_option, flags)}
    return (*(flag for flag in written if _option(flag) in kept), *flags)


def for_old_side(flags: Sequence[str], new_side: Sequence[str]) -> tuple[str, ...]:
    """Both sides are for one target, unless each names its own."""
    names_features = "mattr" in map(_option, flags)
    features = [flag for flag in new_side if _option(flag) == "mattr" and not names_features]
    return with_level_and_selector((*features, *flags), new_side)


def with_defaults_for(flags: Sequence[str], other: Sequence[str]) -> tuple[str, ...]:
    """So that the old side does not take over what the user gave the new one."""
    missing = {*map(_option, other)} - {*map(_option, flags)}
    return (*(default for name, default in _DEFAULTS.items() if name in missing), *flags)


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


def parse_flags(text: str, option: str = "--flags") -> tuple[str, ...]:
    """The user's own flags for LLVM, which may be anything that leaves the pipeline to us."""
    try:
        flags = tuple(joined(shlex.split(text)))
    except ValueError as error:
        raise InputError(f"{option}: {str(error).lower()}") from None
    for flag in flags:
        name = flag_name(flag)
        if not flag.startswith("-"):
            raise InputError(f"{option}: `{flag}` is not a flag; write values as -name=value")
        if name in TARGET_FLAGS:
            raise InputError(f"{option}: use --cpu or a RUN line instead of {flag}")
        if chooses_pipeline(flag) or name.startswith(("help", "version")):
            raise InputError(f"{option}: {flag} would change how gcnfuzz runs LLVM")
    return flags
