"""Register classes, and the lane masks of subregisters and of physical registers.

Like LLVM's `LaneBitmask`, a lane mask has a bit for each subregister lane, which is 16 bits of a
register. So a 32-bit word has two. They have nothing to do with the lanes of a wave.

Follows `TargetRegisterClass` and the subregister indices of `SIRegisterInfo.td`.
"""

import re
from dataclasses import dataclass
from functools import cache

from .tables import tables

FULL_LANE_MASK = -1
"""A whole virtual register, whatever its width."""

_SUBREGISTER_PART = re.compile(r"(?:sub(\d+)(?:_(lo|hi)16)?|(lo|hi)16)(?:_|$)")
_NUMBERED_PART = re.compile(r"(sgpr|vgpr|agpr|ttmp)(\d+)(?:_(lo|hi)16)?(?:_|$)")
_NAMED_REGISTER = re.compile(r"(.*?)(?:_(lo|hi))?(?:_(lo|hi)16)?")
_ONE_WORD = frozenset({"scc", "mode", "m0", "sgpr_null", "asynccnt", "tensorcnt"})
_HALVES = {"lo": 0b01, "hi": 0b10, "": 0b11, None: 0b11}


@dataclass(frozen=True, slots=True)
class RegisterClass:
    name: str
    bits: int
    bank: str
    """sgpr, vgpr, agpr, av (either vector bank) or mixed."""
    copy_cost: int = 1
    allocatable: bool = True
    weight: int = 0
    pressure_sets: str = ""
    """The banks to which LLVM's generic pressure tracker adds the weight of a live register."""

    @property
    def words(self) -> int:
        return (self.bits + 31) // 32

    @property
    def lane_mask(self) -> int:
        return 0b01 if self.bits == 16 else (1 << 2 * self.words) - 1


@cache
def register_classes() -> dict[str, RegisterClass]:
    return {row["name"]: RegisterClass(**row) for row in tables()["classes"]}


@cache
def find_class(name: str) -> RegisterClass | None:
    """Classes of other LLVM versions follow the naming scheme, which gives bank and width."""
    if known := register_classes().get(name):
        return known
    if match := re.match(r"(sreg|sgpr|vreg|vgpr|areg|agpr|av)_(?:lo)?(\d{1,4})(?!\d)", name):
        bank = "av" if match[1] == "av" else match[1][0] + "gpr"
        return RegisterClass(name, int(match[2]), bank)
    return None


@cache
def subregister_lane_mask(index: str) -> int | None:
    """None for a name that is no AMDGPU subregister index."""
    if _SUBREGISTER_PART.sub("", index):
        return None
    lane_mask = 0
    for word, half, only_half in _SUBREGISTER_PART.findall(index):
        if len(word) > 2:
            return None
        lane_mask |= _HALVES[half or only_half] << 2 * int(word or 0)
    return lane_mask


@cache
def physical_lane_mask(register: str) -> tuple[str, int]:
    """The register file and a lane mask in it: `$vgpr2_vgpr3` is words 2 and 3 of `$vgpr`."""
    name = register[1:]
    parts = _NUMBERED_PART.findall(name)
    if parts and not _NUMBERED_PART.sub("", name) and all(len(part[1]) <= 4 for part in parts):
        return "$" + parts[0][0], sum(_HALVES[half] << 2 * int(word) for _, word, half in parts)
    match = _NAMED_REGISTER.fullmatch(name)
    assert match
    base, word, half = match.groups()
    if word or half or base in _ONE_WORD:
        return "$" + base, _HALVES[half] << (2 if word == "hi" else 0)
    return "$" + base, 0b1111


def count_words(lane_mask: int) -> int:
    """The 32-bit registers that the subregister lanes occupy."""
    low_halves = (1 << (lane_mask.bit_length() + 1 & ~1)) // 3
    return ((lane_mask | lane_mask >> 1) & low_halves).bit_count()
