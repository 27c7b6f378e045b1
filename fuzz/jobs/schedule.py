"""Schedules a user's file with the model alone."""

from contextlib import nullcontext
from dataclasses import dataclass, field

from ...model import Failed, Function, InputError, Module, Outcome, Scheduled
from ...properties import check_outcome, check_schedule
from ...properties.comparing import agreement
from ..cases import Case
from ..cases.files import Overrides, Source
from ..llvm import Limits, is_model, open_scheduler
from ..runs import Executor
from ..store.results import Results


@dataclass(slots=True)
class Prediction:
    results: Results = field(default_factory=Results)
    outcomes: dict[Function, Outcome] = field(default_factory=dict)
    output: Module | None = None
    """None unless every function has a schedule."""


def predict_file(
    path: str, overrides: Overrides, model: str = "model", against: str | None = None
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
    with open_scheduler(against, Limits()) if against else nullcontext() as other:
        runs = Executor(Case(module, config), scheduler, other, False)
        checks = (
            [agreement((model, against), against if is_model(against) else model)]
            if against
            else []
        )
        for function, outcome in prediction.outcomes.items():
            verdicts = check_outcome(outcome)
            if isinstance(outcome, Scheduled):
                verdicts = check_schedule(runs.schedule(function, outcome, False), checks)
            prediction.results.add(path, function, verdicts, config)
    prediction.results.cases = len(outcomes)
    if not any(isinstance(outcome, Failed) for outcome in outcomes):
        functions = [outcome.function for outcome in outcomes if isinstance(outcome, Scheduled)]
        prediction.output = Module(module.ir, functions)
    return prediction
