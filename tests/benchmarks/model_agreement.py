"""How often the model predicts the embedded LLVM exactly.

    python tests/benchmarks/model_agreement.py [--cases N] [--seed S] [--jobs J] [PART...]

A part is a strategy, `kernels`, or a file or folder of MIR or IR. The default is every strategy,
the kernels and ../shared/llvm-tests.
"""

import argparse
import re
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from kernels.compile import OPENCL_NAMES, TRITON_NAMES, OpenCl, Triton

from gcnfuzz.fuzz.cases.files import Overrides, Source, find_files
from gcnfuzz.fuzz.divergence import difference
from gcnfuzz.fuzz.llvm import open_llvm
from gcnfuzz.generators import BATCH_SIZE, CaseSource
from gcnfuzz.model import Config, Failed, InputError
from gcnfuzz.model.scheduler import Model, NotModelled, Strategy
from gcnfuzz.model.trace import Stage
from support import SHARED

CPUS = ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1250")
REWRITE = "-amdgpu-disable-rewrite-mfma-form-sched-stage=false"
TRACKERS = "-amdgpu-use-amdgpu-trackers"
EXCLUDED = re.compile("the IGroupLP solver|the scheduler `iterative|dynamic VGPRs")


def compare(llvm, module, config):
    """Counts outcomes, causes of misses, and what the stages did in the cases that match."""
    counts = Counter()
    for function, theirs in zip(module.functions, llvm.schedule(module, config), strict=True):
        if isinstance(theirs, Failed) and theirs.kind == "invalid-input":
            counts["outcome", "invalid input"] += 1
            continue
        try:
            ours = Model().predict(module, function, config, trace=True)
        except NotModelled as error:
            is_excluded = EXCLUDED.match(str(error))
            counts["outcome", "excluded" if is_excluded else "miss"] += 1
            counts["miss", f"not modelled: {error}"] += not is_excluded
            continue
        if found := difference(ours, theirs):
            counts["outcome", "miss"] += 1
            counts["miss", f"{function.name} on {config}: {found[:160]}"] += 1
            continue
        counts["outcome", "match"] += 1
        counts["outcome", "of the matches, both fail"] += isinstance(ours, Failed)
        counts.update(("stage", event) for event in stage_events(ours.trace))
    return counts


def stage_events(trace):
    events = {f"{a.stage} {'reverts' if a.is_reverted else 'keeps'}" for a in trace.attempts}
    if remat := trace.rematerialization:
        events.add(
            f"{Stage.REMATERIALIZE} {'rolls back' if remat.is_rolled_back else 'moves defs'}"
        )
    return events


def generated_batch(strategy, seed, batch):
    """The CPUs take turns. Under max-occupancy, so do the rewrite and the GCN trackers."""
    turn, cpu = divmod(batch, len(CPUS))
    flags = (f"-amdgpu-sched-strategy={strategy}",)
    if strategy == Strategy.MAX_OCCUPANCY:
        flags = ((), (REWRITE,), (), (TRACKERS,))[turn % 4]
    config = Config(CPUS[cpu], flags)
    module = CaseSource(seed, [config]).cases(range(batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE))
    with open_llvm() as llvm:
        return compare(llvm, module, config)


def one_kernel(kernel):
    with open_llvm() as llvm:
        return compare(llvm, kernel.module(llvm), kernel.config)


def one_file(path):
    with open_llvm() as llvm:
        try:
            cases = [case for case in Source.read(path).cases([llvm], Overrides()) if not case.ir]
            return sum((compare(llvm, case.module, case.config) for case in cases), Counter())
        except InputError:
            return Counter({("outcome", "files that LLVM does not take"): 1})


def jobs_of(part, arguments):
    if part in tuple(Strategy):
        seed = arguments.seed + list(Strategy).index(part)
        return [(generated_batch, part, seed, n) for n in range(arguments.cases // BATCH_SIZE)]
    if part == "kernels":
        kinds = [(OpenCl, name) for name in OPENCL_NAMES] + [
            (Triton, name) for name in TRITON_NAMES
        ]
        return [(one_kernel, kind(name, cpu)) for kind, name in kinds for cpu in CPUS]
    return [(one_file, path) for path in find_files([part])]


def report(part, counts):
    matches, misses = counts["outcome", "match"], counts["outcome", "miss"]
    print(
        f"{part}: {matches} of {matches + misses} match ({matches / max(matches + misses, 1):.2%})"
    )
    for (section, name), count in sorted(counts.items()):
        print(f"  {section:8}{count:6}  {name}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=[*Strategy, "kernels", str(SHARED / "llvm-tests")]
    )
    parser.add_argument("--cases", type=int, default=10_000, help="for each strategy")
    parser.add_argument("--seed", type=int, default=7000)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for part in arguments.parts:
            futures = [pool.submit(*job) for job in jobs_of(part, arguments)]
            report(part, sum((future.result() for future in futures), Counter()))


if __name__ == "__main__":
    main()
