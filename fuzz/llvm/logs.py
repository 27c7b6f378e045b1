"""Reads what LLVM says when it refuses a configuration, refuses a function, or dies."""

import re
import resource
import signal
from contextlib import suppress
from dataclasses import replace

from ...model import BACK_END, SCHEDULERS, Config, Failed, InputError, Pass
from ...model.mir import unescape
from .traces import read_trace

STUCK, OUT_OF_MEMORY = "stuck", "out of memory"
"""The rules for a run that met a limit."""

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
_FIRST_REPORT = re.compile(r"\*\*\* Bad machine code.*\n((?:- .*\n|[^*\n].*\n)*)")
_REPORTED_REGISTER = re.compile(r"v\. register: (%\d+)|operand \d+: +[^%\n]*(%\d+)")
_INPUT_BANNER = re.compile(r"^# Before machine sched", re.MULTILINE)
_RUNNING_PASS = re.compile(r"Running pass '(.*)' on function '@(.*)'")
_ASSERTION = re.compile(r":\d+: (.*?): Assertion [`'](.*)' failed|Assertion failed: ()(.*), func")
_CALLED_NAME = re.compile(r"((?:\w+::)?(?:operator\W+?|[\w~]+))\(")
_FRAME = re.compile(r"^\d+ +(\S+) +0x[0-9a-f]*([0-9a-f]{3})(?: (.*) \+ \d+)?$", re.MULTILINE)
_REASON = re.compile(r'&& ((?:"(?:[^"\\]|\\.)*" ?)+)$')
_REPORTERS = ("report_fatal_error", "llvm_unreachable_internal")
_MOST_FRAMES = 8
_VARYING = re.compile(r"0x[0-9a-f]+|[%$@][\w.]+|\b\d+\b")
_UNREACHABLE = re.compile(r"(.*)\nUNREACHABLE executed(?: at (?:.*/)?([\w.]+))?")
_FATAL = re.compile(r"^(?:LLVM ERROR: |terminate called )(.*)", re.MULTILINE)
_DIAGNOSTIC = re.compile(
    r"^(?:\S+: )?(?:error: )?(?:\S+: (?=<stdin>))?"
    r"(?:(?:<stdin>|YAML):(?P<line>\d+):\d+: )?(?:error: |(?<=\d: ))"
    r"(?P<message>.*)(?:\n(?P<source>.*)\n\s*[~^]+$)?",
    re.MULTILINE,
)
_NO_ERROR = re.compile(r"^(?:warning|remark): .*\n", re.MULTILINE)
_PLACE = re.compile(r"^\S+:\d+:\d+: (?:in function .*?\): )?| in function '.*'")
_NAMED_FUNCTION = re.compile(r"in function (?:'(.*)'|(\S+) )")
_BANNER = re.compile(r"^# After (.*)", re.MULTILINE)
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


def is_signal(rule: str) -> bool:
    return rule in signal.Signals.__members__


def says_nothing(rule: str) -> bool:
    """Whether any two bugs could end in this way."""
    return is_signal(rule) or rule in (STUCK, OUT_OF_MEMORY, *map(_status_rule, range(256)))


def _status_rule(status: int) -> str:
    return f"exit status {status}"


def is_in_pass(log: str, scheduler: Pass) -> bool:
    return [title for title, _ in _RUNNING_PASS.findall(log)[-1:]] == [scheduler.title]


def is_refusal(log: str) -> bool:
    """Whether LLVM's parser or verifier points at a place in the input."""
    return bool(verifier_messages(log)) or rejected_line(log) is not None


def needs_assertions(log: str) -> bool:
    return bool(_ASSERTION.search(log)) or "UNREACHABLE executed" in log


def is_crash_in_parser(log: str) -> bool:
    return _CRASH_START in log and not running_function(log)


def read_failure(status: int, log: str, config: Config, is_traced: bool = False) -> Failed:
    """An error that names no place counts as a crash, until a run with no scheduler has it too."""
    _raise_if_environment(status, log)
    trace, scheduler = None, config.scheduler
    if is_traced:
        start = _FAILURE_START.search(log) if "*** Bad machine code" in log else None
        trace = read_trace(log[: start.start()] if start else log, config.rewrites_mfma)
        log = log[start.start() :] if start else _without_most_of_trace(log)
    if verifier := _VERIFIER_MESSAGE.search(log):
        # A stage may call the verifier itself, and then there is no banner.
        is_inside = is_in_pass(log, scheduler) and not _INPUT_BANNER.search(log)
        if is_inside or re.search(rf"(?m)^# After (?:{scheduler.title}|machine sched)", log):
            return invalid_output(Failed("invalid-mir", "", log, trace))
        return Failed("invalid-input", f"LLVM's verifier says: {verifier[1]}", log)
    if status >= 0 and (diagnostic := _DIAGNOSTIC.search(log)):
        kind, message = "invalid-input" if diagnostic["line"] else "crash", diagnostic["message"]
        return Failed(kind, message, log, trace, error_rule(message))
    return replace(_crash(status, log), trace=trace)


def read_compile_failure(status: int, log: str, seconds: int) -> Failed:
    """The first thing that went wrong. After most errors LLVM goes on, with broken code."""
    _raise_if_environment(status, log)
    log = _NO_ERROR.sub("", log)
    diagnostic, verifier = _DIAGNOSTIC.search(log), _VERIFIER_MESSAGE.search(log)
    if diagnostic and "error" in diagnostic[0] and "*** Bad" not in log[: diagnostic.start()]:
        kind = "invalid-input" if diagnostic["line"] else "crash"
        message, log = _PLACE.sub("", diagnostic["message"]), log[: diagnostic.end()]
        return Failed(kind, message, log, rule=error_rule(message), pass_name=BACK_END.name)
    titles = _BANNER.findall(log)[:1] or [title for title, _ in _RUNNING_PASS.findall(log)[-1:]]
    if verifier:
        failure = invalid_output(Failed("invalid-mir", "", log))
        failure = replace(failure, message=" after ".join([failure.message, *titles]))
    elif (failure := _crash(status, log)).rule == STUCK:
        failure = replace(failure, message=f"stuck: the compile did not finish in {seconds} s")
    elif titles:
        failure = replace(failure, message=f"{failure.message}, in the pass {titles[0]}")
    guilty = next((p for p in SCHEDULERS if p.title in titles), BACK_END)
    return replace(failure, pass_name=guilty.name)


def blamed_function(log: str) -> str | None:
    """By the log of a full compile."""
    named = _NAMED_FUNCTION.search(log) if "error: " in log else None
    return rejected_function(log) or running_function(log) or (named and (named[1] or named[2]))


def invalid_output(failure: Failed) -> Failed:
    """From a log in which the verifier objects to a schedule."""
    rule = next(iter(_VERIFIER_MESSAGE.findall(failure.log)), failure.message)
    report = next(iter(_FIRST_REPORT.findall(failure.log)), "")
    # One wrong live interval can spoil the flags of another register that is reported first.
    named = map("".join, _REPORTED_REGISTER.findall(failure.log))
    mentioned = () if _REPORTED_REGISTER.search(report) else re.findall(r"%\d+\b", report)
    registers = dict.fromkeys([*mentioned, *named])
    return Failed("invalid-mir", rule, failure.log, failure.trace, rule, registers=(*registers,))


def assertion_rule(condition: str) -> str:
    """Its words outlive changes to its condition."""
    reason = _REASON.search(condition)
    return "assertion: " + (re.sub(r'^"|" "|"$', "", reason[1]) if reason else condition)


def error_rule(message: str) -> str:
    return "error: " + _VARYING.sub("_", message)


def _without_most_of_trace(log: str) -> str:
    return log[log.rfind("\n", 0, max(log.rfind(_CRASH_START) - _END_OF_TRACE, 0)) + 1 :]


def _raise_if_environment(status: int, log: str) -> None:
    """A write that fails says nothing about LLVM or the input."""
    is_limited = resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY
    # When the embedded LLVM's log reaches the limit, there is no room in it to say so.
    is_mute = is_limited and status == 1 and not log.strip()
    if is_mute or status == -signal.SIGXFSZ:
        raise InputError("LLVM cannot write its output: raise the limit on file size (ulimit -f)")
    if failure := _FAILED_WRITE.search(log[-4096:]):
        raise InputError(f"LLVM cannot write its output: {failure[0]}")


def _crash(status: int, log: str) -> Failed:
    frames = _FRAME.findall(log)
    # The signal's handler comes before the C library's frames.
    first = next((n for n, frame in enumerate(frames) if frame[0].startswith("libc.")), 0)
    frames = [frame for frame in frames[first:] if not frame[0].startswith("libc.")]
    stack = [name for _, _, declaration in frames if (name := _short_name(declaration))]
    if assertion := _ASSERTION.search(log):
        condition, stack = assertion[2] or assertion[4], [_short_name(assertion[1] or ""), *stack]
        place = f" in {stack[0]}" if stack[0] else ""
        rule, message = assertion_rule(condition), f"assertion{place}: {condition}"
    elif is_out_of_time(status):
        # Where it was when it met a limit is chance.
        rule, message, stack = STUCK, "stuck: it did not finish within the time limit", []
    elif _OUT_OF_MEMORY.search(log):
        rule, message, stack = OUT_OF_MEMORY, "out of memory: it met the limit of --memory", []
    elif "UNREACHABLE" in log and (unreachable := _UNREACHABLE.search(log)):
        rule = f"unreachable: {unreachable[1]}"
        message = f"unreachable code in {unreachable[2] or 'LLVM'}: {unreachable[1]}"
    elif fatal := _FATAL.search(log):
        rule, message = error_rule(fatal[1]), fatal[1]
    else:
        rule = message = _status_rule(status)
        with suppress(ValueError):
            rule = signal.Signals(-status).name
            message = f"killed by {rule}"
        if frames:
            # Most of a release build has no symbols, but an offset in a page survives relocation.
            name = _short_name(frames[0][2])
            message += f" in {name}" if name else f" at code offset {frames[0][1]}"
    stack = [name for name in stack if name and name not in _REPORTERS][:_MOST_FRAMES]
    running = [title for title, _ in _RUNNING_PASS.findall(log)[-1:]]
    return Failed("crash", message, log, rule=rule, stack=(*stack, *running))


def _short_name(declaration: str) -> str:
    """Of a C++ function. A container's element type tells its uses apart."""
    element = re.search(r"\[(?:with )?(?:T|Ty) = (.*?)(?:, \w+ = |[\];])", declaration)
    declaration = declaration.replace("(anonymous namespace)::", "")
    while (shorter := re.sub(r"<[^<>]*>", "", declaration)) != declaration:
        declaration = shorter
    name = _CALLED_NAME.search(declaration)
    detail = f" of {element[1]}" if element else ""
    return f"{name[1]}{detail}".replace("llvm::", "") if name else ""
