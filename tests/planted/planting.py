"""Swaps a function's code for that of its edited source, so the model needs no hook."""

import ast
import inspect
import textwrap
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from types import CodeType, FunctionType
from unittest.mock import patch

from gcnfuzz.model import Scheduled
from gcnfuzz.model.scheduler import Model, pipeline
from gcnfuzz.model.scheduler.registers.regions import DownwardTracker
from gcnfuzz.model.scheduler.stages import rewrite


@dataclass(frozen=True, eq=False)
class Fault:
    name: str
    function: FunctionType
    edits: dict[str, str]
    """Each text occurs once in the function's source, and is replaced."""

    @contextmanager
    def planted(self):
        """The model stops foreseeing failures, so that a property or the real verifier is asked."""
        with (
            _running(self.function, self._code),
            _running(_NO_ASSERTION.function, _NO_ASSERTION._code),
            patch.object(pipeline, "find_flag_fault", lambda *_: None),
            patch.object(rewrite, "find_rewrite_fault", lambda *_: None),
        ):
            yield

    @cached_property
    def lines(self):
        """Where the edits start, counted within the function."""
        source = _source(self.function)
        return [source[: source.index(old)].count("\n") + 1 for old in self.edits]

    @cached_property
    def _code(self):
        source = _source(self.function)
        for old, new in self.edits.items():
            if (count := source.count(old)) != 1:
                raise LookupError(f"{self.name}: `{old}` occurs {count} times in its function")
            source = source.replace(old, new)
        return _compiled(self.function, ast.parse(source))


_NO_ASSERTION = Fault(
    "as in a release build",
    DownwardTracker.release,
    {'raise LlvmAborts("unreachable: register isn\'t live")': "pass"},
)


class Watch:
    """What the model did as it is, and which cases came to the code of which fault."""

    def __init__(self):
        self._calls = {}
        self._reached = defaultdict(dict)
        self._case = ""

    @contextmanager
    def recording(self, faults):
        predict = Model.predict

        def recorded(model, module, function, config, trace):
            self._case = function.name
            outcome = predict(model, module, function, config, trace)
            earlier = self._calls.get(function.name)
            if not earlier or (trace and not earlier[1].trace):
                self._calls[function.name] = (module, function, config, trace), outcome
            return outcome

        def probe(index):
            self._reached[faults[index]][self._case] = None

        with ExitStack() as stack:
            stack.enter_context(patch.object(Model, "predict", recorded))
            for function in {fault.function for fault in faults}:
                own = [(index, f) for index, f in enumerate(faults) if f.function is function]
                probes = _Probes([(line, index) for index, f in own for line in f.lines])
                code = _compiled(function, probes.visit(ast.parse(_source(function))))
                stack.enter_context(patch.dict(function.__globals__, _probe=probe))
                stack.enter_context(_running(function, code))
            yield

    def changed_by(self, fault):
        """The cases that get another schedule or trace, one at a time.

        A failure of the model's own is left out: a property or LLVM's verifier must object.
        """
        for name in filter(self._calls.get, self._reached[fault]):
            arguments, usual = self._calls[name]
            outcome = None
            with fault.planted(), suppress(Exception):
                outcome = Model().predict(*arguments)
            if isinstance(outcome, Scheduled) and isinstance(usual, Scheduled):
                if (str(outcome.function), outcome.trace) != (str(usual.function), usual.trace):
                    yield name


class _Probes(ast.NodeTransformer):
    """Puts a call before the innermost statement that holds each line."""

    def __init__(self, lines):
        self._waiting = lines

    def visit(self, node):
        self.generic_visit(node)
        if not isinstance(node, ast.stmt):
            return node
        own = [(n, index) for n, index in self._waiting if node.lineno <= n <= node.end_lineno]
        self._waiting = [entry for entry in self._waiting if entry not in own]
        return [*(ast.parse(f"_probe({index})").body[0] for _, index in own), node]


@cache
def _source(function):
    """Remembered, as a function with other code no longer leads to its file."""
    return textwrap.dedent(inspect.getsource(function))


def _compiled(function, tree):
    constants = compile(tree, f"<planted in {function.__qualname__}>", "exec").co_consts
    return next(c for c in constants if isinstance(c, CodeType) and c.co_name == function.__name__)


@contextmanager
def _running(function, code):
    """The function object stays, so the modules that imported it by name run the new code too."""
    original, function.__code__ = function.__code__, code
    try:
        yield
    finally:
        function.__code__ = original
