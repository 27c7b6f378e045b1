"""A Z3 term that plain Python code can use in place of an int or a bool."""

import operator
from collections.abc import Callable
from typing import Any, Protocol

import z3

_INDICES = range(32)


class Unsupported(Exception):
    """Python would do something here that no term stands for."""


class Machine(Protocol):
    def apply(self, build: Callable[..., Any], *operands: "Value") -> "Symbol": ...

    def decide(self, condition: "Symbol") -> bool: ...


def as_integer(term: Any) -> Any:
    return z3.If(term, 1, 0) if z3.is_bool(term) else term


def _as_condition(term: Any) -> Any:
    return term != 0


def _floor_quotient(dividend: Any, divisor: Any) -> Any:
    """Z3 keeps the remainder positive, which is Python's rule only for a positive divisor."""
    if z3.is_int_value(divisor) and divisor.as_long() > 0:
        return dividend / divisor
    return z3.If(divisor > 0, dividend / divisor, -dividend / -divisor)


def _remainder(dividend: Any, divisor: Any) -> Any:
    return dividend - divisor * _floor_quotient(dividend, divisor)


def _binary(operation: Callable[[Any, Any], Any], is_reflected: bool = False) -> Any:
    def build(left: Any, right: Any) -> Any:
        return operation(as_integer(left), as_integer(right))

    def method(self: "Symbol", other: object) -> Any:
        if not isinstance(other, Symbol | int):
            # Python would take NotImplemented from `==` to mean "not equal", even for 1.0.
            raise Unsupported(f"arithmetic or a comparison with a {type(other).__name__}")
        left, right = (other, self) if is_reflected else (self, other)
        if operation in (_floor_quotient, _remainder) and right == 0:
            raise ZeroDivisionError("division by zero")
        return self.machine.apply(build, left, right)

    return method


class Symbol:
    """Asking for its truth forks the path. It has no hash, so sets and caches refuse it."""

    __slots__ = ("is_boolean", "key", "machine", "term")

    def __init__(self, machine: Machine, term: Any) -> None:
        self.machine = machine
        self.term = term
        self.is_boolean = z3.is_bool(term)
        self.key = f"term {term.get_id()}"

    __add__ = __radd__ = _binary(operator.add)
    __mul__ = __rmul__ = _binary(operator.mul)
    __sub__, __rsub__ = _binary(operator.sub), _binary(operator.sub, True)
    __floordiv__, __rfloordiv__ = _binary(_floor_quotient), _binary(_floor_quotient, True)
    __mod__, __rmod__ = _binary(_remainder), _binary(_remainder, True)
    __lt__, __le__ = _binary(operator.lt), _binary(operator.le)
    __gt__, __ge__ = _binary(operator.gt), _binary(operator.ge)
    __eq__, __ne__ = _binary(operator.eq), _binary(operator.ne)

    def __neg__(self) -> "Symbol":
        return 0 - self

    def __abs__(self) -> "Symbol":
        return -self if self < 0 else self

    def __and__(self, other: "Value") -> "Value":
        if self.is_boolean and is_boolean(other):
            return self.machine.apply(z3.And, self, other)
        if isinstance(other, int):
            if other >= 0 and other & (other + 1) == 0:
                return self % (other + 1)
            if other < 0 and ~other & -other == 0:
                return self - self % -other
        raise Unsupported("a mask that does not split high bits from low bits")

    def __or__(self, other: "Value") -> "Value":
        if self.is_boolean and is_boolean(other):
            return self.machine.apply(z3.Or, self, other)
        raise Unsupported("`|` on integers")

    __rand__, __ror__ = __and__, __or__

    def __bool__(self) -> bool:
        condition = self if self.is_boolean else self.machine.apply(_as_condition, self)
        return self.machine.decide(condition)

    def __index__(self) -> int:
        for index in _INDICES:
            if self == index:
                return index
        raise Unsupported(f"an index outside 0 to {_INDICES[-1]}")

    def __format__(self, _: str) -> str:
        """The model words its reasons as it goes, and no lemma reads them."""
        return self.key


Value = Symbol | int


def is_boolean(value: object) -> bool:
    return value.is_boolean if isinstance(value, Symbol) else isinstance(value, bool)
