"""The process that holds the embedded LLVM and answers one batch after another.

LLVM keeps static state, so this process never schedules anything itself. Each batch gets a fresh
fork. When a function kills it, another fork goes on with the next function.

After each function, a NUL goes to the output, and the exit status between two NULs to the log.
"""

import marshal
import mmap
import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from .confine import die_with, fill_unused_memory, limit_resources
from .wheel import Library, Pipeline, Refusal, compile_ir, warmed_up

Request = dict[str, Any]


def _in_child(llvm: Library, request: Request, files: list[int], work: Callable[[], None]) -> int:
    parent = os.getpid()
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        die_with(parent)
        os.dup2(files[0], 1)
        os.dup2(files[1], 2)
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


def _run_batch(llvm: Library, warm: Pipeline, request: Request, files: list[int]) -> None:
    names = request["names"]
    finished = memoryview(mmap.mmap(-1, 8)).cast("Q")

    def end_function(status: int) -> None:
        os.write(files[0], b"\0")
        os.write(files[1], b"\0%d\0" % status)
        finished[0] += 1

    def schedule_the_rest() -> None:
        first = finished[0]
        text = b"".join([request["head"], *request["functions"][first:]])
        pipeline = Pipeline(llvm, request["triple"], text, names[first], warm)
        for index in range(first, len(names)):
            signal.setitimer(signal.ITIMER_PROF, request["seconds"][index])
            pipeline.read_next()
            pipeline.schedule_and_print(names[index])
            end_function(0)

    while finished[0] < len(names):
        status = _in_child(llvm, request, files, schedule_the_rest)
        if finished[0] < len(names):
            end_function(status or 1)


def _answer(llvm: Library, warm: Pipeline, request: Request) -> tuple[int, bytes, bytes]:
    out, log = (os.fdopen(os.memfd_create(name), "rb") for name in ("out", "log"))
    with out, log:
        status, files = 0, [out.fileno(), log.fileno()]
        if "ir" in request:
            work = partial(compile_ir, llvm, request["triple"], request["ir"])
            status = _in_child(llvm, request, files, work)
        else:
            _run_batch(llvm, warm, request, files)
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
