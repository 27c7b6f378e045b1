"""The embedded LLVM as a scheduler."""

import marshal
import sys
from pathlib import Path
from typing import Any

from ...model import Config, Module, Outcome, Scheduled, read_function
from . import logs, processes
from .embedded.locate import PINNED_TRITON, library_path
from .runner import STOP_BEFORE_SCHEDULER, Limits, Llvm, target_flags
from .traces import read_trace


class EmbeddedLlvm(Llvm):
    name = "embedded"
    version = f"LLVM 24.0.0git with assertions (triton {PINNED_TRITON})"
    has_trace = True
    group_size = 500

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self._library = library_path()
        self._worker: processes.Process | None = None

    def close(self) -> None:
        if self._worker:
            processes.stop(self._worker)
            self._worker = None

    def _lower(self, ir: bytes, config: Config) -> tuple[int, bytes, bytes]:
        memory, seconds = self.limits.for_lowering(ir)
        flags = [STOP_BEFORE_SCHEDULER, *target_flags(config, False)]
        request = {"triple": config.triple, "flags": flags, "seconds": [seconds], "memory": memory}
        return self._ask({"ir": ir, **request})

    def _execute(self, module: Module, config: Config, trace: bool) -> list[Outcome]:
        sizes = [function.size for function in module.functions]
        _, output, log = self._ask(
            {
                "head": str(Module(module.ir, [])).encode(),
                "functions": [str(function).encode() for function in module.functions],
                "names": [function.name.encode() for function in module.functions],
                "triple": config.triple,
                "flags": target_flags(config, trace),
                "seconds": [self.limits.cpu_seconds(size) for size in sizes],
                "memory": self.limits.memory_bytes(sum(sizes)),
            }
        )
        fields = log.decode(errors="replace").split("\0")
        outcomes: list[Outcome] = []
        texts = output.decode(errors="replace").split("\0")
        for text, said, ending in zip(texts, fields[::2], fields[1::2], strict=False):
            logs.raise_if_refused(self.name, said[:4096])
            if ending == "0" and not logs.has_error(said):
                events = read_trace(said, config.rewrites_mfma) if trace else None
                outcomes.append(Scheduled(read_function(text), events))
            else:
                traced = config if trace else None
                outcomes.append(logs.read_failure(int(ending), said, traced))
        return outcomes

    def _ask(self, request: dict[str, Any]) -> tuple[int, bytes, bytes]:
        if not self._worker or self._worker.poll() is not None:
            self.close()
            self._worker = processes.start(
                [sys.executable, "-S", "-E", "-m", "embedded.worker", self._library],
                folder=Path(__file__).parent,
                capture_log=False,
            )
        assert self._worker.stdin and self._worker.stdout
        try:
            marshal.dump(request, self._worker.stdin)
            self._worker.stdin.flush()
            return marshal.load(self._worker.stdout)
        except BaseException:
            # An answer may still be on its way, and must not be taken for the next one.
            self.close()
            raise
