"""The waves that a function's attributes ask for."""

import re

from ..schedule import Schedule


def _pair(text: str | None) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", text or "")]


def least_waves(schedule: Schedule, wave_size: int) -> int:
    """The occupancy that register allocation will reach whatever the pressure, by spilling."""
    attributes = schedule.attributes
    sizes = _pair(attributes.get("amdgpu-flat-work-group-size"))
    threads = sizes[1] if len(sizes) == 2 and 1 <= sizes[0] <= sizes[1] <= 1024 else 1024
    features = attributes.get("target-features", schedule.config.option("mattr") or "")
    threads_per_round = wave_size * (2 if "+cumode" in features else 4)
    return max(
        [-(-threads // threads_per_round), *_pair(attributes.get("amdgpu-waves-per-eu"))[:1]]
    )


def most_waves(schedule: Schedule) -> int | None:
    """The occupancy before scheduling, capped by what the function asks for."""
    asked = _pair(schedule.attributes.get("amdgpu-waves-per-eu"))[1:2]
    start = schedule.before.occupancy
    return min([start, *filter(None, asked)]) if start else None


def has_dynamic_vgprs(schedule: Schedule) -> bool:
    size = re.search(r"dynamicVGPRBlockSize:\s*([1-9])", schedule.after.header)
    features = schedule.attributes.get("target-features", schedule.config.option("mattr") or "")
    return size is not None or "+dynamic-vgpr" in features
