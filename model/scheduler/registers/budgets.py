"""What a function may use, from its CPU and its attributes.

Follows `GCNSubtarget::getMaxNumVGPRs`, `GCNSubtarget::getMaxNumSGPRs`,
`AMDGPUSubtarget::getWavesPerEU` and `AMDGPUSubtarget::getOccupancyWithWorkGroupSizes`.
"""

import math
from dataclasses import dataclass

from ...target import Cpu

Range = tuple[int, int]
_AGPRS = 256


@dataclass(frozen=True, slots=True)
class Budgets:
    cpu: Cpu
    least_waves: int
    most_waves: int
    workgroup_waves: int
    """The occupancy that the workgroup size and the LDS allow."""
    sgprs: int
    vgprs: int
    """With the AGPRs, where they share a file."""
    allocatable_sgprs: int
    allocatable_vgprs: int
    arch_vgpr_share: int
    agpr_share: int
    cautious_sgprs: int
    """The budget that leaves room for the flat scratch registers, needed or not."""


def divide_up(count: int, size: int) -> int:
    return (count + size - 1) // size


def vgpr_granule(cpu: Cpu) -> int:
    return math.gcd(*(most for most, _ in cpu.vgpr_steps[:-1]))


def workgroup_occupancy(cpu: Cpu, sizes: Range, lds_bytes: int) -> int:
    """The most waves per execution unit that workgroups of any size in the range reach."""
    capacity = cpu.capacity
    allocated = divide_up(lds_bytes, capacity.lds_granule) * capacity.lds_granule
    by_lds = capacity.lds_bytes // max(allocated, 1)
    if not by_lds:
        return 1
    small, large = (divide_up(size, cpu.wave_size) for size in sizes)
    many, few = (min(capacity.workgroups[waves - 1], by_lds) for waves in (small, large))
    waves = large * few
    if waves < small * many:
        spare_slots = cpu.max_waves * capacity.execution_units - small * many
        waves = many * (small + min(spare_slots // many, large - small))
    return max(1, min(divide_up(waves, capacity.execution_units), cpu.max_waves))


def waves_per_unit(cpu: Cpu, requested: Range, sizes: Range, lds_bytes: int) -> Range:
    """A request that contradicts the workgroup size is ignored."""
    most = workgroup_occupancy(cpu, sizes, lds_bytes)
    needed = divide_up(divide_up(sizes[1], cpu.wave_size), cpu.capacity.execution_units)
    least = min(needed, most)
    if least <= requested[0] <= min(most, requested[1]) and requested[1] <= cpu.max_waves:
        return requested[0], min(requested[1], most)
    return least, most


def vgpr_budget(cpu: Cpu, waves: Range, requested: int | None) -> int:
    most = cpu.vgpr_budgets[waves[0] - 1]
    if requested is None or requested == most:
        return most
    doubled = requested * 2 if cpu.unified_vgprs else requested
    return min(max(doubled, cpu.capacity.least_vgprs[waves[1] - 1]), most)


def sgpr_budget(cpu: Cpu, waves: Range, requested: int | None, reserved: int) -> int:
    allocation = cpu.capacity.sgpr_allocations[waves[0] - 1]
    if requested and reserved < requested <= allocation:
        if requested >= cpu.capacity.least_sgprs[waves[1] - 1]:
            allocation = requested
    if "sgpr-init-bug" in cpu.features:
        allocation = 96
    return min(allocation - reserved, cpu.sgpr_budgets[waves[0] - 1])


def special_sgprs(cpu: Cpu, has_flat_scratch: bool, has_xnack: bool) -> int:
    """VCC, the XNACK mask and the flat scratch address lie at the end of the allocation."""
    if "gfx10-insts" in cpu.features:
        return 2
    if has_flat_scratch or "architected-flat-scratch" in cpu.features:
        return 6 if "gfx8-insts" in cpu.features else 4
    return 4 if has_xnack else 2


def split_vector_file(cpu: Cpu, vgprs: int, requested_agprs: Range | None) -> Range:
    """How many arch VGPRs and how many AGPRs the function gets."""
    if not cpu.unified_vgprs:
        return vgprs, vgprs if cpu.has_agprs else 0
    least = most = vgprs // 2
    if requested_agprs:
        least, most = min(divide_up(requested_agprs[0], 4) * 4, _AGPRS), requested_agprs[1]
    most = min(max(least, most), vgprs)
    arch_vgprs = min(vgprs - min(least, _AGPRS, most), cpu.arch_vgprs)
    return arch_vgprs, min(vgprs - arch_vgprs, most)
