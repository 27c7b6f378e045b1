"""Finds an llvm-reduce, and has our oracle judge its candidates."""

import os
import re
import selectors
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from ...llvm import processes

_PASSES = (
    "strip-debug-info", "functions", "special-globals", "aliases", "ifuncs", "invokes",
    "inline-call-sites", "unreachable-basic-blocks", "simplify-cfg", "function-data",
    "global-values", "global-objects", "global-initializers", "di-metadata", "metadata",
    "simplify-instructions", "ir-passes", "arguments", "operand-bundles", "attributes",
    "module-data", "volatile", "atomic-ordering", "syncscopes", "instruction-flags",
)  # fmt: skip
"""Those for instructions and operands cost most of its tests, and removed no more than ours."""
_CPU_SECONDS = 600
"""Its own, without the oracle's. This only ends a hang."""
# The answer is opened first, so that the script reads an end of file if we are killed.
_SCRIPT = '{ echo "$1" >question; read -r status; } <answer; exit "${status:-1}"\n'


def find(llc: str | None) -> str | None:
    """The one from the same build as `llc`, or else the newest on PATH."""
    path = Path(shutil.which(llc) or llc).absolute() if llc else None
    for file in (path.resolve(), path) if path else ():
        suffix = "".join(re.findall(r"-\d+$", file.name))
        if tool := shutil.which(file.with_name(f"llvm-reduce{suffix}")):
            return str(tool)
    files = (file for folder in os.get_exec_path() for file in Path(folder).glob("llvm-reduce*"))
    named = (file for file in files if re.fullmatch(r"llvm-reduce(-\d+)?", file.name))
    tools = sorted({str(file.resolve()) for file in named if shutil.which(file)})
    return max(tools, key=_version, default=None)


def _version(tool: str) -> list[int]:
    match = re.search(r"version (\d+)\.(\d+)", _output(tool, "--version"))
    return [*map(int, match.groups())] if match else []


def _output(tool: str, option: str) -> str:
    try:
        return b"".join(processes.run([tool, option], b"", 0, 10)[1:]).decode(errors="replace")
    except OSError:
        return ""


def run(tool: str, ir: str, accepts: Callable[[str], bool]) -> None:
    """Its output and status are ignored: even after a crash, `accepts` has seen all it found."""
    known = _output(tool, "--print-delta-passes").split()
    if not (passes := ",".join(name for name in _PASSES if name in known)):
        return
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gcnfuzz-")))
        (folder / "input.ll").write_text(ir, "utf-8", "replace")
        (folder / "test.sh").write_text(_SCRIPT)
        question, answer = (_fifo(folder / name, stack) for name in ("question", "answer"))
        # Its own temporary files must go with the folder, and /tmp may forbid running a script.
        command = ["/bin/sh", "-c", 'TMPDIR=. exec "$@"', "sh", tool, "input.ll", "--test=/bin/sh"]
        command += ["--test-arg=test.sh", f"--delta-passes={passes}", "--max-pass-iterations=1"]
        process = processes.start(command, 0, _CPU_SECONDS, folder)
        stack.callback(processes.stop, process)
        selector = stack.enter_context(selectors.DefaultSelector())
        for stream in filter(None, (question, process.stdout, process.stderr)):
            selector.register(stream, selectors.EVENT_READ)
        while True:
            for ready, _ in selector.select():
                if not (data := os.read(ready.fd, 1 << 16)):
                    return
                if ready.fd == question:
                    file = folder / os.fsdecode(data.removesuffix(b"\n"))
                    is_accepted = accepts(file.read_text("utf-8", "replace"))
                    os.write(answer, b"0\n" if is_accepted else b"1\n")


def _fifo(path: Path, stack: ExitStack) -> int:
    """Open at both ends, so that it neither waits for a script nor ends with one."""
    os.mkfifo(path)
    descriptor = os.open(path, os.O_RDWR)
    stack.callback(os.close, descriptor)
    return descriptor
