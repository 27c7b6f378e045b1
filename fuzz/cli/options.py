"""Options that several commands share."""

import math
import re
from typing import TYPE_CHECKING, Annotated

import typer

from ..limits import Limits

if TYPE_CHECKING:
    from ..findings import Setup

USUAL_LIMITS = Limits()
_UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}


def duration(text: str | float) -> float:
    parts = re.findall(r"\s*(\d+(?:\.\d+)?)\s*(min|[smh]?)", str(text).lower())
    is_whole = "".join(map("".join, parts)) == "".join(str(text).lower().split())
    seconds = sum(float(number) * _UNITS[unit] for number, unit in parts)
    if not is_whole or not 0 < seconds < math.inf:
        raise typer.BadParameter(f"`{text}` is not a duration such as 60s, 10m or 1h30m")
    return seconds


def shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        message = f"`{text}` is not a part such as 1/4; they count from 1"
        raise typer.BadParameter(message, param_hint="--shard")
    return int(match[1]), int(match[2])


def refuse_accept_with_against(accept: str | None, *against: str | None) -> None:
    if accept and any(option is not None for option in against):
        raise typer.BadParameter(
            "what only one build has is always new: leave out --against", param_hint="--accept"
        )


def setup_of(
    llvm: str, policy: str | None, against: str | None = None, expects_same: bool = False,
    properties: list[str] | None = None, limits: Limits = USUAL_LIMITS,
    flags: str | None = None, against_flags: str | None = None,
) -> "Setup":  # fmt: skip
    from ..cases.files.flags import parse_flags, with_defaults_for
    from ..findings import Setup

    if policy is not None and llvm not in ("embedded", "model"):
        raise typer.BadParameter(
            "a policy runs on the model: leave out --llvm", param_hint="--policy"
        )
    tested = llvm if policy is None else f"model:{policy}"
    old = None
    if against_flags is not None:
        old = parse_flags(against_flags, "--against-flags")
        against, old = against or tested, with_defaults_for(old, new := parse_flags(flags or ""))
        if against == tested and flags is not None and sorted(old) == sorted(new):
            message = "both sides would be one build with the same flags"
            raise typer.BadParameter(message, param_hint="--against-flags")
    return Setup(tested, against, expects_same, tuple(properties or ()), limits, old)


LlvmOption = Annotated[
    str,
    typer.Option(
        "--llvm", metavar="embedded|model|PATH", help="What to test; PATH is an llc or its name."
    ),
]
AgainstOption = Annotated[
    str | None,
    typer.Option(
        "--against",
        metavar="embedded|model[:POLICY]|PATH",
        help="An older build: report only what --llvm brings in. A model must match exactly.",
    ),
]
AgainstFlagsOption = Annotated[
    str | None,
    typer.Option(
        "--against-flags",
        metavar='"..."',
        help="The flags of the old side, which may be none. Without --against, both are --llvm.",
    ),
]
ExpectSameOption = Annotated[
    bool, typer.Option("--expect-same", help="With --against: any changed schedule is a finding.")
]
PolicyOption = Annotated[
    str | None,
    typer.Option("--policy", metavar="NAME", help="Use the model with this change to LLVM."),
]
CpuOption = Annotated[str | None, typer.Option("--cpu", metavar="NAME", help="Such as gfx942.")]
FlagsOption = Annotated[
    str | None,
    typer.Option("--flags", metavar='"..."', help="Flags for LLVM, in place of any others."),
]
JobsOption = Annotated[int | None, typer.Option(min=1, max=1024, help="All cores by default.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
TimeoutOption = Annotated[
    float,
    typer.Option(parser=duration, metavar="TIME", help="CPU time for one small function."),
]
MemoryOption = Annotated[
    int, typer.Option(min=0, metavar="MB", help="Memory for LLVM on a small input; 0 for no limit.")
]
KnownOption = Annotated[
    list[str] | None,
    typer.Option(
        "--known",
        metavar="PATH",
        help="A known-findings file, reproducers, or `built-in`. Repeatable.",
    ),
]
AcceptOption = Annotated[
    str | None,
    typer.Option(metavar="FILE.yaml", help="Add the new findings to this known-findings file."),
]
ExcludeOption = Annotated[
    list[str] | None,
    typer.Option(metavar="GLOB", help="Leave out the files and folders that match. Repeatable."),
]
PropertyOption = Annotated[
    list[str] | None,
    typer.Option("--property", metavar="FILE.py:NAME", help="A property of your own to check too."),
]
