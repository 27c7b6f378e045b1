"""Generated functions with real LLVM's schedules, and the interpreter's opinion of edits to them."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from gcnfuzz.fuzz.jobs import verify
from gcnfuzz.generators import CPUS, CaseSource, campaign_configs
from gcnfuzz.model import Config, Function, Module, Scheduled
from gcnfuzz.model.mir import has_narrowed_vcc, narrow_vcc

from . import edits
from .interpreter import differs, run
from .mutations import MUTATIONS

_SEEDS = range(4)


@dataclass
class Sample:
    module: Module
    before: Function
    after: Function
    config: Config
    _logs: dict = field(default_factory=dict)

    @property
    def kind(self):
        if any("_vgprcd" in opcode for opcode in _opcodes(self.before) - _opcodes(self.after)):
            return "MFMA rewrite"
        pairs = zip(self.before.blocks, self.after.blocks, strict=True)
        moved = any(len(old.instructions) != len(new.instructions) for old, new in pairs)
        return "rematerialization" if moved else "reordering"

    def outcome(self, after):
        """The prover's answer: proved, refuted, note, undecided or the kind of another finding."""
        verdicts = verify(self.module, self.before, after, self.config)
        kinds = {getattr(verdict, "kind", "undecided") for verdict in verdicts}
        return "refuted" if "wrong-code" in kinds else min(kinds, default="proved")

    def difference(self, after):
        """`differs`, `same`, or `disputed` if it takes a look at an inactive lane to tell."""
        seeds = (seed for seed in _SEEDS if self._differs(after, seed, True))
        opinion = "same"
        for seed in seeds:
            if self._differs(after, seed, False):
                return "differs"
            opinion = "disputed"
        return opinion

    @cached_property
    def _unaliased(self):
        parameters = re.search(rf"@{self.before.name}\(.*", self.module.ir)[0]
        return tuple(f"%ir.{name}" for name in re.findall(r"noalias %(\w+)", parameters))

    def _differs(self, after, seed, sees_inactive):
        settings = seed, self.config.target({}).wave_size, sees_inactive, self._unaliased
        if settings not in self._logs:
            self._logs[settings] = run(self.before, *settings)
        return differs(self._logs[settings], run(after, *settings))


def _opcodes(function):
    return {instruction.opcode for instruction in function.instructions()}


def samples(llvm, seed, per_batch=25):
    """An endless stream, in which half of the schedules do more than reorder."""
    configs = [config for cpu in CPUS for config in campaign_configs(cpu)]
    usual = [config for config in configs if not config.flags]
    rewriting = [config for config in configs if config.rewrites_mfma]
    sources = [CaseSource(seed, choice) for choice in (usual, rewriting, configs)]
    surplus = 0
    for batch in count():
        source, first = sources[batch % len(sources)], 100 * batch
        module, config = source.cases(range(first, first + per_batch)), source.config(first)
        for before, outcome in zip(module.functions, llvm.schedule(module, config), strict=True):
            if not isinstance(outcome, Scheduled):
                continue
            after = edits.without_liveness_flags(outcome.function)
            if any(map(has_narrowed_vcc, after.instructions())):
                before = narrow_vcc(before)
            sample = Sample(module, before, after, config)
            if sample.kind != "reordering" or surplus < 1:
                surplus += 1 if sample.kind == "reordering" else -1
                yield sample


def edited(function, changes, random):
    """Each change that applies to the function, by name, with its result."""
    for change in changes:
        try:
            yield change.__name__, change(function, random)
        except IndexError:
            continue


@dataclass(frozen=True)
class Trial:
    sample: Sample
    mutation: str
    mutant: Function
    difference: str
    outcome: str


def mutation_trials(stream, random):
    """Mutants that the interpreter tells from their input, and the prover's answer to each."""
    for sample in stream:
        if sample.difference(sample.after) != "same":
            continue  # LLVM's own bug would show in every mutant.
        for name, mutant in edited(sample.after, MUTATIONS, random):
            if (difference := sample.difference(mutant)) != "same":
                yield Trial(sample, name, mutant, difference, sample.outcome(mutant))
