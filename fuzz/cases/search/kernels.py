"""The user's own kernels, and batches of their mutants."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from ....generators import RandomChoices
from ....model import PRE_RA, Config, Failed, InputError, Module, read_module
from ...llvm import Llvm
from ..case import Case
from ..files import IR_SUFFIXES, Overrides, Source, as_mir, find_files
from .batches import Group
from .generated import usable_configs

BATCH_SIZE = 10
"""Small, since each mutant needs the kernel's own IR, and so a run of its own."""

_DONORS = 2


class Kernel(NamedTuple):
    text: str
    """A module of one function."""
    configs: tuple[Config, ...]
    """Its own first."""
    target: tuple[str, int]
    """The CPU and the wave size."""


@dataclass(frozen=True, slots=True)
class Mutants:
    seed: int
    indices: range
    texts: tuple[str, ...]
    """The kernel, and then others to splice from."""
    config: Config

    def groups(self) -> list[Group]:
        from ....generators.mutators import mutate  # Most campaigns do without it.

        module, *others = map(_read, self.texts)
        (function,), donors = module.functions, [other.functions[0] for other in others]
        cpu = self.config.target(module.attributes(function))
        assert cpu
        mutants = {
            index: mutate(RandomChoices(f"{self.seed} mutant {index}"), function, cpu, donors)
            for index in self.indices
        }
        return [
            Group(
                Case(Module(module.ir, [mutant]), self.config, is_canonical=True),
                {mutant.name: index},
            )
            for index, mutant in mutants.items()
        ]


@dataclass(frozen=True, slots=True)
class Kernels:
    kernels: tuple[Kernel, ...]
    seed: int = 0

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.kernels).encode()).hexdigest()[:16]

    def mutants(self, indices: range) -> Mutants:
        """The kernels take turns. Half of the batches keep the kernel's own flags."""
        number = indices[0] // BATCH_SIZE
        kernel = self.kernels[number % len(self.kernels)]
        choices, own = RandomChoices(f"{self.seed} batch {number}"), kernel.configs[0]
        config = choices.pick(kernel.configs) if choices.percent(50) else own
        alike = [other.text for other in self.kernels if other.target == kernel.target]
        donors = [choices.pick(alike) for _ in range(_DONORS)]
        return Mutants(self.seed, indices, (kernel.text, *donors), config)


def load_kernels(
    paths: Sequence[str], cpu: str | None, flags: tuple[str, ...] | None, *llvms: Llvm
) -> Kernels | None:
    kernels = []
    for path in find_files(paths, (".mir", *IR_SUFFIXES)):
        try:
            kernels += _kernels_of(Source.read(path), Overrides(cpu, flags), llvms)
        except InputError as error:
            raise error.in_file(path) from None
    return Kernels(tuple(kernels)) if kernels else None


def _kernels_of(source: Source, overrides: Overrides, llvms: Sequence[Llvm]) -> Iterator[Kernel]:
    for given in source.cases(llvms[:1], overrides):
        case = as_mir(given.module, given.config) if given.ir else given
        module, config = case.module, case.config
        if config.scheduler != PRE_RA or "-O0" in config.flags:
            raise InputError("only code that the pre-RA scheduler gets can be mutated")
        readings = llvms[0].read_back(module, config)
        for function, reading in zip(module.functions, readings, strict=True):
            if isinstance(reading, Failed) and reading.kind == "invalid-input":
                raise source.rejection(function, reading)
            if not (cpu := config.target(module.attributes(function))):
                raise InputError(f"function {function.name}: the tables lack its CPU")
            # A kernel is written for one wave size, and another strategy's flag would clash.
            is_free = overrides.flags is None and not config.flags
            usable = usable_configs(cpu.name, cpu.name, *llvms) if is_free else []
            others = [replace(config, flags=c.flags) for c in usable if c.option("mattr") is None]
            text = str(module.with_functions([function]))
            yield Kernel(text, (config, *others), (cpu.name, cpu.wave_size))


_read = lru_cache(maxsize=32)(read_module)
