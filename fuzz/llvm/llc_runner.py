"""Any llc as a scheduler."""

import difflib
import hashlib
import re
import shutil
from functools import cache
from pathlib import Path

from ...model import Config, InputError, Module, Outcome, Scheduled, read_module
from . import logs, processes
from .runner import STOP_BEFORE_SCHEDULER, STRATEGIES, Death, Limits, Llvm, target_flags
from .traces import read_trace

# The first pass lets the verifier judge the input's liveness under a banner of its own.
_PIPELINE = ("-x=mir", "-run-pass=liveintervals,machine-scheduler", "-verify-machineinstrs")
_FIRST_WITH_COEXEC = 23
_TRACE_START = re.compile(r"^(?=Before MISched:\n# Machine code for function (.*?): )", re.M)


@cache
def _banner(name: str, path: str, memory_bytes: int) -> str:
    try:
        status, banner, _ = processes.run([path, "--version"], b"", memory_bytes, 10)
    except OSError as error:
        raise InputError(f"cannot run {name}: {error.strerror}") from None
    if status != 0:
        raise InputError(f"`{name} --version` fails; a sanitizer build needs --memory 0")
    return banner.decode(errors="replace")


class Llc(Llvm):
    has_our_tables = False
    cost_of_a_death = 50
    group_size = 100

    def __init__(self, command: str, limits: Limits) -> None:
        super().__init__(limits)
        path = shutil.which(command)
        if not path:
            raise InputError(f"{command}: no such llc, by path or on PATH")
        self.name = command
        self.path = str(Path(path).absolute())
        banner = _banner(command, self.path, limits.memory_bytes(0))
        self.has_trace = "with assertions" in banner
        version = re.search(r"LLVM version (\S+)", banner)
        if not version:
            raise InputError(f"{command} is not an llc: --version names no LLVM version")
        if not re.search(r"^\s*amdg(cn|pu)\s", banner, re.MULTILINE):
            raise InputError(f"{command} was built without the AMDGPU target")
        self.version = f"LLVM {version[1]}" + (" with assertions" if self.has_trace else "")

    @property
    def identity(self) -> str:
        with Path(self.path).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return f"{self.version}, llc with SHA-256 {digest}"

    def close(self) -> None:
        """No process outlives the call that started it."""

    def _may_have_strategy(self, name: str) -> bool:
        if name == "coexec":
            # A build from git may be a fork that has it early.
            release = re.match(r"LLVM (\d+)[\d.]*(?!\S)", self.version)
            return not release or int(release[1]) >= _FIRST_WITH_COEXEC
        return name in STRATEGIES or not difflib.get_close_matches(name, STRATEGIES, cutoff=0.8)

    def _command(self, config: Config, trace: bool, *pipeline: str) -> list[str]:
        flags = [f"-mtriple={config.triple}", *pipeline, *target_flags(config, trace)]
        return [self.path, *flags, "--disable-symbolication", "-o", "-"]

    def _lower(self, ir: bytes, config: Config) -> tuple[int, bytes, bytes]:
        command = self._command(config, False, STOP_BEFORE_SCHEDULER)
        return processes.run(command, ir, *self.limits.for_lowering(ir))

    def _execute(self, module: Module, config: Config, trace: bool) -> list[Outcome] | Death:
        sizes = [function.size for function in module.functions]
        status, output, raw_log = processes.run(
            self._command(config, trace, *_PIPELINE),
            str(module).encode(),
            self.limits.memory_bytes(sum(sizes)),
            self.limits.cpu_seconds(*sizes),
        )
        log = raw_log.decode(errors="replace")
        logs.raise_if_refused(self.name, log[: logs.BEFORE_ANY_TRACE])
        _, *parts = _TRACE_START.split(log) if trace else [""]
        if status != 0:
            return Death(status, parts[-1] if parts else log)
        traces = {
            name: read_trace(text, config.rewrites_mfma)
            for name, text in zip(parts[::2], parts[1::2], strict=True)
        }
        printed = {f.name: f for f in read_module(output.decode(errors="replace")).functions}
        if missing := [f.name for f in module.functions if f.name not in printed]:
            raise InputError(f"{self.name} succeeded, but did not print function {missing[0]}")
        return [Scheduled(printed[f.name], traces.get(f.name)) for f in module.functions]
