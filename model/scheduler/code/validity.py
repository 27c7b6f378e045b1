"""The ways in which LLVM's scheduler leaves code that its own verifier rejects."""

import networkx as nx

from .control_flow import Value, Values
from .liveness import Liveness
from .ops import Op
from .program import Program


def wrong_dead_flag(program: Program, liveness: Liveness) -> str | None:
    """Moves can make the def of an unread part the last mention of its register, or the reverse."""
    for op, register, is_dead in liveness.dead_defs() if liveness.split else ():
        flags = [n in op.dead for n, o in op.virtual_defs() if o.register == register]
        if register not in liveness.split or not flags:
            continue
        if any(flags) and not is_dead:
            return "Live range continues after dead def flag"
        if is_dead and not any(flags) and not _is_continued(program, op, register):
            return "Instruction ending live segment on dead slot has no dead flag"
    return None


def _is_continued(program: Program, op: Op, register: str) -> bool:
    """A later def that only became `undef` by scheduling still ends the earlier one's interval."""
    later = list(program.ops())
    later = later[later.index(op) + 1 :]
    return any(
        o.register == register and o.subregister for op in later for _, o in op.virtual_defs()
    )


def has_separate_values(program: Program) -> bool:
    """Whether a register holds values that never meet, and so should be two."""
    values = Values(program)
    for register, defs in values.defs.items():
        if register[0] == "$" or len(defs) < 2:
            continue
        meetings: nx.Graph = nx.Graph()
        meetings.add_nodes_from(defs)
        for op in program.ops():
            if register in op.named_reads or (register in op.writes and _keeps_rest(op, register)):
                sources: list[Value] = [*values.all_defs(op, register), *[op] * (op in defs)]
                nx.add_path(meetings, sources)
        if not nx.is_connected(meetings):
            return True
    return False


def _keeps_rest(op: Op, register: str) -> bool:
    return any(
        o.register == register and o.subregister and n not in op.undef for n, o in op.virtual_defs()
    )
