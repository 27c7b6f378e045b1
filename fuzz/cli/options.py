"""Options that several commands share."""

import math
import re
from typing import Annotated

import typer

_UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}


def duration(text: str | float) -> float:
    parts = re.findall(r"\s*(\d+(?:\.\d+)?)\s*(min|[smh]?)", str(text).lower())
    is_whole = "".join(map("".join, parts)) == "".join(str(text).lower().split())
    seconds = sum(float(number) * _UNITS[unit] for number, unit in parts)
    if not is_whole or not 0 < seconds < math.inf:
        raise typer.BadParameter(f"`{text}` is not a duration such as 60s, 10m or 1h30m")
    return seconds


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
        help="A second scheduler, which must give the same output.",
    ),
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
        "--known", metavar="PATH", help="Reproducers of known findings: a file or a folder."
    ),
]
PropertyOption = Annotated[
    list[str] | None,
    typer.Option("--property", metavar="FILE.py:NAME", help="A property of your own to check too."),
]
