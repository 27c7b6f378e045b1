"""Works out the CPUs and flags for a file, from its RUN lines, its IR and the command line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ....model import DEFAULT_TRIPLE, Config, InputError, Module
from .flags import parse_flags, with_level_and_selector
from .places import line_at
from .run_lines import RunLines, read_run_lines
from .triples import IR_TRIPLE, split_triple

_TARGET_CPU = re.compile(r'"target-cpu"\s*=\s*"([^"]*)"')
_NO_CPU = "no RUN line for llc and no target-cpu name the CPU: give --cpu"


@dataclass(frozen=True, slots=True)
class Overrides:
    """What the command line says. None leaves it to the file."""

    cpu: str | None = None
    flags: tuple[str, ...] | None = None

    @classmethod
    def parse(cls, cpu: str | None, flags: str | None) -> "Overrides":
        return cls(cpu, None if flags is None else parse_flags(flags))


@dataclass(frozen=True, slots=True)
class Target:
    """What a file says about its target."""

    triple: str
    cpu: str
    run_lines: RunLines

    def configs(self, overrides: Overrides) -> list[Config]:
        configs = (
            replace(
                config,
                cpu=overrides.cpu or config.cpu or self.cpu,
                flags=config.flags
                if overrides.flags is None
                else with_level_and_selector(overrides.flags, config.flags),
            )
            for config in self.run_lines.configs or [Config(triple=self.triple)]
        )
        return list(dict.fromkeys(configs))

    def require_cpu(self, overrides: Overrides) -> None:
        """A RUN line without one asks for LLVM's default."""
        lines = self.run_lines
        if lines.unreadable and not (overrides.cpu and overrides.flags is not None):
            message = f"{lines.unreadable.message}: mend it, or give both --cpu and --flags"
            raise InputError(message, lines.unreadable.line)
        if lines.passed_over and not (lines.configs or overrides.cpu):
            message = "every RUN line for llc expects it to fail: give --cpu, or --exclude the file"
            raise InputError(message, min(lines.passed_over))
        if not (lines.configs or overrides.cpu or self.cpu):
            raise InputError(_NO_CPU, 1)

    def notices(self, overrides: Overrides) -> Iterator[str]:
        lines = self.run_lines
        if lines.unreadable:
            yield f"no RUN line counts, as line {lines.unreadable.line} cannot be read"
        for line, reason in lines.passed_over.items():
            yield f"passed over the RUN line on line {line}, as {reason}"
        if lines.ignored and overrides.flags is None:
            yield f"ignored in RUN lines: {' '.join(dict.fromkeys(lines.ignored))}"


def read_target(text: str) -> Target:
    """Refuses any but AMDGPU."""
    triple, implied_cpu = "", ""
    if (named := IR_TRIPLE.search(text)) and named[2]:
        try:
            triple, implied_cpu = split_triple(named[2])
        except InputError as error:
            raise InputError(error.message, line_at(text, named.start())) from None
    cpu = _attribute_cpu(text) or implied_cpu
    return Target(triple or DEFAULT_TRIPLE, cpu, read_run_lines(text, triple))


def _attribute_cpu(text: str) -> str:
    for attribute in _TARGET_CPU.finditer(text):
        line = text[text.rfind("\n", 0, attribute.start()) + 1 : attribute.start()]
        if not line.lstrip().startswith((";", "#")):
            return attribute[1]
    return ""


def bitcode_config(lowered: Module, config: Config) -> Config:
    """The CPU that bitcode names shows only once it is compiled, too late to change it."""
    cpu = _attribute_cpu(lowered.ir or "")
    if not cpu and not config.cpu:
        raise InputError(_NO_CPU)
    if cpu and config.cpu not in ("", cpu):
        raise InputError(f"this bitcode is for {cpu}: for another CPU, give it as text (llvm-dis)")
    return replace(config, cpu=cpu or config.cpu)


def retargeted(ir: str, config: Config, overrides: Overrides) -> str:
    """LLVM prefers the attribute to `-mcpu`, and older versions do not know newer triples."""
    if overrides.cpu:
        ir = _TARGET_CPU.sub(lambda _: f'"target-cpu"="{overrides.cpu}"', ir)
    return IR_TRIPLE.sub(lambda match: f'{match[1]}{config.triple}"', ir)
