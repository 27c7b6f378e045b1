"""Turns a user's file into modules, each with the configuration to schedule it under."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ...model import DEFAULT_TRIPLE, Config, Failed, Function, InputError, Module, read_module
from ...model.mir import first_fault, renumber
from ...model.target import find_opcode
from ..llvm import Llvm, logs
from . import repairs
from .files import IR_SUFFIXES, as_text, read_bytes
from .run_lines import read_run_lines
from .triples import IR_TRIPLE, split_triple

# `-stop-after=machine-scheduler` would also run the passes that AMDGPU attaches to it.
_STOP_AFTER_SCHEDULER = ("-amdgpu-enable-pre-ra-optimizations=false", "-stop-before=si-wqm")
_BITCODE = b"BC\xc0\xde"
_TARGET_CPU = re.compile(r'"target-cpu"\s*=\s*"([^"]*)"')
_DOCUMENT_START = re.compile(r"^(?:---|name:|body:)", re.MULTILINE)
_IR_DEFINITION = re.compile(r"^define .*@", re.MULTILINE)
_NO_CPU = "no RUN line for llc and no target-cpu name the CPU: give --cpu"


@dataclass(frozen=True, slots=True)
class Overrides:
    """What the command line says. None leaves it to the file."""

    cpu: str | None = None
    flags: tuple[str, ...] | None = None


@dataclass(slots=True)
class Source:
    path: str
    text: str
    """Empty for bitcode."""
    ir: bytes | None
    """The content, if the file is LLVM IR and not MIR."""
    notices: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, path: str) -> "Source":
        content = read_bytes(path)
        if content.startswith(_BITCODE):
            return cls(path, "", content)
        text = as_text(content)
        looks_like_ir = _IR_DEFINITION.search(text) and not _DOCUMENT_START.search(text)
        return cls(
            path, text, text.encode() if path.endswith(IR_SUFFIXES) or looks_like_ir else None
        )

    def mir(self) -> Module:
        """The file's own functions, which must be AMDGPU code before register allocation."""
        if self.ir is not None:
            raise InputError("this is LLVM IR, and MIR is needed here")
        module = read_module(repairs.without_triton_trailer(self.text, self.notices))
        if not any(function.blocks for function in module.functions):
            raise InputError("no machine function with a body: is the file empty or cut short?")
        self._triple()
        for function in module.functions:
            self._require_schedulable(function)
        return module

    def configurations(
        self, llvm: Llvm, overrides: Overrides, refusals: list[str] | None = None
    ) -> Iterator[tuple[Module, Config]]:
        """With a list for refusals, a configuration that the LLVM lacks does not end the others."""
        module = None
        if self.ir is None:
            module = _numbered(_defined(repairs.repair_instructions(self.mir(), self.notices)))
        for config in self._configs(overrides):
            try:
                yield self._prepared(llvm, module, config, overrides)
            except logs.UnsupportedConfig as error:
                if refusals is None:
                    raise
                refusals.append(str(error.in_file(self.path)))

    def _prepared(
        self, llvm: Llvm, module: Module | None, config: Config, overrides: Overrides
    ) -> tuple[Module, Config]:
        if not module:
            return self._lowered(llvm, config, overrides)
        ready = Module(module.ir and _retargeted(module.ir, config, overrides), module.functions)
        return repairs.for_other_version(llvm, ready, config, self.notices), config

    def require_well_formed(self) -> None:
        """For where no LLVM reads the file."""
        for function in self.mir().functions:
            if fault := first_fault(function):
                line = self._line_of(fault[0].text, function)
                raise InputError(f"function {function.name}: {fault[1]}", line)

    def rejection(self, function: Function, failure: Failed) -> InputError:
        quoted = logs.rejected_text(failure.log)
        line = self._line_of(quoted, function) if quoted else None
        message = f"function {function.name}: {failure.message}"
        return InputError(message, line or self._line_of("", function), self.path)

    def _line_of(self, text: str, function: Function) -> int | None:
        """The first line of the function that holds the text, or else the first in the file."""
        named = re.search(rf"^\s*name:\W*{re.escape(function.name)}\W*$", self.text, re.MULTILINE)
        start = named.end() - len(named[0].lstrip()) if named else 0
        found = self.text.find(text, start) if text in self.text[start:] else self.text.find(text)
        return self.text.count("\n", 0, found) + 1 if found >= 0 and self.ir is None else None

    def _triple(self) -> tuple[str, str]:
        named = IR_TRIPLE.search(self.text)
        try:
            return split_triple(named[2] if named and named[2] else DEFAULT_TRIPLE)
        except InputError as error:
            raise InputError(
                error.message, self.text.count("\n", 0, named.end() if named else 0) + 1
            ) from None

    def _configs(self, overrides: Overrides) -> list[Config]:
        triple, implied_cpu = self._triple()
        run_lines = read_run_lines(self.text, triple)
        if run_lines.ignored and overrides.flags is None:
            self.notices.append(
                f"ignored in RUN lines: {' '.join(dict.fromkeys(run_lines.ignored))}"
            )
        attribute = _TARGET_CPU.search(self.text)
        named_cpu = attribute[1] if attribute else implied_cpu
        if self.text and not (run_lines.configs or overrides.cpu or named_cpu):
            raise InputError(_NO_CPU, 1)
        configs = [
            replace(
                config,
                cpu=overrides.cpu or config.cpu or named_cpu,
                flags=config.flags if overrides.flags is None else overrides.flags,
            )
            for config in run_lines.configs or [Config(triple=triple)]
        ]
        return list(dict.fromkeys(configs))

    def full_compile(
        self, llvm: Llvm, config: Config, overrides: Overrides
    ) -> tuple[Module, Module]:
        """The IR's code before and after the scheduler, with the alias analyses that MIR lacks."""
        ir = self._ir_for(config, overrides)
        later = replace(config, flags=(*config.flags, *_STOP_AFTER_SCHEDULER))
        before, after = (_defined(read_module(llvm.lower(ir, stop))) for stop in (config, later))
        return before, after

    def _ir_for(self, config: Config, overrides: Overrides) -> bytes:
        if not self.text:
            return self.ir or b""
        # The triple must come before all definitions. On their line it moves no line number.
        triple = "" if IR_TRIPLE.search(self.text) else f'target triple = "{config.triple}" '
        text = repairs.with_named_functions(self.text, self.notices)
        return (triple + _retargeted(text, config, overrides)).encode()

    def _lowered(self, llvm: Llvm, config: Config, overrides: Overrides) -> tuple[Module, Config]:
        module = _defined(read_module(llvm.lower(self._ir_for(config, overrides), config)))
        if not module.functions:
            raise InputError("the IR defines no function")
        if not self.text:
            config = _bitcode_config(module, config)
        return repairs.repair_instructions(module, self.notices), config

    def _require_schedulable(self, function: Function) -> None:
        instructions = list(function.instructions())
        operands = [operand for instruction in instructions for operand in instruction.operands]
        problem, where = "", ""
        is_allocated = re.search(r"^noVRegs:\s*true", function.header, re.MULTILINE)
        renamable = next((o.text for o in operands if "renamable" in o.flags), "")
        if not any(operand.is_virtual for operand in operands) and is_allocated and renamable:
            problem, where = (
                "is past register allocation, and the scheduler runs before it",
                renamable,
            )
        elif generic := next((i for i in instructions if i.opcode.startswith("G_")), None):
            problem, where = "is not through instruction selection yet", generic.text
        elif (
            instructions
            and not any(
                i.opcode.startswith(("S_", "V_", "SI_"))
                or (find_opcode(i.opcode) and "$exec" in i.text)
                for i in instructions
            )
            and (foreign := next((i for i in instructions if not find_opcode(i.opcode)), None))
        ):
            problem, where = (
                f"is not AMDGPU code: {foreign.opcode} is no AMDGPU opcode",
                foreign.text,
            )
        if problem:
            raise InputError(f"function {function.name} {problem}", self._line_of(where, function))


def _defined(module: Module) -> Module:
    return module.with_functions([function for function in module.functions if function.blocks])


def _numbered(module: Module) -> Module:
    """LLVM prints some named registers without a class, and cannot tell us their stage."""

    def has_names(function: Function) -> bool:
        operands = (o for instruction in function.instructions() for o in instruction.operands)
        return any(o.is_virtual and not o.register[1:].isdigit() for o in operands)

    return Module(module.ir, [renumber(f, False) if has_names(f) else f for f in module.functions])


def _bitcode_config(lowered: Module, config: Config) -> Config:
    """The CPU that bitcode names shows only once it is compiled, too late to change it."""
    named = _TARGET_CPU.search(lowered.ir or "")
    if not named and not config.cpu:
        raise InputError(_NO_CPU)
    if named and config.cpu not in ("", named[1]):
        raise InputError(
            f"this bitcode is for {named[1]}: for another CPU, give it as text (llvm-dis)"
        )
    return replace(config, cpu=named[1]) if named else config


def _retargeted(ir: str, config: Config, overrides: Overrides) -> str:
    """LLVM prefers the attribute to `-mcpu`, and older versions do not know newer triples."""
    if overrides.cpu:
        ir = _TARGET_CPU.sub(lambda _: f'"target-cpu"="{overrides.cpu}"', ir)
    return IR_TRIPLE.sub(lambda match: f'{match[1]}{config.triple}"', ir)
