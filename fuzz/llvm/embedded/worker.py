"""The process that holds the embedded LLVM and answers one batch after another.

LLVM keeps static state, so this process never schedules anything itself. Each batch gets a fresh
fork. When a function kills it, another fork goes on with the next function.
"""

import marshal
import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from .confine import die_with, fill_unused_memory, limit_resources
from .wheel import Library, Pipeline, Refusal, compile_ir, warmed_up

Request = dict[str, Any]
Answer = tuple[int, bytes, bytes]
"""The exit status, the output and the log."""

_CRASH_START = b"PLEASE submit a bug report"
_END_OF_FUNCTION = b"\0"


def _in_child(llvm: Library, request: Request, work: Callable[[], None]) -> Answer:
    """LLVM's last words bypass its buffered log, and must not land in the middle of a trace."""
    parent, files = os.getpid(), [os.memfd_create(name) for name in ("out", "log", "last words")]
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        out, log, last_words = map(_read_and_close, files)
        start, *report = log.partition(_CRASH_START)
        return status, out, b"".join([start, b"\n" + last_words if last_words else b"", *report])
    try:
        die_with(parent)
        os.dup2(files[0], 1)
        llvm.log_to(files[1])
        os.dup2(files[2], 2)
        limit_resources(request["memory"])
        signal.setitimer(signal.ITIMER_PROF, max(request["seconds"]))
        if llvm.set_options(request["flags"]):
            work()
            os._exit(0)
    except Refusal:
        pass
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        os._exit(1)


def _read_and_close(descriptor: int) -> bytes:
    with os.fdopen(descriptor, "rb") as file:
        file.seek(0)
        return file.read()


def _schedule_from(first: int, llvm: Library, warm: Pipeline, request: Request) -> None:
    names = request["names"]
    text = b"".join([request["head"], *request["functions"][first:]])
    pipeline = Pipeline(llvm, request["triple"], text, names[first], warm)
    for name, seconds in zip(names[first:], request["seconds"][first:], strict=True):
        signal.setitimer(signal.ITIMER_PROF, seconds)
        pipeline.read_next()
        pipeline.schedule_and_print(name)
        os.write(1, _END_OF_FUNCTION)
        os.write(llvm.log, _END_OF_FUNCTION)


def _answers(llvm: Library, warm: Pipeline, request: Request) -> list[Answer]:
    """One for IR, or one for each function."""
    if "ir" in request:
        work = partial(compile_ir, llvm, request["triple"], request["ir"])
        return [_in_child(llvm, request, work)]
    answers: list[Answer] = []
    while len(answers) < len(request["names"]):
        work = partial(_schedule_from, len(answers), llvm, warm, request)
        status, out, log = _in_child(llvm, request, work)
        *logs, last = log.split(_END_OF_FUNCTION)
        answers += [(0, *pair) for pair in zip(out.split(_END_OF_FUNCTION), logs, strict=False)]
        if len(answers) < len(request["names"]):
            answers.append((status or 1, b"", last))
    return answers


def main() -> None:
    fill_unused_memory()
    llvm = Library(sys.argv[1])
    warm = warmed_up(llvm)
    requests = os.fdopen(0, "rb")
    while requests.peek(1):
        marshal.dump(_answers(llvm, warm, marshal.load(requests)), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
