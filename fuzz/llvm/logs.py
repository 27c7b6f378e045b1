"""Reads what LLVM says when it refuses a configuration, refuses a function, or dies."""

import re
import resource
import signal
from contextlib import suppress

from ...model import Config, Failed, InputError
from ...model.mir import unescape
from .traces import read_trace

OVER_LIMIT = "exceeded the time or memory limit"

_CRASH_START = "PLEASE submit a bug report"
_END_OF_TRACE = 10_000
"""Characters before that, which hold the crash's message and the last steps."""
BEFORE_ANY_TRACE = 4096
"""Characters. Of a log that may hold megabytes of trace, only these are searched for a refusal."""

_REFUSAL = re.compile(
    r"Unknown command line argument '.*?'|for the -+\S+ option: .*"
    r"|'.*' is not a recognized (?:processor|feature) for this target"
)
_VERIFIER_MESSAGE = re.compile(r"^\*\*\* Bad machine code: (.*) \*\*\*", re.MULTILINE)
_OUTPUT_BANNER = re.compile(r"^# After (?:Machine Instruction Sched|machine sched)", re.MULTILINE)
_INPUT_BANNER = re.compile(r"^# Before machine sched", re.MULTILINE)
_RUNNING_PASS = re.compile(r"Running pass '(.*)' on function '@(.*)'")
_ASSERTION = re.compile(r":\d+: (.*?): Assertion [`'](.*)' failed|Assertion failed: ()(.*), func")
_CALLED_NAME = re.compile(r"((?:\w+::)?(?:operator\W+?|[\w~]+))\(")
_STACK_FRAME = re.compile(
    r"^\d+ +libc\.\S+ .*\n\d+ +(?!libc\.)\S+ +0x[0-9a-f]*([0-9a-f]{3})(?: (.*) \+ \d+)?$",
    re.MULTILINE,
)
_UNREACHABLE = re.compile(r"(.*)\nUNREACHABLE executed(?: at (?:.*/)?([\w.]+))?")
_FATAL = re.compile(r"^(?:LLVM ERROR: |terminate called )(.*)", re.MULTILINE)
_DIAGNOSTIC = re.compile(
    r"^(?:\S+: )?(?:error: )?(?:\S+: (?=<stdin>))?"
    r"(?:(?:<stdin>|YAML):(?P<line>\d+):\d+: )?(?:error: |(?<=\d: ))"
    r"(?P<message>.*)(?:\n(?P<source>.*)\n\s*[~^]+$)?",
    re.MULTILINE,
)
_FAILURE_START = re.compile(r"\n(?:# (?:After|Before) |\*\*\* Bad machine code)")
_OUT_OF_MEMORY = re.compile(r"out of memory|bad_alloc|Allocation failed")
_FAILED_WRITE = re.compile(
    r"^(?:LLVM ERROR: IO failure on output stream.*|OSError: \[Errno.*|[^\n;#]*: "
    r"(?:No space left on device|Disk quota exceeded|File too large|Input/output error))$",
    re.MULTILINE,
)


class UnsupportedConfig(InputError):
    """This LLVM lacks the CPU, a feature or a flag."""


def raise_if_refused(llvm: str, log: str) -> None:
    if refusal := _REFUSAL.search(log):
        raise UnsupportedConfig(f"{llvm}: {refusal[0]}")


def has_error(log: str) -> bool:
    """Some bad input, such as a malformed attribute, gets a message and no failure."""
    return "error: " in log and _DIAGNOSTIC.search(log) is not None


def running_function(log: str) -> str | None:
    """The function that a pass was working on. The parser is not a pass."""
    running = _RUNNING_PASS.findall(log)
    return unescape(running[-1][1]) if running else None


def rejected_function(log: str) -> str | None:
    named = re.search(r"^- function: +(.*)", log, re.MULTILINE)
    return named[1] if named else None


def rejected_line(log: str) -> int | None:
    diagnostic = _DIAGNOSTIC.search(log)
    return int(diagnostic["line"]) if diagnostic and diagnostic["line"] else None


def rejected_text(log: str) -> str:
    """The line of the input that LLVM quotes."""
    diagnostic = _DIAGNOSTIC.search(log)
    return (diagnostic["source"] or "").strip() if diagnostic else ""


def verifier_messages(log: str) -> set[str]:
    return set(_VERIFIER_MESSAGE.findall(log))


def is_out_of_time(status: int) -> bool:
    return -status in (signal.SIGXCPU, signal.SIGPROF, signal.SIGKILL)


def is_blamed(failure: Failed) -> bool:
    """False for a crash that the log does not place in the scheduler, so the input may be why."""
    return failure.kind != "crash" or _is_in_scheduler(failure.log)


def _is_in_scheduler(log: str) -> bool:
    running = _RUNNING_PASS.findall(log)
    return bool(running) and "Scheduler" in running[-1][0]


def read_failure(status: int, log: str, traced: Config | None) -> Failed:
    """`traced` is the configuration if the log holds a trace."""
    _raise_if_environment(status, log)
    trace = None
    if traced:
        start = _FAILURE_START.search(log) if "*** Bad machine code" in log else None
        trace = read_trace(log[: start.start()] if start else log, traced.rewrites_mfma)
        log = log[start.start() :] if start else _without_most_of_trace(log)
    if verifier := _VERIFIER_MESSAGE.search(log):
        # A stage may call the verifier itself, and then there is no banner.
        if _OUTPUT_BANNER.search(log) or (_is_in_scheduler(log) and not _INPUT_BANNER.search(log)):
            return Failed("invalid-mir", verifier[1], log, trace)
        return Failed("invalid-input", f"LLVM's verifier says: {verifier[1]}", log)
    if status >= 0 and (diagnostic := _DIAGNOSTIC.search(log)):
        return Failed("invalid-input", diagnostic["message"], log)
    return Failed("crash", _crash_message(status, log), log, trace)


def _without_most_of_trace(log: str) -> str:
    return log[log.rfind("\n", 0, max(log.rfind(_CRASH_START) - _END_OF_TRACE, 0)) + 1 :]


def _raise_if_environment(status: int, log: str) -> None:
    """A write that fails says nothing about LLVM or the input."""
    is_limited = resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY
    # When the embedded LLVM's log reaches the limit, there is no room in it to say so.
    is_mute = is_limited and status == 1 and not log.strip()
    if is_mute or status in (-signal.SIGXFSZ, 128 + signal.SIGXFSZ):
        raise InputError("LLVM cannot write its output: raise the limit on file size (ulimit -f)")
    if failure := _FAILED_WRITE.search(log[-4096:]):
        raise InputError(f"LLVM cannot write its output: {failure[0]}")


def _crash_message(status: int, log: str) -> str:
    if assertion := _ASSERTION.search(log):
        return f"assertion{_place(assertion[1] or '')}: {assertion[2] or assertion[4]}"
    if is_out_of_time(status) or _OUT_OF_MEMORY.search(log):
        return OVER_LIMIT
    if "UNREACHABLE" in log and (unreachable := _UNREACHABLE.search(log)):
        return f"unreachable code in {unreachable[2] or 'LLVM'}: {unreachable[1]}"
    if fatal := _FATAL.search(log):
        return fatal[1]
    # A shell wrapper reports a signal as 128 plus its number.
    with suppress(ValueError):
        name = signal.Signals(-status if status < 0 else status - 128).name
        frame = _STACK_FRAME.search(log)
        # Most of a release build has no symbols, but an offset within a page survives relocation.
        place = (_place(frame[2] or "") or f" at code offset {frame[1]}") if frame else ""
        return f"killed by {name}{place}"
    return f"exit status {status}"


def _place(declaration: str) -> str:
    """A C++ function's short name. A container's element type tells its uses apart."""
    element = re.search(r"\[(?:with )?(?:T|Ty) = (.*?)(?:, \w+ = |[\];])", declaration)
    declaration = declaration.replace("(anonymous namespace)::", "")
    while (shorter := re.sub(r"<[^<>]*>", "", declaration)) != declaration:
        declaration = shorter
    name = _CALLED_NAME.search(declaration)
    detail = f" of {element[1]}" if element else ""
    return f" in {name[1]}{detail}".replace("llvm::", "") if name else ""
