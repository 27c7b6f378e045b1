"""Reverted regions and rolled back rematerializations."""

from collections import Counter
from collections.abc import Iterator

from ...model.trace import Attempt, Lines, Stage, Trace
from ..schedule import Schedule
from ..verdicts import NEED_TRACE, Finding, LeftOut, Verdict


def rollback(schedule: Schedule) -> Iterator[Verdict]:
    """A reverted region has the order that it had before the attempt. After a rollback of the
    rematerializations, the code, its registers, its debug values and the occupancy are as they were
    before that stage."""
    trace = schedule.trace
    if trace is None:
        yield LeftOut(f"reverts and rollbacks {NEED_TRACE}")
    elif trace.attempts and not trace.final:
        yield LeftOut("the trace does not end with the scheduled function")
    else:
        yield from _check_orders(trace)
        yield from _check_rollback(trace, schedule.after.occupancy)


def _check_orders(trace: Trace) -> Iterator[Finding]:
    is_rolled_back = trace.rematerialization is not None and trace.rematerialization.is_rolled_back
    latest: dict[int, Attempt] = {}
    stage = ""
    for attempt in trace.attempts:
        if attempt.stage == Stage.REMATERIALIZE and is_rolled_back:
            break
        if attempt.stage != stage and attempt.stage in (Stage.REWRITE, Stage.REMATERIALIZE):
            latest.clear()
        stage, previous = attempt.stage, latest.get(attempt.region)
        if previous and previous.is_reverted and previous.before != attempt.before:
            yield _not_restored(previous.stage, previous, attempt.before)
            return
        latest[attempt.region] = attempt
    if trace.keeps_rematerialization and stage != Stage.REMATERIALIZE:
        return
    blocks = trace.final_without_debug
    texts = ["\n".join(["", *block, ""]) for block in blocks]
    for attempt in latest.values():
        if (attempt.is_reverted or is_rolled_back) and attempt.block < len(blocks):
            if "\n".join(["", *attempt.result, ""]) not in texts[attempt.block]:
                expected = set(attempt.result)
                found = [line for line in blocks[attempt.block] if line in expected]
                culprit = Stage.REMATERIALIZE if is_rolled_back else attempt.stage
                yield _not_restored(culprit, attempt, found)
                return


def _not_restored(stage: str, attempt: Attempt, found: Lines) -> Finding:
    pairs = zip(attempt.result, [*found, "nothing"], strict=False)
    wanted, actual = next((p for p in pairs if p[0] != p[1]), ("no more", "another instruction"))
    message = f"region {attempt.region} has `{actual}` where it had `{wanted}` before it was undone"
    return Finding("invariant", "order not restored", message, stage=stage)


def _check_rollback(trace: Trace, occupancy: int | None) -> Iterator[Finding]:
    remat = trace.rematerialization
    if not remat or not remat.is_rolled_back:
        return

    def broken(rule: str, message: str) -> Finding:
        return Finding(
            "invariant", rule, f"after the rollback, {message}", stage=Stage.REMATERIALIZE
        )

    if None not in (occupancy, remat.original_occupancy) and occupancy != remat.original_occupancy:
        message = f"occupancy is {occupancy}, and it was {remat.original_occupancy}"
        yield broken("occupancy not restored", message)
    if trace.has_rewritten:
        # No dump shows the code between the two stages; the orders above cover every region.
        return
    for index, (old, new) in enumerate(zip(trace.initial, trace.final, strict=False)):
        if changed := list((Counter(new) - Counter(old)) + (Counter(old) - Counter(new))):
            what = "debug values" if changed[0].startswith("DBG_") else "code"
            yield broken(f"{what} not restored", f"bb.{index} differs in `{changed[0]}`")
            return
        early = _debug_values_beside_defs(new, remat.registers)
        # One that follows another instruction goes with that, and any stage may put it first.
        if moved := sorted(early & _debug_values_beside_defs(old[::-1], remat.registers)):
            yield broken("debug values not restored", f"`{moved[0]}` comes before its def")
            return


def _debug_values_beside_defs(block: Lines, registers: list[str]) -> set[str]:
    """Those that directly precede the def of one of the registers, which is their own."""
    early: set[str] = set()
    run: Lines = []
    for line in block:
        if line.startswith("DBG_"):
            run.append(line)
            continue
        defined = line.partition(" = ")[0].partition(".")[0]
        if defined in registers:
            early.update(debug for debug in run if f"{defined}," in debug)
        run = []
    return early
