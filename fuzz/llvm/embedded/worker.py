"""The process that holds the embedded LLVM and answers one batch after another.

LLVM keeps static state, so this process never schedules anything itself. Each batch gets a fresh
fork. When a function kills it, another fork goes on with the next function.
"""

import marshal
import os
import signal
import struct
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from .confine import childrens_seconds, die_with, fill_unused_memory, limit_resources
from .wheel import Library, Pipeline, Refusal, compile_module, warmed_up

Request = dict[str, Any]
Answer = tuple[int, bytes, bytes]
"""The exit status, the output and the log."""
Work = Callable[[Callable[[], None]], None]
"""It is given a function that ends one part of the output and of the log, and starts the next."""

_CRASH_START = b"PLEASE submit a bug report"
_POSITIONS = struct.Struct("QQ")


def _in_child(llvm: Library, request: Request, work: Work) -> list[Answer]:
    """One answer for each part. The last has the exit status.

    LLVM's last words bypass its buffered log, and must not land in the middle of a trace.
    """
    parent = os.getpid()
    files = [os.memfd_create(name) for name in ("out", "log", "last words", "ends")]
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return _parts(status, *map(_read_and_close, files))
    out, log, last_words, ends = files

    def end_part() -> None:
        """Not by a separator, since LLVM may quote any byte of the input."""
        os.write(ends, _POSITIONS.pack(_end_of(out), _end_of(log)))

    try:
        die_with(parent)
        os.dup2(out, 1)
        llvm.log_to(log)
        os.dup2(last_words, 2)
        limit_resources(request["memory"])
        signal.setitimer(signal.ITIMER_PROF, max(request["seconds"]))
        if llvm.set_options(request["flags"]):
            work(end_part)
            for file in (out, log):
                _end_of(file)
            os._exit(0)
    except Refusal:
        pass
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        os._exit(1)


def _end_of(file: int) -> int:
    """Raises if the file is full, which LLVM would not say."""
    os.write(file, b"\n")
    return os.lseek(file, 0, os.SEEK_CUR)


def _read_and_close(descriptor: int) -> bytes:
    with os.fdopen(descriptor, "rb") as file:
        file.seek(0)
        return file.read()


def _parts(status: int, out: bytes, log: bytes, last_words: bytes, ends: bytes) -> list[Answer]:
    answers: list[Answer] = []
    out_start = log_start = 0
    for out_end, log_end in _POSITIONS.iter_unpack(ends):
        answers.append((0, out[out_start:out_end], log[log_start:log_end]))
        out_start, log_start = out_end, log_end
    before, *report = log[log_start:].partition(_CRASH_START)
    last_log = b"".join([before, b"\n" + last_words if last_words else b"", *report])
    return [*answers, (status, out[out_start:], last_log)]


def _compile(llvm: Library, request: Request, _: object) -> None:
    compile_module(llvm, request["triple"], request["program"], request["is_mir"])


def _schedule_from(
    first: int, llvm: Library, warm: Pipeline, request: Request, end_part: Callable[[], None]
) -> None:
    """The first part is about the flags and the IR, and each of the others about a function."""
    names = request["names"]
    text = b"".join([request["head"], *request["functions"][first:]])
    pipeline = Pipeline(llvm, request["triple"], text, names[first], request["passes"], warm)
    pipeline.number_scopes(request["scopes"])
    for name, seconds in zip(names[first:], request["seconds"][first:], strict=True):
        signal.setitimer(signal.ITIMER_PROF, seconds)
        end_part()
        pipeline.read_next()
        pipeline.schedule_and_print(name)


def _answers(llvm: Library, warm: Pipeline, request: Request) -> list[Answer]:
    """For a pass alone: one for the flags and the IR, and if they pass, one for each function."""
    if "program" in request:
        return _in_child(llvm, request, partial(_compile, llvm, request))

    def run_from(first: int) -> list[Answer]:
        return _in_child(llvm, request, partial(_schedule_from, first, llvm, warm, request))

    start, *answers = run_from(0)
    while 0 < len(answers) < len(request["names"]):
        # The same flags and IR have passed, so what a restart says is about its first function.
        (status, _, early_log), *more = run_from(len(answers))
        (status, out, log), *rest = more or [(status, b"", b"")]
        answers += [(status, out, early_log + log), *rest]
    return [start, *answers]


def main() -> None:
    fill_unused_memory()
    llvm = Library(sys.argv[1])
    warm = warmed_up(llvm)
    requests = os.fdopen(0, "rb")
    while requests.peek(1):
        start = childrens_seconds()
        answers = _answers(llvm, warm, marshal.load(requests))
        marshal.dump((answers, childrens_seconds() - start), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
