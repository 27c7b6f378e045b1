"""Turns a user's file into cases."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from ....model import PRE_RA, Config, Failed, Function, InputError, Module, Pass, read_module
from ....model.mir import first_fault, renumber
from ....properties import DEATHS
from ...llvm import Died, Llvm, logs
from ..case import BITCODE, Case
from . import pastes, repairs
from .configurations import Overrides, Target, bitcode_config, read_target, retargeted
from .files import IR_SUFFIXES, as_text, read_bytes
from .limits import require_within_limits
from .other_versions import for_other_version
from .places import line_of
from .schedulable import scheduler_of
from .triples import IR_TRIPLE
from .truncation import read_whole_module

_DOCUMENT_START = re.compile(r"^(?:---|name:[ \t]*+[^\s;])", re.MULTILINE)
_IR_DEFINITION = re.compile(r"^define .*@", re.MULTILINE)


@dataclass
class Source:
    path: str
    text: str
    """Empty for bitcode."""
    ir: bytes | None
    """The content, if the file is LLVM IR and not MIR."""
    notices: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, path: str) -> "Source":
        return cls.of(path, read_bytes(path))

    @classmethod
    def of(cls, path: str, content: bytes) -> "Source":
        """Refuses a file that is over a limit, is for another target, or is not whole code."""
        if content.startswith(BITCODE):
            return cls(path, "", content)
        try:
            source = cls(path, pastes.unwrapped(as_text(content)), None)
            require_within_limits(source.text)
            # This comes first, since another target's code may be no MIR to our reader.
            _ = source._target
            if path.lower().endswith(IR_SUFFIXES) or _looks_like_ir(source.text):
                source.ir = source.text.encode()
            else:
                source.text = repairs.without_triton_trailer(source.text, source.notices)
                _ = source._module
        except InputError as error:
            raise error.in_file(path) from None
        return source

    def notices_with_path(self) -> list[str]:
        return [f"{self.path}: {notice}" for notice in dict.fromkeys(self.notices)]

    def mir(self) -> Module:
        """The file's own functions, which must be AMDGPU code that a scheduler could get."""
        _ = self.first_scheduler
        return self._module

    def require_well_formed(self) -> None:
        """For where no LLVM reads the file."""
        for function in self.mir().functions:
            if fault := first_fault(function):
                line = line_of(self.text, function, fault[0].text)
                raise InputError(f"function {function.name}: {fault[1]}", line)

    def require_checkable(self) -> None:
        """Refuses what `check` would refuse whatever the LLVM, given no options."""
        try:
            self.configs(Overrides())
        except InputError as error:
            raise error.in_file(self.path) from None

    def configs(self, overrides: Overrides) -> list[Config]:
        """Each distinct one. That of bitcode may still lack its CPU."""
        first = PRE_RA if self.ir is not None else self.first_scheduler
        if self.text:
            self._target.require_cpu(overrides)
        self.notices += self._target.notices(overrides)
        configs = self._target.configs(overrides)
        if self.ir is not None:
            return list(dict.fromkeys(config.for_pass(PRE_RA) for config in configs))
        if any("-O0" in config.flags for config in configs):
            self.notices.append("ignored for MIR, since no scheduler would run: -O0")
        return list(dict.fromkeys(replace(c.without("-O0"), scheduler=first) for c in configs))

    def cases(
        self, builds: Sequence[Llvm], overrides: Overrides,
        refusals: list[InputError] | None = None, share: slice = slice(None),
    ) -> Iterator[Case]:  # fmt: skip
        """One for each configuration, with the first pass that it meets. All builds can read MIR.

        With a list for refusals, a configuration that the first build lacks ends no other, and
        nor does a function of IR that it dies on before scheduling. That one has no blocks.
        """
        for config in self.configs(overrides)[share]:
            try:
                if self.ir is None:
                    yield self._mir_case(builds, config, overrides)
                else:
                    goes_on = refusals is not None and all(b.has_back_end for b in builds)
                    yield self._ir_case(builds, config, overrides, goes_on)
            except logs.UnsupportedConfig as error:
                if refusals is None:
                    raise
                refusals.append(error.in_file(self.path))

    def module_for(self, config: Config, overrides: Overrides) -> Module:
        """The file's MIR, with the repairs that do not depend on the version of LLVM."""
        module = self._repaired_module
        return Module(module.ir and retargeted(module.ir, config, overrides), module.functions)

    def rejection(self, function: Function, failure: Failed) -> InputError:
        line, message = None, failure.message
        if self.ir is None:
            quoted = logs.rejected_text(failure.log)
            line = line_of(self.text, function, quoted) or line_of(self.text, function)
            message = message if self._module.ir else pastes.with_lost_ir_named(message)
        return InputError(f"function {function.name}: {message}", line, self.path)

    @cached_property
    def _target(self) -> Target:
        return read_target(self.text)

    @cached_property
    def _module(self) -> Module:
        if self.ir is not None:
            raise InputError("this is LLVM IR, and MIR is needed here")
        return read_whole_module(self.text, self.notices)

    @cached_property
    def first_scheduler(self) -> Pass:
        return scheduler_of(self._module, self.text)

    @cached_property
    def _repaired_module(self) -> Module:
        return _numbered(_defined(repairs.repair_instructions(self.mir(), self.notices)))

    def _mir_case(self, builds: Sequence[Llvm], config: Config, overrides: Overrides) -> Case:
        module = self.module_for(config, overrides)
        module = for_other_version(builds[0], module, config, self.notices)
        return Case(_readable_by(builds[1:], module, config, self.notices), config)

    def _ir_case(
        self, builds: Sequence[Llvm], config: Config, overrides: Overrides, goes_on: bool
    ) -> Case:
        ir = self._ir_for(config, overrides)
        try:
            module = (
                _lowered(builds, ir, config)
                if goes_on
                else printed_module(builds[0].lower(ir, config))
            )
        except logs.UnsupportedConfig:
            raise
        except InputError as error:
            raise pastes.with_ir_dump_named(error, self.text) from None
        if not module.functions:
            raise InputError("the IR defines no function")
        return Case(module, config if self.text else bitcode_config(module, config), ir)

    def _ir_for(self, config: Config, overrides: Overrides) -> bytes:
        if not self.text:
            return self.ir or b""
        # The triple must come before all definitions. On their line it moves no line number.
        triple = "" if IR_TRIPLE.search(self.text) else f'target triple = "{config.triple}" '
        text = repairs.with_named_functions(self.text, self.notices)
        return (triple + retargeted(text, config, overrides)).encode()


def _lowered(builds: Sequence[Llvm], ir: bytes, config: Config) -> Module:
    lost: list[str] = []
    while True:
        try:
            module = printed_module(builds[0].lower(ir, config))
            break
        except Died as death:
            name = logs.blamed_function(death.failure.log) or ""
            if death.failure.kind not in DEATHS:
                raise
            if (rest := Case(Module(None, []), config, ir).declaring(name).ir or ir) != ir:
                ir, lost = rest, [*lost, name]
                continue
            try:
                lost += printed_module(builds[-1].lower(ir, config)).by_name
            except InputError:
                raise death from None
            module = Module(None, [])
            break
    stubs = [Function(name, f"name: {json.dumps(name)}\n", []) for name in lost]
    return Module(module.ir, [*module.functions, *stubs]) if lost else module


def _looks_like_ir(text: str) -> bool:
    return not _DOCUMENT_START.search(text) and bool(_IR_DEFINITION.search(text))


@lru_cache(maxsize=4)
def printed_module(text: str) -> Module:
    """Where a full compile was stopped. A second run mostly prints the same."""
    try:
        require_within_limits(text)
    except InputError as error:
        raise InputError(f"the MIR of this IR is {error.message}") from None
    return _defined(read_module(text))


def as_mir(module: Module, config: Config, builds: Sequence[Llvm] = ()) -> Case:
    """What a full compile has printed, as input for one pass alone that these builds can read."""
    module, config = repairs.repair_instructions(module, []), replace(config, in_pipeline=False)
    return Case(_readable_by(builds, module, config, []), config)


def _readable_by(
    builds: Sequence[Llvm], module: Module, config: Config, notices: list[str]
) -> Module:
    """A build that does not know the configuration is passed over."""
    for llvm in builds:
        with suppress(logs.UnsupportedConfig):
            module = for_other_version(llvm, module, config, notices)
    return module


def _defined(module: Module) -> Module:
    return module.with_functions([function for function in module.functions if function.blocks])


def _numbered(module: Module) -> Module:
    """LLVM prints some named registers without a class, and cannot tell us their stage."""

    def has_names(function: Function) -> bool:
        operands = (o for instruction in function.instructions() for o in instruction.operands)
        return any(o.is_virtual and not o.register[1:].isdigit() for o in operands)

    return Module(module.ir, [renumber(f, False) if has_names(f) else f for f in module.functions])
