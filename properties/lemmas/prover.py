"""Asks Z3 for an input that breaks a lemma, and believes one only after replaying it."""

from collections.abc import Mapping
from typing import Any, cast

import z3

from ..solver import RESOURCE_LIMIT, new_solver
from .executor import Executor, TooManyPaths
from .lemma import Bounds, Counterexample, Given, Lemma, LemmaResult, NotAssumed, Outcome
from .merging import merging_in_the_model
from .symbols import Unsupported

_NOT_ASSUMED, _TRUE, _FALSE = range(3)


class _Undecided(Exception):
    pass


def prove(lemma: Lemma, limit: int = RESOURCE_LIMIT) -> LemmaResult:
    bounds: dict[str, Bounds] = {}
    reason = ""
    for cpu in lemma.cpus or (None,):
        search = _Search(lemma, cpu, limit)
        try:
            counterexample = search.counterexample()
        except _Undecided as undecided:
            # Another CPU may still refute the lemma.
            counterexample = None
            reason = reason or (f"{cpu}: {undecided}" if cpu else str(undecided))
        for name, (least, most) in search.bounds.items():
            known = bounds.get(name, (least, most))
            bounds[name] = min(known[0], least), max(known[1], most)
        if counterexample:
            return LemmaResult(lemma, Outcome.REFUTED, bounds, counterexample)
    return LemmaResult(lemma, Outcome.UNDECIDED if reason else Outcome.PROVED, bounds, None, reason)


def replay(lemma: Lemma, cpu: str | None, inputs: Mapping[str, int]) -> Counterexample | None:
    """Runs the claim on plain ints and the untouched model. None if they do not refute it."""
    given = Given(cpu, inputs.__getitem__)
    if _judge(lemma, given) != _FALSE:
        return None
    return Counterexample(cpu, {name: inputs[name] for name in given.bounds}, given.shown)


def _judge(lemma: Lemma, given: Given) -> int:
    try:
        return _TRUE if lemma.claim(given) else _FALSE
    except NotAssumed:
        return _NOT_ASSUMED


class _Search:
    """For one CPU, in a Z3 context of its own: no answer depends on what was proved before."""

    def __init__(self, lemma: Lemma, cpu: str | None, limit: int) -> None:
        self._lemma = lemma
        self._cpu = cpu
        self._limit = limit
        self._executor = Executor()
        self._given = Given(cpu, lambda name: cast(int, self._executor.variable(name)))
        self.bounds = self._given.bounds

    def counterexample(self) -> Counterexample | None:
        executor = self._executor
        try:
            with merging_in_the_model():
                behaviour = executor.explore(lambda: _judge(self._lemma, self._given))
        except TooManyPaths:
            raise _Undecided("the claim has too many paths") from None
        except Unsupported as error:
            raise _Undecided(str(error)) from None
        # An exception is no refutation: it may only mean that the lemma misuses the model.
        error = executor.term(behaviour.error)
        if raising := self._solve(error != 0):
            message = executor.errors[raising.value(error)]
            raise _Undecided(f"the claim raises {message}")
        verdict = executor.term(behaviour.value)
        if refuting := self._solve(verdict == _FALSE):
            inputs = self._smallest(verdict == _FALSE, refuting)
            if counterexample := replay(self._lemma, self._cpu, inputs):
                return counterexample
            raise _Undecided(f"Z3's counterexample does not replay: {inputs}")
        if not self._solve(verdict == _TRUE):
            raise _Undecided("no input meets the assumptions")
        return None

    def _within(self, name: str, least: int, most: int) -> Any:
        variable = self._executor.variable(name).term
        return z3.And(least <= variable, variable <= most)

    def _solver(self, goal: Any) -> z3.Solver:
        solver = new_solver(self._limit, self._executor.context)
        solver.add(goal, *(self._within(name, *bounds) for name, bounds in self.bounds.items()))
        return solver

    def _solve(self, goal: Any) -> "_Model | None":
        solver = self._solver(goal)
        answer = solver.check()
        if answer == z3.unknown:
            raise _Undecided(f"Z3 gave up: {solver.reason_unknown()}")
        return _Model(solver.model()) if answer == z3.sat else None

    def _smallest(self, goal: Any, model: "_Model") -> dict[str, int]:
        """Lowers the inputs, last first, so that the example is easy to read."""
        solver = self._solver(goal)
        for name, (least, _) in reversed(self.bounds.items()):
            variable, step = self._executor.variable(name).term, 0
            while least < (most := model.value(variable)):
                # Most inputs end up small, so the steps grow from below.
                trial = min(least + step, (least + most) // 2)
                if solver.check(variable <= trial) == z3.sat:
                    model = _Model(solver.model())
                else:
                    least, step = trial + 1, 16 * step + 1
            solver.add(variable == model.value(variable))
        return {name: model.value(self._executor.variable(name).term) for name in self.bounds}


class _Model:
    """Z3's own is false when it is empty."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def value(self, term: Any) -> int:
        return self._model.eval(term, model_completion=True).as_long()
