"""How far into the scheduler the traced cases get."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from ....model.trace import Stage, Trace

_STAGES = {
    "max-occupancy": (Stage.INITIAL, Stage.UNCLUSTERED, Stage.CLUSTERED, Stage.REMATERIALIZE),
    "max-ilp": (Stage.ILP,),
    "max-memory-clause": (Stage.MEMORY_CLAUSE,),
    "coexec": (Stage.ILP, Stage.REMATERIALIZE),
}
_EVENTS = ("a revert", "a kept remat", "a rollback", "an MFMA rewrite")


@dataclass(slots=True)
class Reach:
    seen: Counter[str] = field(default_factory=Counter[str])
    possible: Counter[str] = field(default_factory=Counter[str])

    def add(self, trace: Trace, strategy: str, rewrites: bool) -> None:
        """A stage counts among the cases whose strategy has it, and an event among all."""
        stages = _STAGES.get(strategy, ())
        stages += (Stage.REWRITE,) if rewrites and Stage.REMATERIALIZE in stages else ()
        self.possible.update((*stages, *_EVENTS))
        self.seen.update({*stages_run(trace), *events(trace)})

    def added_to(self, table: dict[str, tuple[int, int]]) -> dict[str, tuple[int, int]]:
        sums = {
            str(row): (seen + self.seen[row], possible + self.possible[row])
            for row in (*Stage, *_EVENTS)
            for seen, possible in [table.get(row, (0, 0))]
        }
        return {row: counts for row, counts in sums.items() if counts[1]}


def stages_run(trace: Trace) -> list[str]:
    """Those that scheduled a region or changed the code. LLVM announces others too."""
    stages = [attempt.stage for attempt in trace.attempts]
    stages += [Stage.REWRITE] if trace.has_rewritten else []
    stages += [Stage.REMATERIALIZE] if trace.rematerialization else []
    return list(dict.fromkeys(stages))


def events(trace: Trace) -> Iterator[str]:
    remat = trace.rematerialization
    happened = (
        any(attempt.is_reverted for attempt in trace.attempts),
        trace.keeps_rematerialization,
        remat is not None and remat.is_rolled_back,
        trace.has_rewritten,
    )
    return (event for event, is_so in zip(_EVENTS, happened, strict=True) if is_so)


def trace_features(trace: Trace, strategy: str) -> set[str]:
    """The path through the stages, each decision, and each reason for a pick."""
    features = {" > ".join([*stages_run(trace), *events(trace)])}
    for attempt in trace.attempts:
        verdict = "reverts" if attempt.is_reverted else "keeps"
        order = "the same order" if attempt.before == attempt.after else "a new order"
        features.add(f"{attempt.stage} {verdict} {order}")
        features.update(
            f"{attempt.stage} picks by {reason} at the {'top' if at_top else 'bottom'}"
            for reason, at_top in {(pick.reason, pick.at_top) for pick in attempt.picks}
            if reason
        )
    if remat := trace.rematerialization:
        aim = "waves" if remat.target_occupancy else "spills"
        count = 1 << len(remat.registers).bit_length()
        features.add(
            f"under {count} remats for {aim}, {'undone' if remat.is_rolled_back else 'kept'}"
        )
    return {f"{strategy}: {feature}" for feature in features}
