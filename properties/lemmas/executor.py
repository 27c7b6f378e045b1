"""Turns a Python function into Z3 terms by running it along every path.

A branch on a symbol takes the true side first. The function is then run again with the same
decisions up to that branch, and the false side; the two results are joined by an if-then-else.
No solver is asked on the way, so impossible paths are run too. An exception is therefore a result
like any other, and only the solver can say whether an input reaches it.

Paths multiply along a sequence of calls. A `merged` function stops that: it is explored once, on
placeholders, and each call substitutes its arguments into the terms and goes on as one path.

The code must be deterministic, and must not tell a symbol from an int by `is` or `isinstance`.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

import z3

from .structures import parts_of, rebuilt, shape_of, with_symbols
from .symbols import Symbol, Unsupported, Value, as_integer, is_boolean

_MOST_PATHS = 20_000
_MOST_BRANCHES_ON_A_PATH = 300
_NO_VALUE = object()

_Function = TypeVar("_Function", bound=Callable[..., Any])


class TooManyPaths(BaseException):
    """Not an `Exception`, which would count as the result of a single path."""


class _CalleeRaised(Exception):
    def __init__(self, error: Value) -> None:
        self.error = error


class Behaviour(NamedTuple):
    error: Any
    """0 where the function returns, else the number of its exception in `Executor.errors`."""
    value: Any


class Executor:
    def __init__(self) -> None:
        self.context = z3.Context()
        self.errors = [""]
        self._paths = 0
        self._script: Sequence[bool] = ()
        self._taken: dict[str, tuple[Symbol, bool]] = {}
        # A rerun repeats most of the work of the last run, and Z3's Python layer is slow.
        self._results: dict[Hashable, Any] = {}
        self._summaries: dict[Hashable, tuple[list[Symbol], Behaviour]] = {}

    def variable(self, name: str) -> Symbol:
        if name not in self._results:
            self._results[name] = Symbol(self, z3.Int(name, self.context))
        return self._results[name]

    def term(self, value: Value) -> Any:
        if isinstance(value, Symbol):
            return value.term
        return (z3.BoolVal if isinstance(value, bool) else z3.IntVal)(value, self.context)

    def apply(self, build: Callable[..., Any], *operands: Value) -> Symbol:
        key = build, *(o.key if isinstance(o, Symbol) else repr(o) for o in operands)
        if key not in self._results:
            self._results[key] = Symbol(self, build(*map(self.term, operands)))
        return self._results[key]

    def decide(self, condition: Symbol) -> bool:
        if condition.key not in self._taken:
            depth = len(self._taken)
            if depth >= _MOST_BRANCHES_ON_A_PATH:
                raise TooManyPaths
            self._taken[condition.key] = (
                condition,
                depth >= len(self._script) or self._script[depth],
            )
        return self._taken[condition.key][1]

    def explore(self, function: Callable[[], Any]) -> Behaviour:
        interrupted = self._script, self._taken
        try:
            return self._explore_from(function, [])
        finally:
            self._script, self._taken = interrupted

    def _explore_from(self, function: Callable[[], Any], script: list[bool]) -> Behaviour:
        self._paths += 1
        if self._paths > _MOST_PATHS:
            raise TooManyPaths
        self._script, self._taken = script, {}
        behaviour = self._run(function)
        branches = list(self._taken.values())
        for depth in reversed(range(len(script), len(branches))):
            prefix = [decision for _, decision in branches[:depth]]
            otherwise = self._explore_from(function, [*prefix, False])
            behaviour = self._join(branches[depth][0], behaviour, otherwise)
        return behaviour

    def _run(self, function: Callable[[], Any]) -> Behaviour:
        try:
            return Behaviour(0, function())
        except _CalleeRaised as raised:
            return Behaviour(raised.error, _NO_VALUE)
        except Exception as error:
            message = f"{type(error).__name__}: {error}"
            if message not in self.errors:
                self.errors.append(message)
            return Behaviour(self.errors.index(message), _NO_VALUE)

    def _join(self, condition: Symbol, then: Any, otherwise: Any) -> Any:
        if then is otherwise or otherwise is _NO_VALUE:
            return then
        if then is _NO_VALUE:
            return otherwise
        if isinstance(then, Value) and isinstance(otherwise, Value):
            both_boolean = is_boolean(then) and is_boolean(otherwise)
            return self.apply(z3.If if both_boolean else _integer_if, condition, then, otherwise)
        ours, theirs = parts_of(then), parts_of(otherwise)
        if type(then) is type(otherwise):
            if ours is None and then == otherwise:
                return then
            if ours is not None and theirs is not None and len(ours) == len(theirs):
                pairs = zip(ours, theirs, strict=True)
                return rebuilt(then, [self._join(condition, *pair) for pair in pairs])
        kinds = f"{type(then).__name__} and {type(otherwise).__name__}"
        raise Unsupported(f"no term joins the results of two paths: {kinds}")

    def call(
        self, function: Callable[..., Any], arguments: Any, shape: Hashable, symbols: list[Symbol]
    ) -> Any:
        key = function, shape, *(symbol.key for symbol in symbols)
        if (behaviour := self._results.get(key)) is None:
            placeholders, summary = self._summary(function, arguments, shape, symbols)
            pairs = [(old.term, new.term) for old, new in zip(placeholders, symbols, strict=True)]
            behaviour = self._results[key] = with_symbols(
                summary, lambda symbol: Symbol(self, z3.substitute(symbol.term, *pairs))
            )
        if behaviour.error or behaviour.value is _NO_VALUE:
            raise _CalleeRaised(behaviour.error)
        return behaviour.value

    def _summary(
        self, function: Callable[..., Any], arguments: Any, shape: Hashable, symbols: list[Symbol]
    ) -> tuple[list[Symbol], Behaviour]:
        if (function, shape) not in self._summaries:
            placeholders = [
                Symbol(self, z3.FreshConst(symbol.term.sort(), "argument")) for symbol in symbols
            ]
            unused = iter(placeholders)
            general = with_symbols(arguments, lambda _: next(unused))
            summary = self.explore(lambda: function(*general))
            self._summaries[function, shape] = placeholders, summary
        return self._summaries[function, shape]


def _integer_if(condition: Any, then: Any, otherwise: Any) -> Any:
    return z3.If(condition, as_integer(then), as_integer(otherwise))


def merged(function: _Function) -> _Function:
    """The same function, as one path. It must have no side effects."""

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        symbols: list[Symbol] = []
        try:
            shape = shape_of(arguments, symbols)
            hash(shape)
        except (Unsupported, TypeError):
            # Such arguments cannot name a summary, and forking is slower but as right.
            return function(*arguments, **keywords)
        if keywords or not symbols:
            return function(*arguments, **keywords)
        return cast(Executor, symbols[0].machine).call(function, arguments, shape, symbols)

    return cast(_Function, call)
