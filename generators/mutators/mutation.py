"""Draws mutations and applies them.

No mutation changes what the existing instructions compute, so their memory operands stay true.
"""

from collections.abc import Callable, Iterable, Sequence

from ...model import Function
from ...model.mir import renumber
from ...model.target import Cpu
from ..choices import Choices
from .ballast import add_pressure
from .draft import Draft
from .markers import add_debug_values, add_hints, split_region
from .reordering import reorder
from .splicing import splice

Mutation = Callable[[Draft], None]

# In the order in which they run: debug values look for the new region edges, and reordering keeps
# clear of all new code. Each comes with its chance in percent.
_PERCENT: dict[Mutation, int] = {
    splice: 45,
    add_pressure: 65,
    split_region: 35,
    add_hints: 12,
    add_debug_values: 20,
    reorder: 20,
}
MUTATIONS = tuple(_PERCENT)


def mutate(
    choices: Choices, function: Function, cpu: Cpu, donors: Sequence[Function] = ()
) -> Function:
    """A variant that is valid in the function's module, with no new dead code or undefined reads.

    Donors lend code. They may come from any module for the same CPU and wave size.
    """
    drawn = [mutation for mutation, chance in _PERCENT.items() if choices.percent(chance)]
    return apply_mutations(drawn or [add_pressure], choices, function, cpu, donors)


def apply_mutations(
    mutations: Iterable[Mutation],
    choices: Choices,
    function: Function,
    cpu: Cpu,
    donors: Sequence[Function] = (),
) -> Function:
    """The mutations must be in the order of `MUTATIONS`, and may repeat."""
    draft = Draft(choices, function, cpu, donors)
    if not draft.survey.gaps:
        return renumber(function)
    for mutation in mutations:
        mutation(draft)
    if draft.is_empty:
        add_hints(draft)
    return draft.finish()
