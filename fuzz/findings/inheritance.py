"""Tells what a patch brought in from what the older build does too."""

from ...model import Failed, Scheduled
from ...properties import Finding, LeftOut, Undecided, Verdict
from ...properties.comparing import refusal
from ...properties.comparing.differences import find_difference
from .records import Judgement


class Inherited(LeftOut):
    """In place of a failure that the older build has too."""


def introduced(verdict: Verdict, untraced: Judgement, old: Judgement, build: str) -> Verdict:
    """What is left of a doubt beside the old build's.

    `untraced` is the new build's judgement with no more of a trace than the old build gives.
    """
    name, ours = verdict.property, untraced.outcome
    earlier = [v for v in old.verdicts if v.property == name]
    if not isinstance(verdict, Finding):
        is_same = verdict in earlier and not find_difference(ours, old.outcome)
        return Inherited(f"undecided on {build} too", name) if is_same else verdict
    gone = LeftOut if verdict.kind == "note" else Inherited
    inherited = gone(f"{verdict.kind} on {build} too", name)
    if any(isinstance(v, Finding) and v.kind == verdict.kind for v in earlier):
        return inherited
    if verdict.kind == "note":
        return verdict
    if reason := refusal(old.outcome, build):
        return Undecided(f"{verdict.rule}, and {reason}", name)
    if isinstance(ours, Failed):
        # An assertion in one build can be a signal or invalid code in another.
        return verdict if isinstance(old.outcome, Scheduled) else inherited
    gaps = [v for v in earlier if not isinstance(v, Finding) and v not in untraced.verdicts]
    needs_trace = not any((f.property, f.kind) == (name, verdict.kind) for f in untraced.findings)
    if isinstance(old.outcome, Scheduled) and (gaps or needs_trace):
        return Undecided(f"{verdict.rule}, which {build} cannot be checked for", name)
    return verdict
