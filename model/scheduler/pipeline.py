"""The model as a scheduler: each strategy's stages, run on one function.

Follows `GCNScheduleDAGMILive::runSchedStages` in `GCNSchedStrategy.cpp`.
"""

from ..interface import Config, Failed, Outcome, Scheduled
from ..mir import Function, Module, narrow_vcc, renumber
from ..trace import Stage
from .code.printing import print_function
from .code.program import Program
from .code.validity import find_flag_fault
from .errors import LlvmAborts
from .function_info import read_function_info
from .options import Strategy
from .policies import Policy, find_policy
from .stages.rescheduling import reschedule_clustered, schedule_initially
from .stages.run import Run


class Model:
    """Predicts the embedded LLVM from MIR alone. The input must be valid: it is not verified."""

    has_trace = True

    def __init__(self, policy: str | None = None) -> None:
        """`policy` is one of POLICIES. Raises InputError for any other name."""
        self.name = "model" if policy is None else f"model:{policy}"
        self._new_policy = Policy if policy is None else find_policy(policy)

    def schedule(self, module: Module, config: Config, trace: bool = False) -> list[Outcome]:
        """Raises NotModelled if that applies to any of the functions."""
        return [self.predict(module, function, config, trace) for function in module.functions]

    def predict(
        self, module: Module, function: Function, config: Config, trace: bool = False
    ) -> Outcome:
        """For one function of the module. Raises NotModelled."""
        info = read_function_info(module, function, config)
        as_parsed = renumber(narrow_vcc(function) if info.cpu.wave_size == 32 else function)
        program = Program(as_parsed)
        policy = self._new_policy()
        run = Run(info, program, policy.priorities(program), spells_orders=trace)
        run.observer = policy.note_attempt
        events = run.trace if trace else None
        run.trace.initial = [run.spell(ops) for ops in program.blocks]
        try:
            if config.schedules(module.attributes(function)):
                _run_stages(run, policy)
        except LlvmAborts as abort:
            return Failed("crash", abort.message, "", events, abort.rule)
        run.trace.final = [run.spell(ops) for ops in program.blocks]
        if complaint := run.fault or find_flag_fault(program, run.liveness):
            return Failed("invalid-mir", complaint, "", events, complaint)
        return Scheduled(print_function(program, run.liveness, run.occupancy), events)


def _run_stages(run: Run, policy: Policy) -> None:
    options = run.info.options
    if options.strategy is Strategy.MAX_OCCUPANCY:
        schedule_initially(run, Stage.INITIAL)
        if options.rewrites_mfma:
            policy.rewrite_mfmas(run)
        if options.reschedules_unclustered:
            policy.reschedule_unclustered(run)
        if options.reschedules_clustered:
            reschedule_clustered(run)
        policy.rematerialize(run)
    elif options.strategy is Strategy.COEXEC:
        schedule_initially(run, Stage.ILP)
        policy.rewrite_mfmas(run)
        policy.rematerialize(run)
    elif options.strategy is Strategy.MAX_ILP:
        schedule_initially(run, Stage.ILP)
    else:
        schedule_initially(run, Stage.MEMORY_CLAUSE)
