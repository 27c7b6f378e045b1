"""For Python programs: says in words where two schedulers part; see docs/model.md."""

from ..model import Outcome
from ..model.trace import Trace
from ..properties.comparing.differences import MODEL_AND_LLVM, Names, find_difference, find_parting


def difference(ours: Outcome, theirs: Outcome, names: Names = MODEL_AND_LLVM) -> str | None:
    return found.text if (found := find_difference(ours, theirs, names)) else None


def first_parting(ours: Trace, theirs: Trace, names: Names = MODEL_AND_LLVM) -> str | None:
    return found.text if (found := find_parting(ours, theirs, names)) else None
