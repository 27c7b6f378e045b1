"""Whole functions, valid by construction."""

from ..model import Module, read_function
from ..model.target import Cpu
from .building.builder import Builder
from .building.vocabulary import Family
from .choices import Choices
from .operations import accesses
from .options import Feature, Options
from .structure import pressure
from .structure.control_flow import ControlFlow

_WORKGROUP_SIZES = ("1,256", "64,64", "1,256", "512,512", "1,1024")
_LIMITS = {
    "amdgpu-num-vgpr": (32, 64, 100, 128),
    "amdgpu-num-sgpr": (48, 64, 96),
    "amdgpu-agpr-alloc": (0, 32, 128),
}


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
    function = read_function(f"{_header(b, name, bool(convention))}body: |\n{b.body()}")
    return Module(_definition(b, name, convention), [function])


def _definition(b: Builder, name: str, convention: str) -> str:
    choices = b.choices
    size = choices.pick(_WORKGROUP_SIZES[:3] if b.options.spills else _WORKGROUP_SIZES)
    attributes = f'"amdgpu-flat-work-group-size"="{size}"'
    if choices.percent(30):
        least = 1 if b.options.spills else choices.pick((1, 1, 2, 4))
        attributes += f' "amdgpu-waves-per-eu"="{least},{choices.between(least, b.cpu.max_waves)}"'
    for attribute, values in _LIMITS.items() if Feature.REGISTER_LIMITS in b.features else ():
        value = choices.pick(values)
        if choices.percent(50):
            attributes += f' "{attribute}"="{value}"'
    pointers = accesses.IR_POINTERS if Feature.IR_POINTERS in b.features else ()
    parameters = [
        f"ptr addrspace(1) {'noalias ' if choices.percent(40) else ''}%{p}" for p in pointers
    ]
    return f"define {convention}void @{name}({', '.join(parameters)}) {attributes} {{ ret void }}\n"


def _header(b: Builder, name: str, is_entry: bool) -> str:
    choices = b.choices
    information = f"isEntryFunction: {str(is_entry).lower()}"
    for field in ("memoryBound", "waveLimiter"):
        if choices.percent(10):
            information += f", {field}: true"
    if is_entry and choices.percent(8):
        information += f", ldsSize: {choices.pick((4096, 16384, 32768))}"
    stack = (
        "stack:\n  - { id: 0, size: 64, alignment: 16 }\n" if Feature.STACK in b.features else ""
    )
    return (
        f"name: {name}\ntracksRegLiveness: true\n{stack}machineFunctionInfo: {{ {information} }}\n"
    )
