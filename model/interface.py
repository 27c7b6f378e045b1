"""What every scheduler, real or modelled, is asked and what it answers."""

from dataclasses import dataclass, replace
from typing import Literal, Protocol

from .mir import Function, Module
from .target import Cpu, find_cpu
from .trace import Trace

DEFAULT_TRIPLE = "amdgcn-amd-amdhsa"


def flag_name(flag: str) -> str:
    return flag.lstrip("-").partition("=")[0]


@dataclass(frozen=True, slots=True)
class Pass:
    """What is under test, by the names that LLVM has for it."""

    name: str
    argument: str
    """For `-run-pass`, `-start-before` and `-stop-before`."""
    title: str
    """In a crash's stack, and in the verifier's banner."""
    switches: tuple[str, ...]
    """The flags that turn it off."""
    after_reading: tuple[str, ...]
    """Passes that come first on MIR, so that the verifier can blame the input."""
    stop_after: tuple[str, ...]
    """The flags that end a compile right after it."""

    @property
    def stop_before(self) -> tuple[str, ...]:
        return (f"-stop-before={self.argument}",)


PRE_RA = Pass(
    "pre-ra",
    "machine-scheduler",
    "Machine Instruction Scheduler",
    ("enable-misched",),
    ("liveintervals",),
    # `-stop-after` would also run the passes that AMDGPU attaches to the scheduler.
    ("-amdgpu-enable-pre-ra-optimizations=false", "-stop-before=si-wqm"),
)
POST_RA = Pass(
    "post-ra",
    "postmisched",
    "PostRA Machine Instruction Scheduler",
    ("enable-post-misched",),
    (),
    ("-stop-after=postmisched",),
)
SCHEDULERS = (PRE_RA, POST_RA)
BACK_END = Pass(
    "later", PRE_RA.argument, "", (*PRE_RA.switches, *POST_RA.switches), (), POST_RA.stop_after
)
"""All the way to assembly. Its code is what the last scheduler gives."""


@dataclass(frozen=True, slots=True)
class Config:
    cpu: str = ""
    """Empty for LLVM's default. A function's `target-cpu` attribute overrides it."""
    flags: tuple[str, ...] = ()
    triple: str = DEFAULT_TRIPLE
    scheduler: Pass = PRE_RA
    in_pipeline: bool = False
    """Whether the pass runs within a full compile, and not alone as under `-run-pass`."""

    def __str__(self) -> str:
        return " ".join([self.cpu or "default CPU", *self.flags])

    def option(self, name: str) -> str | None:
        """The value of a flag: empty if it has none, and None if the flag is absent."""
        values = [flag.partition("=")[2] for flag in self.flags if flag_name(flag) == name]
        return values[-1] if values else None

    def is_on(self, name: str, default: bool = False) -> bool:
        value = self.option(name)
        return default if value is None else value.lower() not in ("0", "false")

    def without(self, *flags: str) -> "Config":
        return replace(self, flags=tuple(flag for flag in self.flags if flag not in flags))

    def switched_off(self) -> "Config":
        switches = self.scheduler.switches
        others = [flag for flag in self.flags if flag_name(flag) not in switches]
        return replace(self, flags=(*others, *(f"-{switch}=false" for switch in switches)))

    def for_pass(self, scheduler: Pass, in_pipeline: bool = True) -> "Config":
        return replace(self, scheduler=scheduler, in_pipeline=in_pipeline)

    def target(self, attributes: dict[str, str]) -> Cpu | None:
        """The CPU that a function with these attributes is scheduled for, if we know it."""
        is_hsa = "amdhsa" in self.triple
        name = attributes.get("target-cpu") or self.cpu or ("generic-hsa" if is_hsa else "generic")
        features = attributes.get("target-features", self.option("mattr") or "").split(",")
        wave_size = 64 if "+wavefrontsize64" in features else None
        trap_handler = "+trap-handler" in features or (is_hsa and "-trap-handler" not in features)
        return find_cpu(name, wave_size, trap_handler)

    def strategy(self, attributes: dict[str, str]) -> str:
        """Such as `max-ilp`, or the name given to `-misched`."""
        scheduler = self.option("misched")
        if scheduler and scheduler != "default":
            return scheduler.removeprefix("gcn-")
        named = attributes.get("amdgpu-sched-strategy") or self.option("amdgpu-sched-strategy")
        return named or "max-occupancy"

    def schedules(self, attributes: dict[str, str]) -> bool:
        is_on = any(self.is_on(switch, default=True) for switch in self.scheduler.switches)
        return is_on and "optnone" not in attributes and "-O0" not in self.flags

    @property
    def rewrites_mfma(self) -> bool:
        is_disabled = self.is_on("amdgpu-disable-rewrite-mfma-form-sched-stage", default=True)
        return not is_disabled or self.strategy({}) == "coexec"


@dataclass(frozen=True, slots=True)
class Resources:
    """As the assembly gives them. Only kernels and shaders have an occupancy and spill counts, and
    one that calls an unknown function has a formula for its occupancy, and so None."""

    occupancy: int | None = None
    vgprs: int | None = None
    agprs: int | None = None
    sgprs: int | None = None
    scratch: int | None = None
    vgpr_spills: int | None = None
    sgpr_spills: int | None = None


@dataclass(frozen=True, slots=True)
class Scheduled:
    function: Function
    trace: Trace | None = None
    slower_than: int = 0
    """The limit in CPU seconds that the run passed, if it did."""
    seconds: float = 0
    """Of a slow run, or of a compile to assembly, whose largest function has the time of all."""
    resources: Resources | None = None


@dataclass(frozen=True, slots=True)
class Failed:
    kind: Literal["crash", "invalid-mir", "invalid-input", "not-modelled"]
    message: str
    log: str
    trace: Trace | None = None
    rule: str = ""
    """The assertion, the signal, the limit or the verifier's rule, without names and numbers."""
    stack: tuple[str, ...] = ()
    """The functions that have a name, the innermost first, and then the running pass."""
    registers: tuple[str, ...] = ()
    """Those that the verifier's first report is about."""
    pass_name: str = ""
    """Where a full compile failed."""


Outcome = Scheduled | Failed


class Scheduler(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def has_trace(self) -> bool: ...

    def schedule(self, module: Module, config: Config, trace: bool = False) -> list[Outcome]:
        """One outcome for each function, in order."""
        ...
