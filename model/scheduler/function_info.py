"""Reads what the scheduler must know about a function from its IR, its header and the flags.

Follows `SIMachineFunctionInfo` and `GCNSubtarget`.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from ..interface import Config
from ..mir import Function, Module, sync_scopes
from ..target import Cpu, MachineModel, find_machine_model
from .code.ops import physical_words
from .errors import NotModelled
from .options import Options, read_options
from .registers import budgets
from .registers.budgets import Budgets, Range

_FIELD = re.compile(r"(\w+):[ \t]*(\[[^\]]*\]|'[^']*'|[^,\s{}]*)")
_CONVENTION = re.compile(r"\b(amdgpu_\w+|spir_kernel)\b")
_SHADERS = frozenset(f"amdgpu_{stage}" for stage in ("vs", "ls", "hs", "es", "gs", "ps"))
_KERNELS = ("amdgpu_kernel", "spir_kernel")
_RESERVING_FIELDS = (
    "scratchRSrcReg", "frameOffsetReg", "stackPtrOffsetReg", "sgprForEXECCopy",
    "longBranchReservedReg", "wwmReservedRegs", "vgprForAGPRCopy",
)  # fmt: skip
_KNOWN_FEATURE = re.compile(
    r"[+-](xnack|sramecc|trap-handler|real-true16|wavefrontsize(32|64)|unaligned-access-mode"
    r"|promote-alloca|flat-for-global|load-store-opt)"
    r"|\+(.*-insts?|dpp|gws|permlane.*|s-mem(real)?time|image-.*|.*atomic.*|.*-load-.*|clusters)|"
)
_SCOPES_WITHIN_A_WAVE = ("singlethread", "wavefront", "wavefront-one-as", "singlethread-one-as")
_UNBOUNDED = 1 << 32


@dataclass(frozen=True, slots=True)
class FunctionInfo:
    module: Module
    options: Options
    machine: MachineModel
    budgets: Budgets
    occupancy: int
    """As recorded before scheduling."""
    tolerates_low_occupancy: bool
    """The function is memory-bound or wave-limited."""
    allocatable_words: frozenset[str]
    cluster_words: int
    free_fence_scopes: frozenset[int]
    """The scopes whose fences wait for no load."""

    @property
    def cpu(self) -> Cpu:
        return self.budgets.cpu


def read_function_info(module: Module, function: Function, config: Config) -> FunctionInfo:
    attributes = module.attributes(function)
    options = read_options(config, attributes)
    fields = dict(_FIELD.findall(function.section("machineFunctionInfo")))
    cpu = config.target(attributes)
    machine = cpu and find_machine_model(cpu.name)
    if not cpu or not machine:
        raise NotModelled("a CPU without a machine model in the tables")
    features = attributes.get("target-features", config.option("mattr") or "").split(",")
    if unknown := [feature for feature in features if not _KNOWN_FEATURE.fullmatch(feature)]:
        raise NotModelled(f"the target feature {unknown[0]}")
    block_sizes = (
        attributes.get("amdgpu-dynamic-vgpr-block-size"),
        fields.get("dynamicVGPRBlockSize"),
    )
    if any(size not in (None, "0") for size in block_sizes):
        raise NotModelled("dynamic VGPRs")

    convention = _calling_convention(module, function)
    sizes = _workgroup_sizes(attributes, cpu, convention)
    requested = _pair(attributes, "amdgpu-waves-per-eu", cpu.max_waves) or (1, cpu.max_waves)
    promised_lds = (_pair(attributes, "amdgpu-lds-size", _UNBOUNDED) or (0, 0))[0]
    waves = budgets.waves_per_unit(cpu, requested, sizes, promised_lds)
    workgroup_waves = budgets.workgroup_occupancy(cpu, sizes, _field(fields, "ldsSize", 0))

    def sgpr_budget(has_flat_scratch: bool) -> int:
        has_xnack = "xnack-support" in cpu.features and "-xnack" not in features
        is_flat = has_flat_scratch and "flat-address-space" in cpu.features
        reserved = budgets.special_sgprs(cpu, is_flat, has_xnack)
        return budgets.sgpr_budget(cpu, waves, _number(attributes, "amdgpu-num-sgpr"), reserved)

    sgprs = sgpr_budget(
        convention in _KERNELS
        and ("amdhsa" in config.triple or "mesa" in config.triple)
        and "amdgpu-no-flat-scratch-init" not in attributes
    )
    vgprs = budgets.vgpr_budget(cpu, waves, _number(attributes, "amdgpu-num-vgpr"))
    shares = budgets.split_vector_file(
        cpu, vgprs, _pair(attributes, "amdgpu-agpr-alloc", _UNBOUNDED)
    )
    words = _allocatable_words(cpu, fields, sgprs, vgprs, shares)

    def count(*files: str) -> int:
        return min(
            sum(word.startswith(files) for word in words), options.register_limit or _UNBOUNDED
        )

    allocatable = count("$sgpr", "$vcc"), count("$vgpr")
    return FunctionInfo(
        module,
        options,
        machine,
        Budgets(
            cpu, *waves, workgroup_waves, sgprs, vgprs, *allocatable, *shares, sgpr_budget(True)
        ),
        function.occupancy or workgroup_waves,
        "true" in (fields.get("memoryBound"), fields.get("waveLimiter")),
        words,
        _field(fields, "maxMemoryClusterDWords", 8),
        _free_fence_scopes(module, "gfx10-insts" not in cpu.features),
    )


def _calling_convention(module: Module, function: Function) -> str:
    definition = module.ir_functions.get(function.name)
    head = (
        (module.ir or "")[definition.start : definition.end].partition("@")[0] if definition else ""
    )
    match = _CONVENTION.search(head)
    return match[1] if match else ""


def _field(fields: dict[str, str], name: str, default: int) -> int:
    try:
        return int(fields[name].strip("'\""), 0) if name in fields else default
    except ValueError:
        raise NotModelled(f"the header field `{name}: {fields[name]}`") from None


def _pair(attributes: dict[str, str], name: str, second: int) -> Range | None:
    if name not in attributes:
        return None
    match = re.fullmatch(r"\s*(\d+)\s*(?:,\s*(\d+)\s*)?", attributes[name])
    if not match:
        raise NotModelled(f'the attribute "{name}"="{attributes[name]}"')
    return int(match[1]), int(match[2]) if match[2] else second


def _number(attributes: dict[str, str], name: str) -> int | None:
    pair = _pair(attributes, name, 0)
    return pair[0] if pair else None


def _workgroup_sizes(attributes: dict[str, str], cpu: Cpu, convention: str) -> Range:
    largest = len(cpu.capacity.workgroups) * cpu.wave_size
    sizes = _pair(attributes, "amdgpu-flat-work-group-size", 0)
    if sizes and 1 <= sizes[0] <= sizes[1] <= largest:
        return sizes
    return 1, cpu.wave_size if convention in _SHADERS else largest


def _allocatable_words(
    cpu: Cpu, fields: dict[str, str], sgprs: int, vgprs: int, shares: Range
) -> frozenset[str]:
    named = re.findall(r"\$\w+", " ".join(fields.get(field, "") for field in _RESERVING_FIELDS))
    reserved = {word for register in named for word in physical_words(register)}
    if cpu.has_agprs and not cpu.unified_vgprs and "$" not in fields.get("vgprForAGPRCopy", ""):
        reserved.add(f"$vgpr.{vgprs - 1}")
    return _first_words(sgprs, *shares) - reserved


@lru_cache(maxsize=256)
def _first_words(sgprs: int, vgprs: int, agprs: int) -> frozenset[str]:
    counts = {"$sgpr": sgprs, "$vgpr": vgprs, "$agpr": agprs, "$vcc": 2}
    return frozenset(f"{file}.{word}" for file, count in counts.items() for word in range(count))


@lru_cache(maxsize=4)
def _free_fence_scopes(module: Module, is_workgroup_free: bool) -> frozenset[int]:
    """A fence names its scope by a number, and scopes are numbered as the module mentions them."""
    accesses = (m for f in module.functions for i in f.instructions() for m in i.memory)
    mentioned = sync_scopes((module.ir or "") + "".join(accesses))
    free = (*_SCOPES_WITHIN_A_WAVE, "workgroup") if is_workgroup_free else _SCOPES_WITHIN_A_WAVE
    scopes = dict.fromkeys(["singlethread", "", *mentioned, *free])
    return frozenset(number for number, scope in enumerate(scopes) if scope in free)
