"""The text, the JSON and the exit status of `prove`."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ....model import plural
from ....properties.lemmas import Counterexample, LemmaResult, Outcome
from ...store.results import Exit

_WIDTH = 100
_INDENT = " " * 11


def status(results: Sequence[LemmaResult]) -> Exit:
    if any(map(_is_surprise, results)):
        return Exit.FINDING
    return Exit.OK if all(result.is_as_recorded for result in results) else Exit.UNDECIDED


def describe(results: Sequence[LemmaResult]) -> str:
    lines = [line for result in results for line in _lines(result)]
    counts = Counter(result.outcome for result in results)
    tally = ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])
    others = sum(not result.is_as_recorded for result in results)
    verdict = f"{others} not as recorded" if others else "all as recorded"
    return "\n".join([*lines, f"{plural(len(results), 'lemma')}: {tally}; {verdict}."])


def as_json(results: Sequence[LemmaResult]) -> dict[str, Any]:
    return {
        "cases": len(results),
        "findings": [_finding(result) for result in results if _is_surprise(result)],
        "undecided": [
            {"property": result.lemma.name, "reason": result.reason}
            for result in results
            if result.outcome is Outcome.UNDECIDED
        ],
        "lemmas": [
            {
                "name": result.lemma.name,
                "statement": result.lemma.statement,
                "recorded": result.lemma.recorded,
                "outcome": result.outcome,
                "cpus": result.lemma.cpus,
                "bounds": result.bounds,
                "counterexample": result.counterexample and asdict(result.counterexample),
            }
            for result in results
        ],
    }


def _is_surprise(result: LemmaResult) -> bool:
    return not result.is_as_recorded and result.outcome is not Outcome.UNDECIDED


def _finding(result: LemmaResult) -> dict[str, Any]:
    lemma = result.lemma
    return {
        "kind": "invariant",
        "property": lemma.name,
        "signature": f"lemma:{lemma.name}:{result.outcome}",
        "message": f"{result.outcome}, but recorded as {lemma.recorded}: {lemma.statement}",
        "known": False,
        "path": None,
    }


def _lines(result: LemmaResult) -> Iterator[str]:
    lemma = result.lemma
    remark = f": NOT AS RECORDED, which is {lemma.recorded}" if _is_surprise(result) else ""
    yield f"{result.outcome:<{len(_INDENT)}}{lemma.name}{remark}"
    paragraphs = [lemma.statement, result.reason]
    if result.counterexample:
        paragraphs += _example(result.counterexample)
    for text in paragraphs:
        yield from textwrap.wrap(text, _WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT)


def _example(example: Counterexample) -> list[str]:
    place = f" on {example.cpu}" if example.cpu else ""
    inputs = {name: value for name, value in example.inputs.items() if value}
    rest = "all else 0" if len(inputs) < len(example.inputs) else ""
    return [
        f"Counterexample{place}: {', '.join(filter(None, [_assignments(inputs), rest]))}",
        f"Replayed: {_assignments(example.results) or 'the claim is false'}",
    ]


def _assignments(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())
