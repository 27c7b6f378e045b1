"""Cases per CPU second of `gcnfuzz run`, beside one llc-22 process for each of the same cases.

    python tests/benchmarks/throughput.py [--cases N] [--seed S] [SETUP...]

A campaign's time includes its start, and confirming and shrinking its findings.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks.clock import cpu_seconds

from gcnfuzz.fuzz.cases.search import case_source
from gcnfuzz.fuzz.llvm import open_llvm
from support import COMMAND

BASELINE_CASES = 200
SETUPS = {
    "embedded": ["--deep", "0"],
    "llc-22": ["--deep", "0", "--llvm", "llc-22"],
    "default": [],
    "deep": ["--deep", "1"],
}


def baseline(seed, cases):
    """The time of llc alone. It runs under limits, since a few cases make it hang."""
    with open_llvm("llc-22") as llc:
        source = case_source(seed, None, None, llc)
    start = cpu_seconds() - time.process_time()
    indices = range(0, cases, max(cases // BASELINE_CASES, 1))
    for index in indices:
        config = source.config(index)
        command = ["llc-22", f"-mtriple={config.triple}", f"-mcpu={config.cpu}", *config.flags]
        command += ["-x=mir", "-run-pass=machine-scheduler", "-verify-machineinstrs"]
        limited = ["prlimit", "--cpu=1", f"--as={1 << 30}", *command, "--disable-symbolication"]
        subprocess.run(limited, input=str(source.case(index)).encode(), capture_output=True)
    return len(indices) / (cpu_seconds() - time.process_time() - start)


def campaign(seed, cases, options):
    with tempfile.TemporaryDirectory() as folder:
        start = cpu_seconds()
        command = [COMMAND, "run", "--seed", str(seed), "--cases", str(cases), "--json", *options]
        done = subprocess.run(command, cwd=folder, capture_output=True)
        return json.loads(done.stdout), cpu_seconds() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("setups", nargs="*", default=["embedded", "llc-22", "default"])
    parser.add_argument("--cases", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=2029)
    arguments = parser.parse_args()
    base = baseline(arguments.seed, arguments.cases)
    print(f"one llc-22 for each case: {base:.1f} cases a CPU second")
    for name in arguments.setups:
        result, seconds = campaign(arguments.seed, arguments.cases, SETUPS[name])
        cases = result["cases"]
        failures = sum(
            f["hits"] for f in result["findings"] if f["kind"] in ("crash", "invalid-mir")
        )
        print(
            f"{name}: {cases / seconds:.0f} cases a CPU second, {cases / seconds / base:.1f} times; "
            f"{result['instructions'] / cases:.0f} instructions a case, LLVM fails on {failures / cases:.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
