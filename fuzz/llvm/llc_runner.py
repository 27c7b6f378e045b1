"""Any llc as a scheduler."""

import difflib
import filecmp
import hashlib
import os
import re
import shutil
import signal
from contextlib import suppress
from functools import cache
from pathlib import Path

from ...model import Config, InputError, Module, Outcome, Scheduled, read_module
from . import logs, processes
from .embedded.confine import childrens_seconds
from .embedded_runner import EmbeddedLlvm
from .runner import STRATEGIES, Death, Limits, Llvm, Program, target_flags
from .traces import last_trace, read_traces

_FIRST_WITH_COEXEC = 23


@cache
def _banner(name: str, path: str, memory_bytes: int) -> str:
    try:
        status, banner, _ = processes.run([path, "--version"], b"", memory_bytes, 10)
    except OSError as error:
        raise InputError(f"cannot run {name}: {error.strerror}") from None
    if status != 0:
        raise InputError(f"`{name} --version` fails; a sanitizer build needs --memory 0")
    return banner.decode(errors="replace")


def _libraries(path: str) -> list[str]:
    """In a build with shared libraries, a patch may change only those."""
    ldd = shutil.which("ldd")
    listing = processes.run([ldd, path], b"", 0, 10)[1] if ldd else b""
    return re.findall(r"libLLVM\S* => (.*) \(0x", os.fsdecode(listing))


def _stamps(files: list[str]) -> list[tuple[int, int, int]] | None:
    with suppress(OSError):
        return [(s.st_ino, s.st_size, s.st_mtime_ns) for s in map(os.stat, files)]


class BuildChanged(InputError):
    """What it gave can no longer be told apart from what the earlier build gave."""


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
        version = re.search(r"LLVM version ((\d+)\S*)", banner)
        if not version:
            raise InputError(f"{command} is not an llc: --version names no LLVM version")
        if not re.search(r"^\s*amdg(cn|pu)\s", banner, re.MULTILINE):
            raise InputError(f"{command} was built without the AMDGPU target")
        self.version = f"LLVM {version[1]}" + (" with assertions" if self.has_trace else "")
        self.release = int(version[2])
        self._is_from_git = not version[1][-1].isdigit()
        self._files = [self.path, *_libraries(self.path)]
        self._stamps = _stamps(self._files)
        self._reference: EmbeddedLlvm | None = None

    @property
    def identity(self) -> str:
        with Path(self.path).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return f"{self.version}, llc with SHA-256 {digest}"

    def is_same_build(self, other: Llvm) -> bool:
        if not isinstance(other, Llc) or len(self._files) != len(other._files):
            return False
        pairs = zip(self._files, other._files, strict=True)
        return all(os.path.samefile(*pair) or filecmp.cmp(*pair, False) for pair in pairs)  # noqa: PTH121

    def close(self) -> None:
        if self._reference:
            self._reference.close()

    @property
    def reference(self) -> Llvm:
        self._reference = self._reference or EmbeddedLlvm(self.limits)
        return self._reference

    def _run(
        self, command: list[str], text: bytes, memory_bytes: int, seconds: int
    ) -> tuple[int, bytes, bytes]:
        start = childrens_seconds()
        try:
            status, output, log = processes.run(command, text, memory_bytes, seconds)
        finally:
            self._latest_seconds = childrens_seconds() - start
            if _stamps(self._files) != self._stamps:
                raise BuildChanged(f"{self.name} changed while it was being tested")
        # LLVM's handler for the limit's signal can itself die, if the signal came within malloc.
        # The kernel counts the limit more roughly than the time. A second try shows a real signal.
        is_late = status < 0 and self._latest_seconds > seconds / 2
        return -signal.SIGXCPU if is_late else status, output, log

    def _may_have_strategy(self, name: str) -> bool:
        if name == "coexec":
            # A build from git may be a fork that has it early.
            return self._is_from_git or self.release >= _FIRST_WITH_COEXEC
        return name in STRATEGIES or not difflib.get_close_matches(name, STRATEGIES, cutoff=0.8)

    def _command(self, config: Config, trace: bool, *pipeline: str) -> list[str]:
        flags = [f"-mtriple={config.triple}", *pipeline, *target_flags(config, trace)]
        return [self.path, *flags, "--disable-symbolication", "-o", "-"]

    def _compile(
        self, program: Program, config: Config, trace: bool, memory_bytes: int, seconds: int
    ) -> tuple[int, bytes, bytes]:
        command = self._command(config, trace, *(["-x=mir"] if program.is_mir else []))
        return self._run(command, program.text, memory_bytes, seconds)

    def _execute(
        self, module: Module, config: Config, trace: bool, limits: Limits
    ) -> list[Outcome] | Death:
        sizes = [function.size for function in module.functions]
        passes = ",".join([*config.scheduler.after_reading, config.scheduler.argument])
        status, output, raw_log = self._run(
            self._command(config, trace, "-x=mir", f"-run-pass={passes}", "-verify-machineinstrs"),
            str(module).encode(),
            limits.memory_bytes(sum(sizes)),
            limits.cpu_seconds(*sizes),
        )
        log = raw_log.decode(errors="replace")
        logs.raise_if_refused(self.name, log[: logs.BEFORE_ANY_TRACE])
        if status != 0 or logs.has_error(log):
            return Death(status, last_trace(log) if trace else log)
        traces = read_traces(log, config.rewrites_mfma) if trace else {}
        try:
            printed = {f.name: f for f in read_module(output.decode(errors="replace")).functions}
            return [Scheduled(printed[f.name], traces.get(f.name)) for f in module.functions]
        except (InputError, KeyError):
            return Death(status, "error: llc succeeded, but did not print the function as MIR")
