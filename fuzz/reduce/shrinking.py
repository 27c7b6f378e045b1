"""Makes a case ready for edits, and reduces it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...model import Function, Module, Operand
from ...model.mir import parse_operand
from ..cases import Case
from ..causes import identify
from ..findings import Hit, Judge, reproduce
from ..llvm import logs
from .draft import Draft
from .from_ir import reduce_ir_hit
from .oracles import SameFailure, Script
from .reducer import Budget, Reducer

_DERIVED_FLAGS = frozenset({"dead", "killed"})
_COST_OF_A_HANG = 10_000
_COST_OF_A_COMPILE = 4
"""In runs of one pass."""


def reduce_hit(
    judges: Sequence[Judge], hit: Hit, budget: Budget,
    on_progress: Callable[[Hit], None] = lambda _: None, allows_wild: bool = False,
) -> Hit:  # fmt: skip
    """The smallest input that we can find for the same bug. Each judge is for one thread."""
    if hit.case.ir:
        return reduce_ir_hit(judges[0], hit, budget, on_progress)
    if hit.case.config.in_pipeline:
        budget = replace(budget, work=budget.work / _COST_OF_A_COMPILE)
    release, is_stuck = judges[0].llvm.release, hit.finding.rule == logs.STUCK

    def is_same_bug(smaller: Hit) -> bool:
        """A wide bug must not shrink to a known one. But a first trace may tell which it is."""
        has_first_trace = smaller.finding.stage and not oracle.latest.finding.stage
        names = {identify(one, release).name for one in (smaller, oracle.latest)}
        return bool(has_first_trace) or len(names) == 1

    oracle = SameFailure(judges, hit, is_same_bug)
    draft = ready_for_edits(hit.case, allows_wild)
    draft = replace(draft, needs_memory_operands=hit.finding.kind == "wrong-code")
    budget = replace(budget, cost_of_a_hit=_COST_OF_A_HANG) if is_stuck else budget
    Reducer(draft, oracle, budget, lambda _: on_progress(oracle.latest)).run()
    if is_stuck and oracle.latest is not hit:  # The search ran under a shorter time limit.
        return reproduce(judges[0], oracle.latest.case, hit.finding) or hit
    return oracle.latest


def reduce_with_script(
    script: Script, case: Case, on_progress: Callable[[Draft], None], allows_wild: bool
) -> None:
    draft = ready_for_edits(case, allows_wild)
    if not script.confirms(draft):
        draft = ready_for_edits(case, allows_wild, keeps_flags=True)
    Reducer(draft, script, Budget(), on_progress).run()


def ready_for_edits(case: Case, allows_wild: bool, keeps_flags: bool = False) -> Draft:
    """With a class on each def, and without the flags that LLVM works out itself."""
    dropped = frozenset[str]() if keeps_flags else _DERIVED_FLAGS
    functions = [_annotated(function, dropped) for function in case.module.functions]
    draft = Draft(Module(case.module.ir, functions), case.config)
    return replace(draft, may_add_dead_code=allows_wild or draft.realism.dead_instructions > 0)


def _annotated(function: Function, dropped: frozenset[str]) -> Function:
    defined = {operand.unit for operand in function.operands if operand.is_def}

    def annotate(operand: Operand) -> Operand:
        if not operand.is_virtual:
            return operand
        # A debug value may name a register that has no def.
        needs_class = operand.is_def or "undef" in operand.flags or operand.unit not in defined
        name = function.classes[operand.unit].name if needs_class else ""
        untyped = parse_operand(operand.text.removesuffix(operand.suffix), operand.on_left)
        operand = operand if "tied" in operand.suffix else untyped
        return operand.replace(register_class=name, flags=operand.flags - dropped)

    return function.map_instructions(lambda instruction: instruction.map_operands(annotate))
