"""Checks every kernel on several CPUs, and all of the wheel's ocml.bc, with both LLVMs.

Each function is checked twice: replayed from MIR, without the order search, and by meaning in a
full compile. The exit status is 1 if anything is refuted, undecided or rejected.

Usage: python tests/benchmarks/real_kernels.py [embedded | LLC]...
"""

import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from kernels.compile import (
    OPENCL_NAMES,
    TRITON_NAMES,
    OpenCl,
    Triton,
    around_scheduler,
    ocml_path,
    sized_gemm,
)

from gcnfuzz.fuzz.cases import Case
from gcnfuzz.fuzz.cases.files.repairs import repair_instructions
from gcnfuzz.fuzz.findings import Judge
from gcnfuzz.fuzz.jobs import verify
from gcnfuzz.fuzz.llvm import open_llvm
from gcnfuzz.model import Config, read_module
from gcnfuzz.properties import DEEP, QUICK, Finding, Undecided

CPUS = ("gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201")
MOST_TRACED = 1000
"""Instructions in a file. The time that LLVM takes for a trace grows with their square."""
PROBLEMS = ("alarms", "undecided", "rejected")


def inputs(reads_triton):
    """A name, IR and a configuration for each."""
    forms = [(cpu, debug) for cpu in CPUS for debug in (False, True)]
    kernels = [OpenCl(name, *form) for name in OPENCL_NAMES for form in forms]
    kernels += [sized_gemm(8, 32), sized_gemm(10, 80)]
    if reads_triton:
        # Triton has no back end for RDNA 2.
        kernels += [
            Triton(name, *form) for name in TRITON_NAMES for form in forms if form[0] != "gfx1030"
        ]
        kernels += [Triton(name, "gfx942", side=256) for name in TRITON_NAMES]
    for kernel in kernels:
        yield str(kernel), kernel.ir().encode(), kernel.config
    for cpu in ("gfx942", "gfx1100"):
        yield f"ocml-{cpu}", ocml_path().read_bytes(), Config(cpu)


def check(llvm, name, ir, config):
    before, after = map(read_module, around_scheduler(llvm, ir, config))
    counts = Counter(files=1)
    module = repair_instructions(before, [])
    if llvm.has_trace and sum(function.size for function in module.functions) > MOST_TRACED:
        counts["untraced files"] += 1
        replays = Judge(llvm, QUICK).judge(Case(module, config, is_canonical=True))
    else:
        replays = Judge(llvm, QUICK + DEEP).judge(Case(module, config))
    for function, output, replay in zip(before.functions, after.functions, replays, strict=True):
        counts.update(functions=1, instructions=function.size)
        problems = [("rejected", replay.rejection.message)] if replay.rejection else []
        for verdict in [*replay.verdicts, *verify(before, function, output, config)]:
            if isinstance(verdict, Finding):
                problems.append(("notes" if verdict.kind == "note" else "alarms", verdict.message))
            elif isinstance(verdict, Undecided):
                problems.append(("undecided", verdict.reason))
        for kind, message in problems:
            counts[kind] += 1
            print(f"{kind}: {llvm.name}: {name}: {function.name}: {message}", flush=True)
    return counts


def main():
    problems = 0
    for name in sys.argv[1:] or ("embedded", "llc-22"):
        start, counts = time.monotonic(), Counter()
        with open_llvm(name) as llvm:
            for case in inputs(reads_triton=name == "embedded"):
                counts += check(llvm, *case)
        columns = ("files", "untraced files", "functions", "instructions", *PROBLEMS, "notes")
        summary = ", ".join(f"{counts[column]:,} {column}" for column in columns)
        print(f"{name}: {summary}, in {time.monotonic() - start:.0f} s", flush=True)
        problems += sum(counts[kind] for kind in PROBLEMS)
    return int(problems > 0)


if __name__ == "__main__":
    sys.exit(main())
