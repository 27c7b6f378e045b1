"""Reads each function's resources from the assembly, and from the remarks that come with it."""

import ast
import re
from contextlib import suppress

from ...model import Resources
from .runner import Output

REMARKS = "-pass-remarks-analysis=kernel-resource-usage"
"""Only these give a shader's spills. A kernel has the same counts in its metadata."""

_FUNCTION_START = re.compile(r"; -- Begin function (.*)")
_FUNCTION_END = "; -- End function"
_FIGURE = re.compile(r"^; (\w+): (.*)", re.MULTILINE)
_SYMBOL = r'"(?:[^"\\]|\\.)*"|[\w.$@-]*\.[\w.]+'
_SET = re.compile(rf"^\s*\.set ({_SYMBOL}), (.*)", re.MULTILINE)
_REMARK_START = re.compile(r"^remark: .*?: Function Name: (.*)", re.MULTILINE)
_SPILLS = re.compile(r"([SV])GPRs Spill: (\d+)")


def read_resources(output: Output) -> dict[str, Resources]:
    remarks, found = _by_function(_REMARK_START, output.log), dict[str, Resources]()
    symbols = _Symbols(output.text)
    for name, text in _by_function(_FUNCTION_START, output.text).items():
        comments = dict(_FIGURE.findall(text.rpartition(_FUNCTION_END)[2]))
        spills = dict(_SPILLS.findall(remarks.get(name) or remarks.get(f"\1{name}", "")))
        figures = (
            comments.get("Occupancy"),
            comments.get("NumVgprs"),
            comments.get("NumAgprs", "0"),  # A CPU that has none has no line for them.
            comments.get("TotalNumSgprs", comments.get("NumSgprs")),
            comments.get("ScratchSize"),
            spills.get("V"),
            spills.get("S"),
        )
        found[name] = Resources(*map(symbols.value, figures))
    return found


class _Symbols:
    """What depends on a callee that LLVM has not seen yet is printed as an expression."""

    def __init__(self, assembly: str) -> None:
        self._unread: dict[str, str] = dict(_SET.findall(assembly))
        self._values: dict[str, int | None] = {}

    def value(self, expression: str | None) -> int | None:
        """None for one that needs more than sums and maxima."""
        if expression is None or expression.isdecimal():
            return None if expression is None else int(expression)
        numbers = re.sub(_SYMBOL, lambda symbol: str(self._value_of(symbol[0])), expression)
        with suppress(SyntaxError, ValueError):
            return _evaluated(ast.parse(numbers, mode="eval").body)
        return None

    def _value_of(self, symbol: str) -> int | None:
        if symbol in self._unread:
            self._values[symbol] = self.value(self._unread.pop(symbol))
        return self._values.get(symbol)


def _evaluated(node: ast.expr) -> int:
    match node:
        case ast.Constant(value=int(number)):
            return number
        case ast.BinOp(op=ast.Add()):
            return _evaluated(node.left) + _evaluated(node.right)
        case ast.Call(func=ast.Name(id="max")):
            return max(map(_evaluated, node.args))
        case _:
            raise ValueError


def _by_function(start: re.Pattern[str], text: str) -> dict[str, str]:
    _, *parts = start.split(text)
    return dict(zip(parts[::2], parts[1::2], strict=True))
