"""Whole functions, valid by construction."""

from ..model import Module, read_function
from ..model.target import Cpu
from . import pressure
from .builder import Builder
from .choices import Choices
from .control_flow import ControlFlow
from .options import Options

_WORKGROUP_SIZES = ("1,256", "64,64", "1,256", "512,512", "1,1024")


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
    flow.use_deferred()
    flow.write(quiet[1])
    flow.use_deferred()
    flow.regions.read_leftovers(0)
    b.emit("S_ENDPGM 0")
    pressure.aim(b, start, end)
    convention, attributes, information = _properties(b)
    header = f"name: {name}\ntracksRegLiveness: true\nmachineFunctionInfo: {{ {information} }}\n"
    ir = f"define {convention}void @{name}() {attributes} {{ ret void }}\n"
    return Module(ir, [read_function(f"{header}body: |\n{b.body()}")])


def _properties(b: Builder) -> tuple[str, str, str]:
    """The calling convention, the IR attributes and the machine function's own fields."""
    choices = b.choices
    size = choices.pick(_WORKGROUP_SIZES[:3] if b.options.spills else _WORKGROUP_SIZES)
    attributes = f'"amdgpu-flat-work-group-size"="{size}"'
    if choices.percent(30):
        least = 1 if b.options.spills else choices.pick((1, 1, 2, 4))
        attributes += f' "amdgpu-waves-per-eu"="{least},{choices.between(least, b.cpu.max_waves)}"'
    is_kernel = not choices.percent(15)
    information = f"isEntryFunction: {str(is_kernel).lower()}"
    for field in ("memoryBound", "waveLimiter"):
        information += f", {field}: true" * choices.percent(6)
    if is_kernel and choices.percent(8):
        information += f", ldsSize: {choices.pick((4096, 16384, 32768))}"
    return "amdgpu_kernel " * is_kernel, attributes, information
