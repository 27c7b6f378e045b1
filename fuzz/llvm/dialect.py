"""Finds out which of some sample instructions an LLVM does not read."""

import re
from collections.abc import Mapping

from ...model import Config, Failed, read_module
from . import logs
from .runner import Llvm

_REPORTED = re.compile(r"^- instruction: .*", re.MULTILINE)
_FUNCTION = "name: f\nstack: [{ id: 0, size: 64 }]\nbody: |\n  bb.0:\n"


class Dialect:
    def __init__(self, llvm: Llvm) -> None:
        self._llvm = llvm
        self._unread: set[str] = set()
        """What the parser refuses for one CPU, it refuses for all."""

    def refused(self, config: Config, samples: Mapping[str, str]) -> frozenset[str]:
        """Each sample is an instruction of the opcode that is its key.

        The verifier lists all faults, the parser stops at its first, and a crash names none.
        """
        invalid: set[str] = set()
        groups = [[name for name in samples if name not in self._unread]]
        while groups:
            group = groups.pop()
            if not group or not (log := self._complaint(config, [samples[n] for n in group])):
                continue
            reports = " ".join(_REPORTED.findall(log))
            words = set(re.findall(r"\w+", reports or logs.rejected_text(log)))
            named = [name for name in group if name in words]
            if named and reports and "machine code errors" in log:
                invalid.update(named)
            elif named or len(group) == 1:
                self._unread.update(named or group)
                groups.append([name for name in group if name not in self._unread])
            else:
                groups += [group[: len(group) // 2], group[len(group) // 2 :]]
        return frozenset((invalid | self._unread).intersection(samples))

    def _complaint(self, config: Config, lines: list[str]) -> str:
        module = read_module(_FUNCTION + "".join(f"    {line}\n" for line in lines))
        (outcome,) = self._llvm.read_back(module, config)
        if not isinstance(outcome, Failed):
            return ""
        # Another version's operands can crash the parser. Any other death is for a case to find.
        is_refused = logs.is_refusal(outcome.log) or logs.is_crash_in_parser(outcome.log)
        return outcome.log if is_refused else ""
