"""Hypothesis strategies for DAGs, regions and functions. They drive the campaign's generator.

The package does not import this module, as Hypothesis is slow to load.
"""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, repeat
from typing import NamedTuple
from zlib import crc32

import networkx as nx
from hypothesis import reject
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from ..model import Config, Function, Module
from ..model.mir import renumber
from .choices import Choices
from .dags import random_dag
from .functions import generate_function
from .mutators.survey import may_be_boundary
from .options import CPUS, Feature, Options, draw_options

__all__ = ["Example", "dags", "functions", "regions"]

_CONTROL_FLOW = frozenset({Feature.BRANCHES, Feature.LOOPS, Feature.DIVERGENCE, Feature.CALLS})
_STREAMS = 64
_MOST_REPEATS = 1000


class _DrawnChoices(Choices):
    """Each answer is a draw. That shrinks well while the questions hardly depend on the answers."""

    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw

    def below(self, limit: int) -> int:
        return self._draw(st.integers(0, limit - 1))


class _StreamedChoices(Choices):
    """Each line of the generator that asks is answered from a stream of bytes, which repeats.

    With one sequence of draws, a smaller size would hand every later answer to another question,
    and shrinking would stall. Here the answers stay with their questions, and a stream that has
    shrunk to the one byte that matters gives it to the first instruction as well as to the last.
    """

    def __init__(self, draw: st.DrawFn) -> None:
        drawn = [draw(st.binary(max_size=64)) for _ in range(_STREAMS)]
        self._streams = [chain.from_iterable(repeat(data, _MOST_REPEATS)) for data in drawn]

    def below(self, limit: int) -> int:
        asker = sys._getframe(1)
        while asker.f_back and asker.f_globals["__name__"] == Choices.__module__:
            asker = asker.f_back
        place = f"{asker.f_code.co_name} {asker.f_lineno - asker.f_code.co_firstlineno}"
        stream = self._streams[crc32(place.encode()) % _STREAMS]
        size = ((limit - 1).bit_length() + 7) // 8
        return int.from_bytes(bytes(next(stream, 0) for _ in range(size))) * limit >> 8 * size


class Example(NamedTuple):
    """The arguments of `Scheduler.schedule`.

    Not a dataclass, which Hypothesis would report field by field and not as MIR.
    """

    module: Module
    config: Config

    @property
    def function(self) -> Function:
        return self.module.functions[0]

    def __repr__(self) -> str:
        return f"\n# {self.config}\n{self.module}\n"


def dags(*, min_size: int = 1, max_size: int = 40) -> st.SearchStrategy[nx.DiGraph]:
    """The nodes are the numbers from 0, and every edge goes to a greater one."""
    _check_sizes(min_size, max_size)

    @st.composite
    def dag(draw: st.DrawFn) -> nx.DiGraph:
        choices = _DrawnChoices(draw)
        return random_dag(choices, choices.between(min_size, max_size))

    return dag()


def functions(
    *,
    cpu: str | Sequence[str] = CPUS,
    flags: Sequence[str] = (),
    features: Iterable[Feature] = Feature,
    always: Iterable[Feature] = (),
    wild: bool | None = None,
    min_size: int = 1,
    max_size: int = 30,
) -> st.SearchStrategy[Example]:
    """Modules of one function, which is valid for the CPU of its example.

    Each has some of `features` switched on, and all of `always`. `wild` allows dead code and
    undefined reads, by default in some examples. The size counts DAG nodes, each of which becomes
    one instruction or a few.
    """
    return _examples(cpu, flags, features, always, wild, min_size, max_size, is_straight=False)


def regions(
    *,
    cpu: str | Sequence[str] = CPUS,
    flags: Sequence[str] = (),
    features: Iterable[Feature] = Feature,
    always: Iterable[Feature] = (),
    wild: bool | None = None,
    min_size: int = 1,
    max_size: int = 30,
) -> st.SearchStrategy[Example]:
    """As `functions`, but all code before the final instruction is one scheduling region."""
    always = frozenset(always)
    if unfit := always & _CONTROL_FLOW:
        raise InvalidArgument(f"a single region cannot have {', '.join(sorted(unfit))}")
    straight = frozenset(features) - _CONTROL_FLOW
    return _examples(cpu, flags, straight, always, wild, min_size, max_size, is_straight=True)


def _examples(
    cpu: str | Sequence[str],
    flags: Sequence[str],
    features: Iterable[Feature],
    always: Iterable[Feature],
    wild: bool | None,
    min_size: int,
    max_size: int,
    is_straight: bool,
) -> st.SearchStrategy[Example]:
    _check_sizes(min_size, max_size)
    names = [cpu] if isinstance(cpu, str) else cpu
    if not names or not set(names) <= set(CPUS):
        raise InvalidArgument(f"cpu={cpu!r}: choose from {', '.join(CPUS)}")
    configs = [config for name in names if (config := Config(name, tuple(flags))).target({})]
    if not configs:
        raise InvalidArgument(f"flags={flags!r}: no CPU of cpu={cpu!r} has these features")
    allowed, required = frozenset(features), frozenset(always)

    @st.composite
    def example(draw: st.DrawFn) -> Example:
        choices = _DrawnChoices(draw)
        config = choices.pick(configs)
        target = config.target({})
        assert target
        drawn = draw_options(choices)
        options = Options(
            drawn.features & allowed | required,
            choices.between(min_size, max_size),
            drawn.wild if wild is None else wild,
            # The generator puts the matrix chains of a function that spills into loops.
            drawn.spills and not (is_straight and Feature.MATRICES in drawn.features | required),
        )
        module = generate_function(_StreamedChoices(draw), target, options)
        if is_straight:
            module = Module(module.ir, [_as_one_region(module.functions[0])])
        return Example(module, config)

    return example()


def _as_one_region(function: Function) -> Function:
    """Joins a chain of blocks, and drops the boundaries that compute nothing."""
    *code, last = (instruction for block in function.blocks for instruction in block.instructions)
    named = {o.unit for instruction in filter(may_be_boundary, code) for o in instruction.operands}
    if not named <= {"", "$mode"}:
        reject()
    code = [instruction for instruction in code if not may_be_boundary(instruction)]
    block = replace(function.blocks[0], successors=None, instructions=[*code, last])
    return renumber(Function(function.name, function.header, [block]))


def _check_sizes(min_size: int, max_size: int) -> None:
    if not 1 <= min_size <= max_size:
        raise InvalidArgument(f"expected 1 <= min_size <= max_size, not {min_size} and {max_size}")
