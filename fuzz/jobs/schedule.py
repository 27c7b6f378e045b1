"""Schedules a user's file with the model alone."""

from contextlib import nullcontext
from dataclasses import dataclass, field

from ...model import PRE_RA, Config, Failed, Function, InputError, Module, Outcome, Scheduled
from ...properties import check_outcome, check_schedule
from ...properties.comparing import agreement
from ..cases import Case
from ..cases.files import Overrides, Source, as_mir
from ..llvm import EmbeddedLlvm, Limits, is_model, open_scheduler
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
        config, *others = source.configs(overrides)
        if source.ir is None:
            source.require_well_formed()
            module = source.module_for(config, overrides)
        else:
            module, config = _lowered(source, overrides)
        if config.scheduler != PRE_RA:
            raise InputError(
                "this is past register allocation, and the model is of the scheduler before it"
            )
        with open_scheduler(model, Limits()) as scheduler:
            outcomes = scheduler.schedule(module, config, trace=True)
    except InputError as error:
        raise error.in_file(path) from None
    if others:
        source.notices.append(f"scheduled for {config}; --cpu and --flags choose another RUN line")
    prediction.results.notices = source.notices_with_path()
    prediction.outcomes = dict(zip(module.functions, outcomes, strict=True))
    with open_scheduler(against, Limits()) if against else nullcontext() as other:
        case = Case(module, config)
        runs = Executor(case, scheduler, other and Executor(case, other, None, False), False)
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


def _lowered(source: Source, overrides: Overrides) -> tuple[Module, Config]:
    """By the LLVM that the model predicts."""
    with EmbeddedLlvm(Limits()) as llvm:
        whole = next(source.cases([llvm], overrides))
    if "-O0" in whole.config.flags:
        raise InputError("no scheduler runs at -O0")
    case = as_mir(whole.module, whole.config)
    return case.module, case.config
