"""Numbered cases: a seed and an index give one function, whatever else is generated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import NamedTuple

from ..model import Config, InputError, Module
from .choices import Choices, RandomChoices
from .functions import generate_function
from .options import Options, draw_options
from .steering import Steering

BATCH_SIZE = 100
"""Cases of one batch share a CPU and flags, so that one LLVM process can take them all."""

_GOLDEN_STEP = 0x9E3779B9
_REWRITE = "-amdgpu-disable-rewrite-mfma-form-sched-stage=false"
_TRACKERS = "-amdgpu-use-amdgpu-trackers"
_COEXEC = "-amdgpu-sched-strategy=coexec"
_WAVE64 = "-mattr=+wavefrontsize64"
_FLAG_SETS: tuple[tuple[tuple[str, ...], int], ...] = (
    ((), 18),
    ((_REWRITE,), 24),
    ((_TRACKERS,), 4),
    ((_WAVE64,), 3),
    (("-amdgpu-sched-strategy=max-ilp",), 3),
    (("-amdgpu-sched-strategy=max-memory-clause",), 3),
    ((_COEXEC,), 10),
    (("-misched=gcn-iterative-ilp",), 3),
    (("-misched=gcn-iterative-minreg",), 3),
    (("-misched=gcn-iterative-max-occupancy-experimental",), 2),
    (("-misched-prera-direction=topdown",), 1),
    (("-misched-prera-direction=bottomup",), 1),
    (("-amdgpu-schedule-relaxed-occupancy",), 1),
    (("-amdgpu-schedule-metric-bias=100",), 1),
    (("-amdgpu-disable-unclustered-high-rp-reschedule",), 1),
)


def campaign_configs(cpu: str) -> list[Config]:
    """The flags worth trying on a CPU, each as often as it should be drawn."""
    target = Config(cpu).target({})
    applies = {
        _REWRITE: target is not None and target.unified_vgprs,
        _COEXEC: cpu == "gfx1250",
        _WAVE64: Config(cpu, (_WAVE64,)).target({}) not in (None, target),
    }
    return [
        Config(cpu, flags)
        for flags, weight in _FLAG_SETS
        if all(applies.get(flag, True) for flag in flags)
        for _ in range(weight)
    ]


class Case(NamedTuple):
    module: Module
    """Of one function."""
    options: Options


@dataclass(frozen=True, slots=True)
class CaseSource:
    seed: int
    configs: Sequence[Config]
    refused: Mapping[str, frozenset[str]] = field(default_factory=dict[str, frozenset[str]])
    """For each CPU; see `Options`."""
    steering: Steering = Steering()  # noqa: RUF009 - it is frozen

    def config(self, index: int) -> Config:
        """Steps of the golden ratio spread a few batches over the flags more evenly than chance."""
        start = RandomChoices(f"{self.seed} batches").below(1 << 32)
        place = (start + index // BATCH_SIZE * _GOLDEN_STEP) % (1 << 32)
        return sorted(self.configs, key=attrgetter("flags"))[place * len(self.configs) >> 32]

    def case(self, index: int) -> Module:
        return self.cases(range(index, index + 1))

    def cases(self, indices: range) -> Module:
        """Some cases of one batch, as one module."""
        return joined([case.module for case in self.drawn(indices)])

    def drawn(self, indices: range) -> list[Case]:
        config = self.config(indices[0])
        source = replace(self, steering=self.steering.under(config.flags))
        return [
            source.draw(RandomChoices(f"{self.seed} case {index}"), config, case_name(index))
            for index in indices
        ]

    def draw(self, choices: Choices, config: Config, name: str) -> Case:
        cpu = config.target({})
        if cpu is None:
            raise InputError(f"cannot generate cases for {config.cpu}")
        options = draw_options(choices, favour_spills=config.rewrites_mfma and cpu.unified_vgprs)
        options = self.steering.bend(choices, options)
        spelled = replace(options, refused=self.refused[cpu.name]) if self.refused else options
        return Case(generate_function(choices, cpu, spelled, name), options)


def joined(modules: Sequence[Module]) -> Module:
    """Of generated functions with different names."""
    ir = "".join(module.ir or "" for module in modules)
    return Module(ir, [module.functions[0] for module in modules])


def case_name(index: int) -> str:
    return f"case_{index}"
