"""How many mutated schedules that the interpreter shows to differ does the prover refute?

Usage: python tests/benchmarks/mutated_schedules.py [--mutants N] [--seed S] [--out DIR]
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parent.parent))

from oracle.rewrites import REWRITES
from oracle.samples import edited, mutation_trials, samples

from gcnfuzz.fuzz.llvm import open_llvm


class Tally:
    def __init__(self, out):
        self.out = out
        self.rows = Counter()
        self.failures = 0

    def add(self, row, is_expected, sample, after):
        self.rows[row] += 1
        if is_expected:
            return
        self.failures += 1
        print("UNEXPECTED", sample.before.name, sample.config, *row, flush=True)
        if self.out:
            self.out.mkdir(parents=True, exist_ok=True)
            for side, function in (("before", sample.before), ("after", after)):
                path = self.out / f"{sample.before.name}-{row[1].replace(' ', '_')}.{side}.mir"
                path.write_text(str(function))


def check_legal(sample, random, tally):
    """LLVM's output may be wrong, but then it must not be proved."""
    answers = sample.difference(sample.after), sample.outcome(sample.after)
    is_sound = answers[1] != "proved" or answers[0] == "same"
    tally.add(("LLVM", sample.kind, *answers), is_sound, sample, sample.after)
    if answers == ("same", "proved"):
        for name, after in edited(sample.after, [random.choice(REWRITES)], random):
            found = sample.difference(after), sample.outcome(after)
            tally.add(("rewrite", name, *found), found == answers, sample, after)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="a folder for the pairs with unexpected answers")
    options = parser.parse_args()
    random, tally, outcomes = Random(options.seed), Tally(options.out), Counter()
    with open_llvm() as llvm:
        for sample in samples(llvm, options.seed):
            check_legal(sample, random, tally)
            for trial in mutation_trials([sample], random):
                allowed = ("refuted",) if trial.difference == "differs" else ("refuted", "note")
                row = "mutant", trial.mutation, trial.difference, trial.outcome
                tally.add(row, trial.outcome in allowed, sample, trial.mutant)
                outcomes[trial.outcome] += trial.difference == "differs"
            if outcomes.total() >= options.mutants:
                break
    for row, count in sorted(tally.rows.items()):
        print("{:8} {:28} {:9} {:10} {:6}".format(*row, count))
    print(f"refuted {outcomes['refuted']} of {outcomes.total()} mutants that differ")
    print(f"{tally.failures} unexpected answers, {time.process_time():.0f} s of CPU time")
    return bool(tally.failures)


if __name__ == "__main__":
    sys.exit(main())
