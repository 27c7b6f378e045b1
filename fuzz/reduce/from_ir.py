"""Reduces a finding as LLVM IR, with each candidate compiled as the original was."""

import math
from collections.abc import Callable
from dataclasses import replace

from ...model import PRE_RA, InputError, read_module
from ..cases import Case
from ..cases.files import printed_module
from ..findings import Hit, Judge, with_needed_flags
from ..llvm import BuildChanged, Llc, Llvm, logs
from .ir import reduce_ir
from .reducer import Budget

_WORK_FOR_A_TEST = 500
_BEFORE_ANY_PASS = "-stop-before=pre-isel-intrinsic-lowering"


def as_text(llvm: Llvm, hit: Hit) -> Hit:
    """With its bitcode as this LLVM prints it."""
    case = hit.case
    if not case.is_bitcode:
        return hit
    printed = llvm.compile(case.program, case.config, [_BEFORE_ANY_PASS]).text
    return replace(hit, case=replace(case, ir=(read_module(printed).ir or "").encode()))


def reduce_ir_hit(
    judge: Judge, hit: Hit, budget: Budget, on_progress: Callable[[Hit], None]
) -> Hit:
    finding, config = hit.finding, hit.case.config
    judge = replace(judge.only(finding.property), is_screening=finding.rule == logs.STUCK)
    found = {hit.case.ir: hit}

    def is_interesting(text: str) -> bool:
        ir = text.encode()
        try:
            module = printed_module(judge.llvm.lower(ir, config.for_pass(PRE_RA)))
            case = Case(module, config, ir)
            hits = (h for judgement in judge.judge(case) for h in judgement.hits(case))
            same = next((other for other in hits if other.finding.is_like(finding)), None)
        except BuildChanged:
            raise
        except InputError:
            return False
        if same:
            found[ir] = replace(same, case=replace(same.case, ir=ir))
        return same is not None

    llc = judge.llvm.path if isinstance(judge.llvm, Llc) else None
    most = None if math.isinf(budget.work) else int(budget.work / _WORK_FOR_A_TEST)
    smallest = reduce_ir(
        (hit.case.ir or b"").decode(),
        is_interesting,
        llc,
        lambda text: on_progress(found[text.encode()]),
        most,
    )
    return with_needed_flags(judge, found[smallest.encode()])
