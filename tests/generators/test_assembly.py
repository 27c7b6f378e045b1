"""Generated cases go on from the scheduler to assembly."""

import os
import re
import subprocess
import sys
from itertools import product

import pytest

from gcnfuzz.fuzz.cases.search import case_source
from gcnfuzz.generators import (
    CPUS,
    Feature,
    Options,
    RandomChoices,
    case_name,
    generate_function,
    joined,
)
from gcnfuzz.generators.limits import Limits, budget_of
from gcnfuzz.model import Config
from gcnfuzz.model.scheduler.registers import budgets
from gcnfuzz.model.target import find_cpu
from support import need_tool

WAVE64 = ("-mattr=+wavefrontsize64",)
CONFIGS = [*map(Config, CPUS), *(Config(cpu, WAVE64) for cpu in ("gfx1030", "gfx1100", "gfx1201"))]


def failures(modules, config):
    """What llc says of each function that does not reach assembly with the schedulers off."""
    command = [
        need_tool("llc-22"), "-x=mir", f"-mtriple={config.triple}", f"-mcpu={config.cpu}",
        *config.flags, "-start-before=machine-scheduler", "-verify-machineinstrs",
        "-enable-misched=false", "-enable-post-misched=false", "-o", "-",
    ]  # fmt: skip
    left, logs = {module.functions[0].name: module for module in modules}, []
    env = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    while left:
        text = str(joined(list(left.values())))
        run = subprocess.run(
            command, input=text, text=True, capture_output=True, check=False, env=env
        )
        if run.returncode == 0:
            assert all(f"\n{name}:" in run.stdout for name in left)
            break
        named = re.search(r"function '@?(\w+)'", run.stderr)
        assert named, run.stderr
        del left[named[1]]
        logs.append(re.findall(r".*(?:Bad machine code|error:|Running pass).*", run.stderr))
    return logs


@pytest.mark.parametrize("config", CONFIGS, ids=lambda config: config.cpu + "".join(config.flags))
def test_cases_reach_assembly(llc22, config):
    """Most are a campaign's. The others have every feature, since the rare ones need the most."""
    seed = CONFIGS.index(config)
    source = case_source(seed, config.cpu, config.flags, llc22)
    modules = [case.module for case in source.drawn(range(40))]
    for index in range(40, 55):
        options = Options(
            frozenset(Feature),
            nodes=20,
            spills=index % 3 == 0,
            refused=source.refused[config.cpu],
        )
        choices = RandomChoices(f"{seed} {index}")
        modules.append(generate_function(choices, config.target({}), options, case_name(index)))
    logs = failures(modules, config)
    # LLVM's later passes have faults of their own, which dead code shows.
    assert len(logs) < 0.02 * len(modules), logs


@pytest.mark.parametrize("config", CONFIGS, ids=lambda config: config.cpu + "".join(config.flags))
def test_a_budget_is_never_more_than_the_models(config):
    cpu = config.target({})
    special = budgets.special_sgprs(cpu, has_flat_scratch=True, has_xnack=True)
    for size, waves, vgprs, sgprs, agprs in product(
        [(1, 256), (64, 64), (512, 512), (1, 1024)],
        [None, (1, 1), (1, 5), (2, 3), (4, 4), (4, cpu.max_waves)],
        [None, 32, 100],
        [None, 48, 96],
        [None, 0, 128],
    ):
        granted = budgets.waves_per_unit(cpu, waves or (1, cpu.max_waves), size, 0)
        total = budgets.vgpr_budget(cpu, granted, vgprs)
        exact = (
            budgets.sgpr_budget(cpu, granted, sgprs, special),
            *budgets.split_vector_file(cpu, total, None if agprs is None else (agprs, 256)),
        )
        ours = budget_of(cpu, Limits(size, waves, vgprs, sgprs, agprs))
        assert all(a <= b for a, b in zip(ours, exact, strict=True))
        assert ours == exact or vgprs or sgprs


def test_the_generators_leave_the_modelled_scheduler_for_atheris_to_instrument():
    script = "import sys, gcnfuzz.generators; sys.exit('gcnfuzz.model.scheduler' in sys.modules)"
    subprocess.run([sys.executable, "-P", "-c", script], check=True)


@pytest.mark.parametrize(
    ("asked", "needed", "kept"),
    [
        ({"agprs": 0}, (24, 0), {"agprs": 0}),
        ({"agprs": 0, "vgprs": 64}, (24, 8), {"vgprs": 64}),
        ({"agprs": 128, "vgprs": 64}, (24, 0), {"vgprs": 64}),
        ({"agprs": 32, "vgprs": 32}, (40, 0), {"agprs": 32}),
    ],
)
def test_only_a_limit_that_cannot_be_met_is_dropped(asked, needed, kept):
    cpu = find_cpu("gfx942")
    limits = Limits((1, 256), None, **asked).leaving(cpu, *needed)
    assert limits == Limits((1, 256), None, **kept)
    assert budget_of(cpu, limits).vgprs >= needed[0]
