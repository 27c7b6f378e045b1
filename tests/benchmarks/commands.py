"""The CPU seconds that each command takes as a user starts it, with all its child processes.

The command is the `gcnfuzz` beside the interpreter, so that of a wheel's environment measures the
wheel. `Checker.findings` is called in this process, on a `Checker` that is already warm.

Usage: python tests/benchmarks/commands.py
"""

import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from clock import cpu_seconds
from kernels.compile import OpenCl, sized_gemm

from gcnfuzz.fuzz import Checker
from gcnfuzz.fuzz.cases.files import run_line
from gcnfuzz.fuzz.llvm import open_llvm
from gcnfuzz.generators.strategies import Example

CPU = "gfx942"
KERNELS = (OpenCl("atomics", CPU), sized_gemm(6, 12, CPU), sized_gemm(9, 78, CPU))
WARM_UP = sized_gemm(1, 16, CPU)
LEMMA = "occupancy-is-monotone"
SHORT = 1.5
"""CPU seconds. What takes less is run three times, and the least counts."""


def gcnfuzz(*arguments):
    command = [Path(sys.executable).with_name("gcnfuzz"), *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{arguments[0]}: status {result.returncode}\n{result.stdout}{result.stderr}")


def timed(action):
    start = cpu_seconds()
    action()
    return cpu_seconds() - start


def row(job, subject, action):
    seconds = timed(action)
    if seconds < SHORT:
        seconds = min(seconds, timed(action), timed(action))
    print(f"| `{job}` | {subject} | {seconds:.2f} |", flush=True)


def kernel_rows(example, checker):
    before, after = Path("before.mir"), Path("after.mir")
    before.write_text(run_line(example.config) + str(example.module))
    after.write_text(str(example.module.with_functions([checker.schedule(example).after])))
    size = f"{example.function.size:,} instructions"
    row("check", size, lambda: gcnfuzz("check", before))
    row("verify", size, lambda: gcnfuzz("verify", before, after))
    row("schedule", size, lambda: gcnfuzz("schedule", before))
    row("Checker.findings", size, lambda: checker.findings(example))


def generate(count):
    gcnfuzz("gen", "--seed", "1", "--count", str(count), "--out", tempfile.mkdtemp(dir="."))


def main():
    with open_llvm("embedded") as llvm:
        warm_up, *examples = (Example(k.module(llvm), k.config) for k in (WARM_UP, *KERNELS))
    print("| Job | On | CPU seconds |\n|---|---|---|")
    row("--help", "", lambda: gcnfuzz("--help"))
    with Checker() as checker:
        checker.findings(warm_up)
        for example in examples:
            kernel_rows(example, checker)
    row("gen", "100 cases", lambda: generate(100))
    row("gen", "1,000 cases", lambda: generate(1000))
    gcnfuzz("run", "--seed", "1", "--cases", "200", "--out", "campaign")
    row("report", "A campaign of 200 cases", lambda: gcnfuzz("report", "campaign"))
    row("prove", f"`{LEMMA}`", lambda: gcnfuzz("prove", LEMMA))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
