"""The causes that `corpus/` declares, and the cause of a hit by what it shows."""

from functools import cache

import msgspec
from msgspec import structs

from ...corpus import FOLDER
from ...model import PRE_RA, flag_name
from ...properties.comparing import NO_REGRESSION
from ..findings import Hit
from .cause import Cause, Failure, has


@cache
def corpus_causes() -> list[Cause]:
    """The first that matches names a hit."""
    return msgspec.yaml.decode((FOLDER / "causes.yaml").read_bytes(), type=list[Cause])


def identify(hit: Hit, release: int, bug: Cause | None = None) -> Cause:
    """The hit's own evidence, under the name of the bug that it is, or else of how it fails.

    A bug that the corpus lacks gets the hit's flags for a trigger, and whichever constructs tell
    apart the bugs that break the same rule.
    """
    finding, own = hit.finding, Failure.of(hit.finding)
    bugs = (cause for cause in corpus_causes() if cause.may_be_in(release) and cause.matches(hit))
    if bug := bug or next(bugs, None):
        details = own.details if any(failure.details for failure in bug.fails) else ()
        return structs.replace(bug, fails=(structs.replace(own, details=details),), llvm=())

    def breaks_same_rule(failure: Failure) -> bool:
        return finding.rule in failure.rules and finding.pass_name in failure.passes

    alike = [c for c in corpus_causes() if any(map(breaks_same_rule, c.fails))]
    constructs = {
        part for c in alike for part in c.trigger if part not in c.flags and has(hit, part)
    }
    # Features of the target count no more than the CPU does.
    flags = [flag for flag in hit.case.config.flags if flag_name(flag) != "mattr"]
    name = " in ".join([f"{finding.kind}: {finding.rule}", *finding.evidence.stack[:-1][:1]])
    if finding.pass_name != PRE_RA.name and finding.property != NO_REGRESSION:
        name += f" ({finding.pass_name})"
    return Cause((own,), (*sorted(flags), *sorted(constructs)), name=name)


def is_in_corpus(cause: Cause) -> bool:
    return any(cause.name == bug.name for bug in corpus_causes())


def resemblance(hit: Hit) -> str:
    """Also to a bug that this release should not have."""
    return next((cause.name for cause in corpus_causes() if cause.matches(hit)), "")
