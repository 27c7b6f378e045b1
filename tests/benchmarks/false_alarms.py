"""How often `run --against llc-22` fails on a build that has no new bug.

    python tests/benchmarks/false_alarms.py [--runs N] [--cases N] [--seed FIRST] [FLAG...]

Each build is llc-22 with one flag that changes a heuristic, or with none. Each run has its own seed.
"""

import argparse
import sys
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from support import gcnfuzz

FLAGS = ["", "-misched-prera-direction=bottomup", "-misched-cluster=false", "-misched-limit=16"]


def build_with(flag, folder):
    """A campaign's own value for the option stands."""
    llc, option = Path(folder, "llc"), flag.partition("=")[0]
    llc.write_text(f'#!/bin/bash\n[[ $* == *{option}* ]] || set -- {flag} "$@"\nexec llc-22 "$@"\n')
    llc.chmod(0o755)
    return llc


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flags", nargs="*", default=FLAGS)
    parser.add_argument("--runs", type=int, default=75, help="for each build")
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    seeds = count(arguments.seed)
    for flag in arguments.flags:
        totals = Counter()
        for _ in range(arguments.runs):
            with tempfile.TemporaryDirectory() as folder:
                seed, llc = next(seeds), build_with(flag, folder)
                run = gcnfuzz("run", "--llvm", llc, "--against", "llc-22", "--seed", seed, "--cases",
                              arguments.cases, "--jobs", 1, "--json", cwd=folder)  # fmt: skip
            totals.update(run.json["balance"], alarms=run.returncode != 0)
            if run.returncode:
                findings = run.json["findings"]
                new = [f["signature"] for f in findings if f["kind"] != "note" and not f["known"]]
                print(f"  seed {seed}: status {run.returncode}: {new or run.json['shortfalls']}")
        print(
            f"{flag or 'unchanged'}: {totals['alarms']} of {arguments.runs} runs fail; "
            f"{totals['changed']:,} cases changed, {totals['worse']:,} for the worse and "
            f"{totals['better']:,} for the better",
            flush=True,
        )


if __name__ == "__main__":
    main()
