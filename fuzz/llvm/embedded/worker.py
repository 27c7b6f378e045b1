"""The process that holds the embedded LLVM and answers one batch after another.

LLVM keeps static state, so this process never schedules anything itself. Each batch is parsed in
a fresh fork, and scheduled in a fork of that. When a function kills the second fork, the first
forks again and goes on with the next function, so a crash costs no parsing.

After each function, a NUL goes to the output, and the exit status between two NULs to the log.
"""

import marshal
import mmap
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

from .confine import die_with, fill_unused_memory, limit_resources
from .wheel import Library, Pipeline, compile_ir, warmed_up


def _in_child(work: Callable[[], None]) -> int:
    parent = os.getpid()
    child = os.fork()
    if child == 0:
        try:
            die_with(parent)
            work()
        except BaseException as error:
            sys.excepthook(type(error), error, error.__traceback__)
            os._exit(1)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _end_function(status: int) -> None:
    os.write(1, b"\0")
    os.write(2, b"\0%d\0" % status)


def _run_batch(llvm: Library, warm: Pipeline, request: dict[str, Any]) -> None:
    limit_resources(request["memory"])
    signal.setitimer(signal.ITIMER_PROF, max(request["seconds"]))
    if not llvm.set_options(request["flags"]):
        os._exit(1)
    try:
        if "ir" in request:
            compile_ir(llvm, request["triple"], request["ir"])
            return
        pipeline = Pipeline(llvm, request["triple"], request["text"], request["names"][0], warm)
    except ValueError:
        os._exit(1)
    os.write(2, b"\0")
    llvm.buffer_errors()
    names = request["names"]
    finished = memoryview(mmap.mmap(-1, 8)).cast("Q")

    def schedule_the_rest() -> None:
        for index in range(finished[0], len(names)):
            signal.setitimer(signal.ITIMER_PROF, request["seconds"][index])
            pipeline.schedule_and_print(names[index])
            _end_function(0)
            finished[0] += 1

    signal.setitimer(signal.ITIMER_PROF, 0)
    while finished[0] < len(names):
        status = _in_child(schedule_the_rest)
        if finished[0] < len(names):
            _end_function(status or 1)
            finished[0] += 1


def _answer(llvm: Library, warm: Pipeline, request: dict[str, Any]) -> tuple[int, bytes, bytes]:
    out, log = (os.fdopen(os.memfd_create(name), "rb") for name in ("out", "log"))
    with out, log:

        def run() -> None:
            os.dup2(out.fileno(), 1)
            os.dup2(log.fileno(), 2)
            _run_batch(llvm, warm, request)

        status = _in_child(run)
        out.seek(0)
        log.seek(0)
        return status, out.read(), log.read()


def main() -> None:
    fill_unused_memory()
    llvm = Library(sys.argv[1])
    warm = warmed_up(llvm)
    requests = os.fdopen(0, "rb")
    while requests.peek(1):
        marshal.dump(_answer(llvm, warm, marshal.load(requests)), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
