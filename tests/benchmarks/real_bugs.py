"""CPU seconds until a campaign first finds each bug of the corpus that fails on a build.

    python tests/benchmarks/real_bugs.py [BUILD...] [--seeds 1 2 3 4 5] [--engine blind]

The campaign has default settings, two jobs and no seeds. It ends at the budget, or when it has
found the bugs of ../shared/bugs. It knows no bug, and so shrinks all; `--known` saves that time,
and changes no case. `--stress` gives the same budget to llvm-stress piped into the build's llc.
"""

import argparse
import itertools
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks.clock import cpu_seconds

from gcnfuzz.fuzz.campaign import Budget, run_campaign
from gcnfuzz.fuzz.causes import BUILT_IN, read_known
from gcnfuzz.fuzz.causes.corpus import corpus_causes
from gcnfuzz.fuzz.findings import Setup
from gcnfuzz.fuzz.llvm import open_llvm
from gcnfuzz.fuzz.store.settings import Engine, Settings
from gcnfuzz.generators import CPUS
from support import SHARED

REFERENCE = {file.stem for file in (SHARED / "bugs").glob("*.mir")}
PRIVATE_ALLOCA = rb"\1.p = \2, addrspace(5)\n\1 = addrspacecast ptr addrspace(5) \1.p to ptr"
IN_SCHEDULER = re.compile(
    r"Running pass 'Machine Instruction Scheduler|# After Machine Instruction Sch"
)


def bugs_of(build):
    with open_llvm(build) as llvm:
        return {cause.name for cause in corpus_causes() if cause.may_be_in(llvm.release)}


def first_detections(build, seed, arguments):
    bugs, start, times, seen = bugs_of(build), cpu_seconds(), {}, set()

    def watch(state):
        # Reading the clock is not free.
        if (news := (len(state.findings), state.seconds // 2)) in seen:
            return
        seen.add(news)
        seconds = cpu_seconds() - start
        for bug in bugs & {row.cause.name for row in state.rows}:
            times.setdefault(bug, seconds)
        is_done = not arguments.whole and REFERENCE & bugs <= times.keys()
        if is_done or seconds > arguments.budget:
            raise KeyboardInterrupt

    settings = Settings(Setup(build), seed, engine=Engine(arguments.engine))
    known = read_known([BUILT_IN] if arguments.known else [])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(arguments.keep or scratch, f"{build}-{arguments.engine}-{seed}")
        state = run_campaign(settings, folder, Budget(seconds=10**6, jobs=2), known, watch)
    print(
        f"{build}, seed {seed}: {len(times)} of {len(bugs)} bugs, {len(REFERENCE & times.keys())} of "
        f"{len(REFERENCE & bugs)} reference bugs, {len(state.feedback.coverage)} trace features, "
        f"{state.cases:,} cases in {cpu_seconds() - start:.0f} CPU s",
        flush=True,
    )
    return times


def print_table(build, runs):
    print(f"\n{build}: CPU seconds by seed, and their median; * is in ../shared/bugs")
    for bug in sorted(bugs_of(build), key=lambda bug: (bug not in REFERENCE, bug)):
        times = [run.get(bug, float("inf")) for run in runs]
        cells = "".join(
            f"{time:6.0f}".replace("inf", "  -") for time in (*times, statistics.median(times))
        )
        print(f"{'*' if bug in REFERENCE else ' '} {bug:<40}{cells}", flush=True)


def stress(build, budget):
    start, failures, elsewhere = cpu_seconds(), 0, 0
    for seed in itertools.count():
        if cpu_seconds() - start > budget:
            break
        ir = subprocess.check_output([build.replace("llc", "llvm-stress"), f"-seed={seed}"])
        # On AMDGPU, the stack has its own address space.
        ir = re.sub(rb"(%\w+) = (alloca .*)", PRIVATE_ALLOCA, ir)
        flags = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={CPUS[seed % 3]}", "-verify-machineinstrs"]
        command = ["prlimit", "--cpu=5", build, *flags, "-stop-after=machine-scheduler"]
        done = subprocess.run([*command, "--disable-symbolication"], input=ir, capture_output=True)
        is_ours = bool(IN_SCHEDULER.search(done.stderr.decode(errors="replace")))
        failures, elsewhere = failures + is_ours, elsewhere + (done.returncode != 0 and not is_ours)
    print(f"llvm-stress into {build}: {failures} scheduler failures in {seed:,} programs and "
          f"{budget:.0f} CPU s; {elsewhere:,} failed in another pass")  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="*", default=["embedded", "llc-19", "llc-22"])
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3, 4, 5])
    parser.add_argument("--budget", type=float, default=1200, help="ten minutes on two cores")
    parser.add_argument("--engine", default="mixed")
    parser.add_argument("--known", action="store_true")
    parser.add_argument("--whole", action="store_true", help="use the whole budget")
    parser.add_argument("--stress", action="store_true")
    parser.add_argument("--keep", metavar="DIR", help="for the campaigns' folders")
    arguments = parser.parse_args()
    for build in arguments.builds:
        if arguments.seeds:
            print_table(
                build, [first_detections(build, seed, arguments) for seed in arguments.seeds]
            )
        if arguments.stress and build != "embedded":
            stress(build, arguments.budget)


if __name__ == "__main__":
    main()
