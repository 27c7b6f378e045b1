"""Migrates a `campaign.json` of format 1, whose findings were known by their signatures."""

import re
from typing import Any

from msgspec import to_builtins

from ...properties import Evidence
from ...properties.comparing import NO_REGRESSION
from ..causes import Cause, Failure, claim_of_name
from .rates import Balance
from .state import Row, State

_DROPPED = ("hits", "signatures", "shrunk", "shrunk_when_realistic")
_ADDED = ("allocated_cases", "untouched_cases", "shrinking_seconds", "shrinking_work", "tallies")
_FLAG = re.compile(r"(?<= \[|, )-[^,\]]+")
_READS = re.compile(
    r"`([^`]*)` reads [^`]*(?:`([^`]*)`)? in the input, but [^`]*(?:`([^`]*)`)? in the"
)


def migrated(data: dict[str, Any]) -> dict[str, Any]:
    named, fresh = {*data["signatures"].values(), *data["shrunk"].values()}, to_builtins(State({}))
    if missing := named - {finding["signature"] for finding in data["findings"]}:
        raise ValueError(f"the finding `{min(missing)}` is missing")
    # Only the cases that got worse were counted.
    worse = sum(f["hits"] for f in data["findings"] if f["property"] == NO_REGRESSION)
    kept = {key: value for key, value in data.items() if key not in _DROPPED}
    return (
        kept
        | {key: fresh[key] for key in ("format", *_ADDED)}
        | {
            "settings": data["settings"] | {"against_flags": None},
            **dict.fromkeys(
                ("balance", "estimated_balance"), to_builtins(Balance(worse, 0, worse))
            ),
            "findings": [
                f | {"evidence": to_builtins(_evidence(f["message"]))} for f in data["findings"]
            ],
            "rows": [to_builtins(_row(f, data["shrunk"].values())) for f in data["findings"]],
        }
    )


def _row(finding: dict[str, Any], shrunk: Any) -> Row:
    signature, flags = finding["signature"], (*_FLAG.findall(finding["signature"]),)
    claim = claim_of_name(signature)
    failure = claim if claim.rules else Failure(finding["kind"], (signature,))
    is_reduced = signature in shrunk and not finding["known"]
    cause = Cause((failure,), flags, name=signature)
    return Row(cause, flags, finding["known_as"], finding["realistic"], 0, is_reduced, True)


def _evidence(message: str) -> Evidence:
    reads = _READS.search(message)
    return Evidence(
        detail="SGPRs" if "SGPR" in message else "",
        instructions=(*re.findall(r"`([^`]+)`", message),),
        are_swapped=" changed places" in message or " crossed " in message,
        is_moved=" moved to a later block" in message,
        flow=reads.groups("") if reads else (),
    )
