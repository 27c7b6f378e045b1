"""Whole functions, valid by construction."""

from ..model import Module, read_function
from ..model.target import Cpu
from .building.builder import Builder
from .building.frames import frame_fields
from .building.vocabulary import Family
from .choices import Choices
from .limits import budget_of, draw_limits
from .operations import accesses
from .options import Feature, Options
from .structure import allocation, pressure
from .structure.control_flow import ControlFlow


def generate_function(choices: Choices, cpu: Cpu, options: Options, name: str = "f") -> Module:
    """A module of one function: a stretch of high pressure, with quieter code around it."""
    b = Builder(choices, cpu, options)
    flow = ControlFlow(b)
    quiet = [choices.below(options.nodes // 4 + 1) for _ in range(2)]
    flow.write(quiet[0])
    flow.defer(8)
    if choices.percent(75):
        flow.end_region()
    start = pressure.mark(b)
    if choices.percent(25):
        flow.end_region()
    flow.write(options.nodes - sum(quiet))
    if choices.percent(25):
        flow.end_region()
    end = pressure.mark(b)
    if choices.percent(75):
        flow.end_region()
    flow.lone_peak()
    flow.use_deferred()
    flow.write(quiet[1])
    flow.use_deferred()
    flow.regions.read_leftovers(0)
    b.emit("S_ENDPGM 0")
    pressure.aim(b, start, end)
    convention = "" if choices.percent(15) else "amdgpu_kernel "
    if Feature.EXPORTS in b.features and b.vocabulary[Family.EXPORT]:
        convention = "amdgpu_gs "
    fields = _information(b, bool(convention))
    limits = draw_limits(b)
    if Feature.REGISTER_LIMITS in b.features:
        limits = limits.leaving(cpu, *allocation.least_registers(b))
    budget = budget_of(cpu, limits)
    allocation.divide_crowds(b, budget)
    fields += frame_fields(cpu, bool(convention), budget.sgprs)
    function = read_function(f"{_header(b, name, fields)}body: |\n{b.body()}")
    return Module(_definition(b, name, convention, limits.attributes()), [function])


def _definition(b: Builder, name: str, convention: str, attributes: str) -> str:
    choices = b.choices
    pointers = accesses.IR_POINTERS if Feature.IR_POINTERS in b.features else ()
    parameters = [
        f"ptr addrspace(1) {'noalias ' if choices.percent(40) else ''}%{p}" for p in pointers
    ]
    return f"define {convention}void @{name}({', '.join(parameters)}) {attributes} {{ ret void }}\n"


def _information(b: Builder, is_entry: bool) -> list[str]:
    choices = b.choices
    fields = [f"isEntryFunction: {str(is_entry).lower()}"]
    fields += [f"{field}: true" for field in ("memoryBound", "waveLimiter") if choices.percent(10)]
    if is_entry and choices.percent(8):
        fields.append(f"ldsSize: {choices.pick((4096, 16384, 32768))}")
    return fields


def _header(b: Builder, name: str, fields: list[str]) -> str:
    header = f"name: {name}\ntracksRegLiveness: true\n"
    if b.has_calls:
        header += "frameInfo: { adjustsStack: true, hasCalls: true }\n"
    if Feature.STACK in b.features:
        header += "stack:\n  - { id: 0, size: 64, alignment: 16 }\n"
    return f"{header}machineFunctionInfo: {{ {', '.join(fields)} }}\n"
