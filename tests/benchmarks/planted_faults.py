"""The CPU time that a campaign with default settings needs to catch each fault planted in the model.

    python tests/benchmarks/planted_faults.py [--seeds S...] [--cap SECONDS] [FAULT...]

Until it is caught, a fault leaves a campaign as it is, so all faults share one for each seed. That
runs on the model as it is, and the cases that a fault changes are checked again under the fault. Its
time is the campaign's so far, plus its own run of the part that catches it. Atheris takes no part.
"""

import argparse
import statistics
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks.clock import cpu_seconds
from planted.faults import FAULTS, IN_THE_BOOKS, IN_THE_HEURISTICS
from planted.search import Trial, rules_for

from gcnfuzz.fuzz.cases.search import Explorer, Feedback, Share, Supply, case_source
from gcnfuzz.fuzz.findings import Setup
from gcnfuzz.fuzz.store.settings import Settings

PART = 20
"""Cases. A batch is run in parts, so that it can stop early."""


class Catch(NamedTuple):
    seconds: float
    cases: int
    property: str


def jobs(supply, feedback):
    """The campaign's own, each cut into parts."""
    while job := supply.next(feedback):
        for start in range(0, len(job.indices), PART):
            part = job.indices[start : start + PART]
            ends_batch = job.ends_batch and part.stop == job.indices.stop
            yield replace(
                job, batch=replace(job.batch, indices=part), indices=part, ends_batch=ends_batch
            )


def campaign(setup, seed, names, cap):
    """The catches by fault. It needs a new process, so that nothing is loaded or cached."""
    started, settings, rules = cpu_seconds(), Settings(setup), rules_for(setup)
    with setup.open() as judge:
        source = case_source(seed, settings.cpu, settings.flags, judge.llvm)
    explorer = Explorer(Path(), None, 0, 1, ())
    share, feedback = Share(0, None, settings.shard), Feedback()
    supply = Supply(source, explorer, share, settings.is_deep, is_blind=False)
    clock, catches, changed = cpu_seconds() - started, {}, Counter()
    for job in jobs(supply, feedback):
        uncaught = [FAULTS[name] for name in names if name not in catches]
        if not uncaught or clock > cap:
            break
        faults = [fault for fault in uncaught if job.is_deep or fault not in IN_THE_BOOKS]
        started = cpu_seconds()
        (group,) = job.batch.groups()
        trial = Trial(rules, group, job.is_deep, faults)
        feedback.learn(trial.result.experience, job)
        clock += cpu_seconds() - started
        for fault in faults:
            started = cpu_seconds()
            if (hit := trial.detection(fault)) and (
                seconds := clock + cpu_seconds() - started
            ) <= cap:
                cases = group.numbers[hit.case.function.name] + 1
                catches[fault.name] = Catch(seconds, cases, hit.finding.property)
                log(f"seed {seed}, {fault.name}: {seconds:.1f} s, case {cases}, {hit.finding.rule}")
        changed += trial.changed
    for name in (name for name in names if name not in catches):
        log(
            f"seed {seed}, {name}: missed, and it changes {changed[name]} of {job.indices.start} cases"
        )
    log(f"seed {seed} took {cpu_seconds():.0f} CPU seconds")
    return catches


def log(line):
    print(line, file=sys.stderr, flush=True)


def measure(setup, names, seeds, cap):
    """A fault that one seed misses is not tried with the later ones."""
    catches = {name: [] for name in names}
    for done, seed in enumerate(seeds):
        if tried := [name for name in names if len(catches[name]) == done]:
            with ProcessPoolExecutor(1) as pool:
                for name, catch in pool.submit(campaign, setup, seed, tried, cap).result().items():
                    catches[name].append(catch)
    return catches


def report(title, catches, seeds, cap):
    print(f"{title}\n\n| Fault | Median, s | Worst, s | Worst, cases | Caught by |\n{'|---' * 5}|")
    medians, worst = [], []
    for name, found in catches.items():
        properties = ", ".join(p for p, _ in Counter(c.property for c in found).most_common())
        if len(found) < len(seeds):
            print(f"| {name} | | missed by seed {seeds[len(found)]} | | {properties} |")
            continue
        medians.append(statistics.median(catch.seconds for catch in found))
        worst.append(max(catch.seconds for catch in found))
        cases = max(catch.cases for catch in found)
        print(f"| {name} | {medians[-1]:.1f} | {worst[-1]:.1f} | {cases} | {properties} |")
    print(f"\n{len(worst)} of {len(catches)} are caught by every seed within {cap:g} CPU seconds.")
    if worst:
        print(
            f"Median of medians: {statistics.median(medians):.1f} s. Worst: {max(worst):.1f} s.\n"
        )
    return len(worst) == len(catches)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", default=list(FAULTS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--cap", type=float, default=120, help="a minute on two cores")
    arguments = parser.parse_args()
    if unknown := set(arguments.faults) - FAULTS.keys():
        parser.error(f"no such fault: {', '.join(sorted(unknown))}")
    heuristics = [name for name in arguments.faults if FAULTS[name] in IN_THE_HEURISTICS]
    others = [name for name in arguments.faults if name not in heuristics]
    limits = arguments.seeds, arguments.cap
    verdicts = [
        report(title, measure(setup, names, *limits), *limits)
        for title, setup, names in (
            ("By a property", Setup("model"), others),
            ("Heuristics, by comparison with LLVM", Setup("model", "embedded"), heuristics),
        )
        if names
    ]
    return not all(verdicts)


if __name__ == "__main__":
    sys.exit(main())
