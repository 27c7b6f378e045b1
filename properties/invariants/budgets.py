"""What a function's attributes and features say about its occupancy."""

import re

from ...model.target import Cpu
from ..schedule import Schedule

_RESIZES_VGPR_FILE = re.compile(r"vgprs\b|\+dynamic-vgpr")


def _pair(text: str | None) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", text or "")]


def _features(schedule: Schedule) -> str:
    return schedule.attributes.get("target-features", schedule.config.option("mattr") or "")


def least_waves(schedule: Schedule, wave_size: int) -> int:
    """The occupancy that register allocation will reach whatever the pressure, by spilling."""
    attributes = schedule.attributes
    sizes = _pair(attributes.get("amdgpu-flat-work-group-size"))
    work_items = sizes[1] if len(sizes) == 2 and 1 <= sizes[0] <= sizes[1] <= 1024 else 1024
    work_items_per_round = wave_size * (2 if "+cumode" in _features(schedule) else 4)
    return max(
        [-(-work_items // work_items_per_round), *_pair(attributes.get("amdgpu-waves-per-eu"))[:1]]
    )


def most_waves(schedule: Schedule) -> int | None:
    """The occupancy before scheduling, capped by what the function asks for."""
    asked = _pair(schedule.attributes.get("amdgpu-waves-per-eu"))[1:2]
    start = schedule.before.occupancy
    return min([start, *filter(None, asked)]) if start else None


def cpu_with_known_steps(schedule: Schedule) -> Cpu | None:
    """None also under dynamic VGPRs or a feature that gives the CPU another register file, as the
    steps are measured without them."""
    cpu, features = schedule.measured_cpu, _features(schedule)
    is_dynamic = re.search(r"dynamicVGPRBlockSize:\s*[1-9]", schedule.after.header)
    if not cpu or is_dynamic or _RESIZES_VGPR_FILE.search(features):
        return None
    return None if "+gfx90a-insts" in features and not cpu.unified_vgprs else cpu
