"""Reads the output of `-debug-only=machine-scheduler` for one function."""

import re

from ...model.trace import (
    Attempt,
    Goal,
    Lines,
    Pick,
    Pressure,
    Rematerialization,
    Stage,
    Trace,
    plain_line,
)

_STAGES = {
    "Max Occupancy Initial Schedule": Stage.INITIAL,
    "Instruction Rewriting Reschedule": Stage.REWRITE,
    "Unclustered High Register Pressure Reschedule": Stage.UNCLUSTERED,
    "Clustered Low Occupancy Reschedule": Stage.CLUSTERED,
    "Pre-RA Rematerialize": Stage.REMATERIALIZE,
    "Max ILP Initial Schedule": Stage.ILP,
    "Max memory clause Initial Schedule": Stage.MEMORY_CLAUSE,
}
_EVENT = re.compile(
    r"\n(?:SU\(\d+\): +(?P<unit>.*)"
    r"|Scheduling SU\((?P<pick>\d{1,9}\) .*\n(?:Top|Bottom))"
    r"|(?:Picking: +Cand SU\(\d+\)|  Reason:) (?P<reason>[\w-]+)"
    r"|Starting scheduling stage: (?P<start>.*)"
    r"|Ending scheduling stage: (?P<end>.*)"
    r"|\*+ MI Scheduling \*+\n.*:%bb\.(?P<block>\d{1,9})"
    r"|(?P<final>\*\*\* Final schedule)"
    r"|Pressure after scheduling: (?P<pressure>.*)"
    r"|Region: (?P<region>\d{1,9})\."
    r"|(?P<lowered>Occupancy lowered for the function)"
    r"|Reverting scheduling for region (?P<revert>\d{1,9})"
    r"|(?P<revert_last>Attempting to revert scheduling)"
    r"|\[PreRARemat\] Analyzing (?P<goal>.*\n.*Target regions:\n.*)"
    r"|\[PreRARemat\] \*\* REMAT [^%\n]*(?P<remat>%[\w$-]+)"
    r"|\[PreRARemat\] Retrying .*\(original was (?P<occupancies>\d{1,9}(?:, target was \d{1,9})?)"
    r"|\[PreRARemat\] (?P<rollback>==== ROLLBACK|Rolling back all))"
)
_GOAL = re.compile(
    r"(?:from (?P<raised>\d{1,9})|occupancy is (?P<kept>\d{1,9})\))\n.*\n.*"
    r"/(?P<sgprs>\d{1,9}) SGPRs, \d+/(?P<arch>\d{1,9}) ArchVGPRs(?:.*/(?P<unified>\d{1,9}) VGPRs)?"
)
DUMP_START, DUMP_END = "# Machine code for function ", "\n# End machine code"
_DUMP_LINE = re.compile(r"^(?:\d+B)?\t?(?:(bb\.\d+)|  (?!successors:|liveins:|\})([^\s;].*))", re.M)


def read_trace(text: str, rewrites: bool) -> Trace:
    """`rewrites` says if the MFMA rewrite is enabled, as that stage does not announce itself."""
    trace = Trace()
    dumps = [part.partition(DUMP_END) for part in text.split(DUMP_START)[1:]]
    whole = [dump for dump, end, _ in dumps if end]
    trace.initial = _blocks(whole[0]) if whole else []
    trace.final = _blocks(whole[-1]) if len(whole) > 1 else []
    latest: dict[int, Attempt] = {}
    attempt, order = Attempt("", 0), Lines()
    remat, reason = Rematerialization(), ""
    for event in _EVENT.finditer(text):
        kind = event.lastgroup or ""
        value = event[kind]
        if kind == "unit":
            order.append(plain_line(value))
        elif kind == "pick":
            attempt.picks.append(Pick(int(value.partition(")")[0]), value.endswith("Top"), reason))
            reason = ""
        elif kind == "reason":
            reason = value
        elif kind == "start":
            trace.last_stage = _STAGES.get(value, value)
        elif kind == "end":
            ended = _STAGES.get(value, value)
            trace.has_rewritten |= ended == Stage.REWRITE
            if rewrites and ended in (Stage.INITIAL, Stage.ILP):
                trace.last_stage = Stage.REWRITE
        elif kind == "block":
            attempt = Attempt(trace.last_stage, int(value))
            order = attempt.before
        elif kind == "final":
            order = attempt.after
        elif kind == "pressure":
            attempt.pressure_after, order = _pressure(value), Lines()
        elif kind == "region":
            attempt.region = int(value)
            trace.attempts.append(attempt)
            latest[attempt.region] = attempt
        elif kind == "lowered":
            attempt.lowers_occupancy = True
        elif kind in ("revert", "revert_last"):
            region = int(value) if kind == "revert" else attempt.region
            latest.get(region, attempt).is_reverted = True
        elif kind == "goal":
            trace.remat_goal = _goal(value)
        elif kind == "remat":
            remat.registers.append(value)
            trace.rematerialization = remat
        elif kind == "occupancies":
            remat.original_occupancy, *target = map(int, re.findall(r"\d+", value))
            remat.target_occupancy = target[0] if target else None
            trace.rematerialization = remat  # LLVM 22 names its candidates, but not what it moves.
        else:
            remat.is_rolled_back = True
    return trace


def _blocks(dump: str) -> list[Lines]:
    blocks: list[Lines] = []
    for label, instruction in _DUMP_LINE.findall(dump):
        if label:
            blocks.append([])
        elif blocks:
            blocks[-1].append(plain_line(instruction))
    return blocks


def _goal(text: str) -> Goal | None:
    """Every region has the same limits, so the first one's are read."""
    if not (goal := _GOAL.search(text)):
        return None
    waves = int(goal["raised"]) + 1 if goal["raised"] else int(goal["kept"])
    return Goal(waves, int(goal["sgprs"]), int(goal["unified"] or goal["arch"]))


def _pressure(text: str) -> Pressure | None:
    counts = [re.search(rf"\b{name}: (\d{{1,9}})", text) for name in ("SGPRs", "VGPRs", "AGPRs")]
    numbers = [int(count[1]) for count in counts if count]
    return Pressure(*numbers) if len(numbers) == 3 else None


_FUNCTION_START = re.compile(r"^(?=Before MISched:\n# Machine code for function (.*?): )", re.M)


def read_traces(log: str, rewrites_mfma: bool) -> dict[str, Trace]:
    """Of each function in the log of one process."""
    _, *parts = _FUNCTION_START.split(log)
    texts = zip(parts[::2], parts[1::2], strict=True)
    return {name: read_trace(text, rewrites_mfma) for name, text in texts}


def last_trace(log: str) -> str:
    """The log from the start of the last function's trace."""
    return _FUNCTION_START.split(log)[-1]
