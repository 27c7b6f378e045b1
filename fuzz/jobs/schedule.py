"""Schedules a user's file with the model alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...model import Failed, Function, InputError, Module, Outcome, Scheduled
from ...properties import Property, Schedule, check_schedule
from ..cases.files import Overrides, Source
from ..findings import failure_verdicts
from ..llvm import Limits, open_scheduler
from ..store.results import Results


@dataclass(slots=True)
class Prediction:
    results: Results = field(default_factory=Results)
    outcomes: dict[Function, Outcome] = field(default_factory=dict)
    output: Module | None = None
    """None unless every function has a schedule."""


def predict_file(
    path: str, overrides: Overrides, model: str = "model", properties: Sequence[Property] = ()
) -> Prediction:
    """Under the file's first configuration."""
    prediction = Prediction()
    try:
        source = Source.read(path)
        source.require_well_formed()
        config, *others = source.configs(overrides)
        module = source.module_for(config, overrides)
        with open_scheduler(model, Limits()) as scheduler:
            outcomes = scheduler.schedule(module, config, trace=True)
    except InputError as error:
        raise error.in_file(path) from None
    if others:
        source.notices.append(f"scheduled for {config}; --cpu and --flags choose another RUN line")
    prediction.results.notices = source.notices_with_path()
    prediction.outcomes = dict(zip(module.functions, outcomes, strict=True))
    for function, outcome in prediction.outcomes.items():
        verdicts = failure_verdicts(outcome)
        if isinstance(outcome, Scheduled):
            schedule = Schedule(module, function, outcome.function, config, outcome.trace)
            verdicts = check_schedule(schedule, properties)
        prediction.results.add(path, function, verdicts, config)
    prediction.results.cases = len(outcomes)
    if not any(isinstance(outcome, Failed) for outcome in outcomes):
        prediction.output = Module(
            module.ir, [o.function for o in outcomes if isinstance(o, Scheduled)]
        )
    return prediction
