"""The order of the passes."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from . import blocks, llvm_reduce, surroundings, values
from .search import BudgetSpentError, Edits, Search, size
from .syntax import Definition, functions, mentions, read, tidy

_IN_FUNCTIONS = (
    values.cut_effects,
    *(partial(blocks.straighten, side=side) for side in range(4)),
    blocks.merge_blocks,
    values.bypass_values,
    values.cut_values,
    values.cut_singly,
    values.drop_parameters,
)
_UNDEFINED = re.compile(r"(?<![\w%@.])(?:poison|undef|null|unreachable)\b")


def reduce_ir(
    ir: str, is_interesting: Callable[[str], bool], llc: str | None,
    on_progress: Callable[[str], None], most_tests: int | None = None,
) -> str:  # fmt: skip
    """The smallest text that the oracle accepted in `most_tests` calls. It must accept `ir`."""
    search = Search(ir, is_interesting, on_progress, most_tests)
    with suppress(BudgetSpentError):
        is_tidy = _run_own_passes(search)
        tool = llvm_reduce.find(llc)
        while tool:
            before = search.best
            _run_llvm_reduce(search, tool, tidy if is_tidy else str)
            is_tidy = _run_own_passes(search)
            if size(search.best)[0] == size(before)[0]:
                break
    return search.best


def _run_own_passes(search: Search) -> bool:
    """False if the failure does not survive the way that we print IR."""
    if not search.moves_to(tidy(search.current)):
        return False
    seen = set[str]()
    while search.current not in seen:
        seen.add(search.current)
        search.apply(surroundings.drop_metadata)
        search.apply(surroundings.drop_functions)
        for name in functions(search.current):
            for shrink in _IN_FUNCTIONS:
                search.apply(partial(_in_function, name, shrink))
        search.apply(surroundings.drop_unused)
        search.apply(surroundings.drop_attributes)
    return True


def _in_function(
    name: str, shrink: Callable[[Definition], Edits[Definition]], ir: str
) -> Edits[str]:
    function = functions(ir)[name]
    is_called = mentions(ir).count(f"@{function.spelling}") > 1
    items, edit = shrink(replace(read(ir, function), is_called=is_called))

    def edit_module(chosen: Sequence[Any]) -> str | None:
        edited = edit(chosen)
        return edited and f"{ir[: function.start]}{edited}{ir[function.end :]}"

    return items, edit_module


def _run_llvm_reduce(search: Search, tool: str, spell: Callable[[str], str]) -> None:
    """It puts null or poison for what it removes. Such candidates are refused unseen."""

    def accepts(candidate: str) -> bool:
        new, old = (len(_UNDEFINED.findall(text)) for text in (candidate, search.current))
        return new <= old and search.moves_to(spell(candidate))

    llvm_reduce.run(tool, search.current, accepts)
