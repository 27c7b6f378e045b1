"""The LLVMs and the judges that a worker keeps from one task to the next."""

import platform
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache

from ...model import InputError
from ...properties import DEEP, QUICK, SEARCHES, Property
from ...properties.comparing import agreement
from ..causes import Known, Triage
from ..findings import Setup
from ..llvm import open_scheduler


@dataclass(frozen=True, slots=True)
class Rules:
    """What every task of a campaign is told."""

    setup: Setup
    builds: tuple[str, ...]
    known: Known
    flags: tuple[str, ...] | None = None


class Tools:
    """They live as long as the worker, whose end ends their processes."""

    def __init__(self, rules: Rules) -> None:
        setup, self._stack = rules.setup, ExitStack()
        judge = self._stack.enter_context(setup.open(QUICK))
        # On a cluster the same path may lead to another llc, and anywhere to a rebuilt one.
        for llvm, build in zip(judge.builds, rules.builds, strict=True):
            if llvm.identity != build:
                difference = f"{llvm.name} is {llvm.identity}, and not {build}"
                raise InputError(f"on the worker {platform.node()}: {difference}")
        self.with_model: tuple[Property, ...] = ()
        # The model predicts the embedded LLVM only.
        if setup.llvm == "embedded" and not setup.against:
            judge = replace(judge, other=open_scheduler("model", setup.limits))
            self.with_model = (agreement((setup.llvm, "model"), "model", is_asked=False),)
        self.quick = replace(judge, is_screening=True, counts_old_failures=True)
        self.deep = self.quick.plus(*DEEP)
        self.everything = judge.plus(*DEEP, *SEARCHES, *self.with_model)
        self.triage = Triage(self.everything, rules.known)


tools_for = cache(Tools)
