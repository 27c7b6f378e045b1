"""Migrates what was stored before causes were data: only there is a signature read as text."""

import re
import signal
from typing import cast

from msgspec import structs

from ...corpus.triggers import SETTINGS
from ...properties import DEATHS, KINDS, Finding, Kind
from ..llvm import logs
from .cause import Cause, Failure
from .corpus import corpus_causes

_KIND = "|".join(KINDS)
_SIGNATURE = re.compile(rf"({_KIND}): (.*?)(?: \(in a full compile\))?(?: \[[^\[\]]*\])?")
_REMARK = re.compile(rf"\A# RUN: .*\n(?:# REQUIRES: .*\n)?\n# ({_KIND}): (.*)")
_PARTICULARS = r"`[^`]*`|\S*[\d%$]\S*"
_LIMITS = (logs.STUCK, logs.OUT_OF_MEMORY)


def claim_of_name(name: str, kind: str = "") -> Failure:
    """`--accept` named an entry by its signature."""
    signature = _SIGNATURE.fullmatch(name)
    if signature and kind in ("", signature[1]):
        return _failure(signature[1], signature[2])
    return _failure(kind, "")


def claim_of_test(text: str) -> tuple[Failure, str]:
    """A lit test has the finding's message, which for a death was also its signature."""
    if not (remark := _REMARK.match(text)):
        return Failure(passes=()), ""
    if remark[1] in DEATHS:
        return _failure(remark[1], remark[2]), ""
    return _failure(remark[1], ""), remark[2]


def is_remarked(remark: str, finding: Finding) -> bool:
    """Whether both messages start with the same words, whatever they quote and count."""
    old, new = (re.sub(_PARTICULARS, " ", text).split()[:4] for text in (remark, finding.message))
    return old == new


def siblings(cause: Cause, claim: Failure) -> list[Cause]:
    """The bugs that break one rule under one setting had one signature, and so one entry."""
    settings = SETTINGS.keys() & cause.trigger
    alike = (bug for bug in corpus_causes() if settings & {*bug.trigger} and claim.rules)
    return [
        structs.replace(bug, fails=(claim,))
        for bug in alike
        if any({*claim.rules} & {*failure.rules} for failure in bug.fails)
    ]


def _failure(kind: str, text: str) -> Failure:
    rule, _, detail = text.partition(" of ") if text.startswith("memory order") else (text, "", "")
    rules = _crash_rules(text) if kind == "crash" and text else [rule]
    return Failure(cast(Kind, kind), _given(*rules), _given(detail))


def _crash_rules(text: str) -> list[str]:
    head, _, rest = text.partition(": ")
    if head.startswith("assertion"):
        return [logs.assertion_rule(rest)]
    if head.startswith("unreachable code"):
        return [f"unreachable: {rest}"]
    if text == "a signal or a hang":
        return [*signal.Signals.__members__, *_LIMITS]
    if text == "exceeded the time or memory limit":
        return [*_LIMITS]
    if text.startswith("killed by "):
        return text.split()[2:3]
    return [text if text.startswith("exit status") else logs.error_rule(text)]


def _given(*texts: str) -> tuple[str, ...]:
    return tuple(filter(None, texts))
