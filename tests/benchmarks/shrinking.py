"""`gcnfuzz shrink` beside llvm-reduce-22, both on llc-22 and on one core.

    python tests/benchmarks/shrinking.py [--seed S] [--only-ours]

The seed picks the generated failures, and where the others are planted in real kernels.
"""

import argparse
import os
import random
import re
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

sys.path.insert(0, str(Path(__file__).parent.parent))

from kernels.compile import sized_gemm

from gcnfuzz.fuzz.cases.files import run_line
from gcnfuzz.fuzz.cases.search import case_source
from gcnfuzz.fuzz.llvm import open_llvm
from gcnfuzz.model import Failed, Function, Module, read_module
from gcnfuzz.model.mir import parse_instruction
from support import COMMAND

GENERATED = 10
MOST_OF_ONE_MESSAGE = 4
KERNEL_SIZES = [(4, 32), (8, 8), (6, 24), (8, 24), (10, 72)]
# The def of an unread subregister lane, which sinks below the last read of its register.
PLANT = """\
%a:vreg_64_align2 = V_MOV_B64_PSEUDO 0, implicit $exec
%b:vgpr_32 = GLOBAL_LOAD_DWORD %a, 0, 0, implicit $exec :: (load (s32), addrspace 1)
undef %c.sub0:vreg_64_align2 = V_MOV_B32_e32 1, implicit $exec
%c.sub1:vreg_64_align2 = V_ADD_U32_e32 %b, %b, implicit $exec
%d:vgpr_32 = V_ADD_U32_e32 %c.sub0, %c.sub0, implicit $exec
%e:vgpr_32 = V_ADD_U32_e32 %d, %d, implicit $exec
S_NOP 0, implicit %e"""


def verifier_message(llc, module, config):
    outcome = llc.schedule(module, config)[-1]
    return (
        outcome.message if isinstance(outcome, Failed) and outcome.kind == "invalid-mir" else None
    )


def generated_failures(llc, seed):
    source, messages = case_source(seed, None, None, llc), []
    for start in range(0, 100_000, 100):
        batch, config = source.cases(range(start, start + 100)), source.config(start)
        for function in llc.failing_with(batch, config, lambda f: f.kind == "invalid-mir"):
            module = batch.with_functions([function])
            message = verifier_message(llc, module, config)
            if message and messages.count(message) < MOST_OF_ONE_MESSAGE:
                messages.append(message)
                yield "generated", module, config, message
                if len(messages) == GENERATED:
                    return


def planted_failures(llc, seed):
    choose = random.Random(seed)
    for size in KERNEL_SIZES:
        kernel = sized_gemm(*size)
        module = kernel.module(llc)
        (function,) = module.functions
        fresh = {name: f"%{100_000 + n}" for n, name in enumerate(["%a", "%b", "%c", "%d", "%e"])}
        plant = re.sub(r"%[a-e]", lambda name, fresh=fresh: fresh[name[0]], PLANT).splitlines()
        for _ in range(200):
            blocks = list(function.blocks)
            (index,) = choose.choices(range(len(blocks)), [len(b.instructions) for b in blocks])
            code = blocks[index].instructions
            at = choose.randrange(len(code))
            blocks[index] = blocks[index].with_instructions(
                [*code[:at], *map(parse_instruction, plant), *code[at:]]
            )
            planted = Module(module.ir, [Function(function.name, function.header, blocks)])
            if message := verifier_message(llc, planted, kernel.config):
                yield "planted", planted, kernel.config, message
                break


def cpu_seconds(command, folder):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(command, folder):
    """CPU seconds, lines, instructions, and whether the result fails in the same way."""
    # llvm-reduce gives up on MIR that LLVM prints but cannot read back. Its result is the input.
    shutil.copy(folder / "in.mir", folder / "out.mir")
    seconds = cpu_seconds(command, folder)
    text = (folder / "out.mir").read_text()
    size = sum(function.size for function in read_module(text).functions)
    is_same = (
        subprocess.run(["./test.sh", "out.mir"], cwd=folder, capture_output=True).returncode == 0
    )
    return seconds, len(text.splitlines()), size, is_same


def compare(module, config, message, only_ours):
    target = [f"-mtriple={config.triple}", f"-mcpu={config.cpu}"]
    llc = ["llc-22", *target, *config.flags, "-run-pass=machine-scheduler", "-verify-machineinstrs"]
    said = shlex.quote(message)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in.mir").write_text(run_line(config) + str(module))
        (folder / "test.sh").write_text(
            f'#!/bin/sh\nlog=$({shlex.join(llc)} --disable-symbolication -o /dev/null "$1" 2>&1)\n'
            f'case $log in *"# After Machine Instruction Sched"*{said}*|*{said}*"pass \'Machine Instruction Sched"*) exit 0;; esac\nexit 1\n'
        )
        (folder / "test.sh").chmod(0o755)
        ours = measure(
            [COMMAND, "shrink", "in.mir", "-o", "out.mir", "--llvm", "llc-22", "--jobs", "1"],
            folder,
        )
        reduce = [
            "llvm-reduce-22",
            "-x=mir",
            *target,
            "--test=./test.sh",
            "-o",
            "out.mir",
            "in.mir",
        ]
        return ours, ours if only_ours else measure(reduce, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--only-ours", action="store_true")
    arguments = parser.parse_args()
    os.environ["LLVM_DISABLE_SYMBOLIZATION"] = "1"
    rows = []
    print("input, instructions | CPU s, lines, instructions, same failure: gcnfuzz | llvm-reduce")
    with open_llvm("llc-22") as llc:
        for failures in (generated_failures, planted_failures):
            for origin, module, config, message in failures(llc, arguments.seed):
                rows.append(compare(module, config, message, arguments.only_ours))
                figures = " | ".join("{:6.1f} {:6} {:5} {}".format(*side) for side in rows[-1])
                print(
                    f"{origin:9} {module.functions[0].size:5} | {figures} | {message}", flush=True
                )
    for title, column in (("CPU time", 0), ("lines", 1)):
        ratio = geometric_mean(theirs[column] / ours[column] for ours, theirs in rows)
        print(f"llvm-reduce has {ratio:.1f} times the {title}, in geometric mean")
    print(
        f"no more instructions in {sum(ours[2] <= theirs[2] for ours, theirs in rows)} of {len(rows)}"
    )
    print(f"the same failure in {sum(ours[3] for ours, _ in rows)} of {len(rows)}")


if __name__ == "__main__":
    main()
