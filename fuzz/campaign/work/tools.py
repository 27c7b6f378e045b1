"""The LLVMs and the judges that a worker keeps from one task to the next."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache

from ....model import InputError
from ....properties import DEEP, QUICK, SEARCHES, Property
from ...causes import Entry, KnownList
from ...findings import Baseline, Setup
from ...llvm import open_scheduler


@dataclass(frozen=True, slots=True)
class Rules:
    """What every task of a campaign is told."""

    setup: Setup
    version: str
    known: tuple[Entry, ...] = ()


class Tools:
    """They live as long as the worker, whose end ends their processes."""

    def __init__(self, setup: Setup, version: str) -> None:
        self.setup = setup
        self._stack = ExitStack()
        self.quick = self._stack.enter_context(setup.open(QUICK))
        if self.quick.llvm.version != version:
            raise InputError(f"a worker has {self.quick.llvm.version}, and not {version}")
        self.deep = self.quick.plus(*DEEP)
        self.with_model: tuple[Property, ...] = ()
        # The model predicts the embedded LLVM only.
        if setup.llvm == "embedded" and not setup.against:
            self.with_model = (self._agrees_with_model(),)
        self.everything = self.deep.plus(*SEARCHES, *self.with_model)
        self.known = KnownList(self.deep)

    def _agrees_with_model(self) -> Property:
        model = open_scheduler("model", self.setup.limits)
        return Baseline(model, self.setup.llvm, is_asked=False).agreement

    def limit(self, is_screening: bool) -> None:
        limits = self.setup.limits.for_screening() if is_screening else self.setup.limits
        self.quick.llvm.limits = limits
        if self.quick.baseline:
            self.quick.baseline.llvm.limits = limits


_tools = cache(Tools)


def tools_for(rules: Rules, is_screening: bool = False) -> Tools:
    tools = _tools(rules.setup, rules.version)
    tools.limit(is_screening)
    return tools
