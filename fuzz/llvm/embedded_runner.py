"""The embedded LLVM as a scheduler."""

import marshal
import sys
from pathlib import Path
from typing import Any

from ...model import Config, Module, Outcome, Scheduled, read_function
from ...model.mir import sync_scopes
from . import logs, processes
from .embedded.locate import EMBEDDED_RELEASE, PINNED_TRITON, library_path
from .runner import Death, Limits, Llvm, Program, target_flags
from .traces import read_trace


class EmbeddedLlvm(Llvm):
    name = "embedded"
    version = f"LLVM 24.0.0git with assertions (triton {PINNED_TRITON})"
    release = EMBEDDED_RELEASE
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

    def _compile(
        self, program: Program, config: Config, trace: bool, memory_bytes: int, seconds: int
    ) -> tuple[int, bytes, bytes]:
        return self._ask(
            {
                "program": program.text,
                "is_mir": program.is_mir,
                "triple": config.triple,
                "flags": target_flags(config, trace),
                "seconds": [seconds],
                "memory": memory_bytes,
            }
        )[0]

    def _execute(
        self, module: Module, config: Config, trace: bool, limits: Limits
    ) -> list[Outcome] | Death:
        texts = [str(function) for function in module.functions]
        sizes = [function.size for function in module.functions]
        (status, _, raw_log), *answers = self._ask(
            {
                "head": str(Module(module.ir, [])).encode(),
                "functions": [text.encode() for text in texts],
                "names": [function.name.encode() for function in module.functions],
                "scopes": [name.encode() for name in sync_scopes("".join(texts))],
                "passes": [*config.scheduler.after_reading, config.scheduler.argument],
                "triple": config.triple,
                "flags": target_flags(config, trace),
                "seconds": [limits.cpu_seconds(size) for size in sizes],
                "memory": limits.memory_bytes(sum(sizes)),
            }
        )
        log = raw_log.decode(errors="replace")
        logs.raise_if_refused(self.name, log)
        if not answers or logs.has_error(log):
            return Death(status, log)
        return [self._outcome(*answer, config, trace) for answer in answers]

    def _outcome(
        self, status: int, output: bytes, raw_log: bytes, config: Config, is_traced: bool
    ) -> Outcome:
        log = raw_log.decode(errors="replace")
        logs.raise_if_refused(self.name, log[: logs.BEFORE_ANY_TRACE])
        if status != 0 or logs.has_error(log):
            return logs.read_failure(status, log, config, is_traced)
        trace = read_trace(log, config.rewrites_mfma) if is_traced else None
        return Scheduled(read_function(output.decode(errors="replace")), trace)

    def _ask(self, request: dict[str, Any]) -> list[tuple[int, bytes, bytes]]:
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
            answers, self._latest_seconds = marshal.load(self._worker.stdout)
            return answers
        except BaseException:
            # An answer may still be on its way, and must not be taken for the next one.
            self.close()
            raise
