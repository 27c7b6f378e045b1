"""`gcnfuzz check` on the kernels of tests/kernels: its verdicts, its figures, its time and memory.

    python tests/benchmarks/real_kernels.py [--cpus NAME,...] [PART...]

The exit status is 1 if a kernel raises an alarm, is undecided, or has a figure that llc-22 has not.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks.clock import cpu_seconds
from kernels.compile import OPENCL_NAMES, TRITON_NAMES, OpenCl, Triton, ocml_path, sized_gemm
from kernels.figures import disagreements

from support import gcnfuzz

FLAGS = ("-amdgpu-use-amdgpu-trackers", "-amdgpu-sched-strategy=max-ilp")


def saved(folder, kernels):
    files = {folder / f"{number}-{kernel}.ll": kernel for number, kernel in enumerate(kernels)}
    for file, kernel in files.items():
        file.write_text(kernel.ir())
    return files


def opencl(folder, cpus):
    """Every other CPU gets debug information."""
    forms = [(cpu, bool(number % 2)) for number, cpu in enumerate(cpus)]
    return saved(folder, [OpenCl(name, *form) for name in OPENCL_NAMES for form in forms])


def check(title, *arguments):
    start, run = (
        cpu_seconds(),
        gcnfuzz("check", *arguments, "--json", "--no-reduce", "--jobs", 1).json,
    )
    seconds = cpu_seconds() - start
    alarms = [f for f in run["findings"] if f["kind"] not in ("note", "divergence")]
    problems = [*alarms, *run["undecided"], *run["errors"]]
    print(f"{title}: {run['cases']:,} functions, {len(problems)} problems, {seconds:.1f} s")
    for problem in problems:
        print(f"  {problem}")
    return run, problems, seconds


def speed(folder, cpus):
    problems = []
    for title, files in (
        ("small", opencl(folder, cpus)),
        ("large", saved(folder, [sized_gemm(8, 32)])),
    ):
        compiles = []
        for flags in ([], ["-verify-machineinstrs"]):
            start = cpu_seconds()
            for file in files:
                subprocess.run(["llc-22", *flags, file, "-o", "-"], capture_output=True, check=True)
            compiles.append(cpu_seconds() - start)
        for llvm in ("llc-22", "embedded"):
            _, found, seconds = check(f"{title} kernels on {llvm}", *files, "--llvm", llvm)
            plain, verified = (seconds / time for time in compiles)
            print(f"  {plain:.1f} times llc-22, and {verified:.1f} times llc-22 with its verifier")
            problems += found
    return problems


def figures(folder, cpus):
    files, problems = opencl(folder, cpus) | saved(folder, [sized_gemm(8, 32)]), []
    for flag in FLAGS:
        run, found, _ = check(
            flag, *files, "--llvm", "llc-22", f"--flags={flag}", "--against-flags="
        )
        wrong = [d for f, k in files.items() for d in disagreements(run["checked"], f, k.cpu, flag)]
        print(f"  {len(wrong)} disagree with the assembly", *wrong, sep="\n  ")
        problems += found + wrong
    return problems


def versions(folder, cpus):
    return check("embedded against llc-22", *opencl(folder, cpus), "--against", "llc-22")[1]


def triton(folder, cpus):
    """Only the embedded LLVM reads its IR. Triton has no back end for RDNA 2."""
    files = saved(
        folder, [Triton(n, cpu) for n in TRITON_NAMES for cpu in cpus if cpu != "gfx1030"]
    )
    options = [(f"--flags={flag}", "--against-flags=") for flag in FLAGS]
    return [
        p for more in ((), *options) for p in check(" ".join(["Triton", *more]), *files, *more)[1]
    ]


def library(_, cpus):
    builds = ("llc-22", "embedded")
    return [
        p
        for b in builds
        for p in check(f"ocml on {b}", ocml_path(), "--cpu", cpus[0], "--llvm", b)[1]
    ]


def main():
    parts = {part.__name__: part for part in (speed, figures, versions, triton, library)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="|".join(parts))
    parser.add_argument("--cpus", default="gfx90a,gfx950,gfx1030,gfx1201")
    arguments, problems = parser.parse_args(), []
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as folder:
            problems += parts[name](Path(folder), arguments.cpus.split(","))
    most = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"The largest process held {most // 1024} MB.")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
