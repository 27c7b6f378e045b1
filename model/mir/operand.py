"""Machine operands. Registers are taken apart; every other operand stays text.

Follows `MachineOperand`, in the syntax of `MIParser.cpp`.
"""

import re
from functools import lru_cache

from ..errors import InputError
from ..target import FULL_LANE_MASK, physical_lane_mask, subregister_lane_mask

_REGISTER = re.compile(
    r"(?P<flags>(?:[a-z-]+\s+)*)"
    r"(?P<register>\$[\w$-]+|_(?!\w)|%(?!(?:bb|stack|fixed-stack|const|jump-table|subreg|ir"
    r"|ir-block)\.)[\w$-]+)"
    r"(?:\.(?P<subregister>\w+))?(?:\s*:\s*(?P<class>\w+))?\s*(?P<suffix>\(.*\))?"
)
_INTEGER = re.compile(r"-?\d{1,30}")
# Writes to the null registers vanish, and reads give zero.
_NO_STORAGE = ("_", "$noreg", "$sgpr_null", "$sgpr_null64")
_FLAG_ORDER = (
    "implicit", "implicit-def", "def", "internal", "dead", "killed", "undef", "early-clobber",
    "renamable", "debug-use",
)  # fmt: skip


class Operand:
    """Immutable, and shared between all instructions that spell it the same way."""

    __slots__ = (
        "flags", "immediate", "is_def", "is_implicit", "is_virtual", "lanes", "on_left", "plain",
        "register", "register_class", "subregister", "suffix", "text", "unit",
    )  # fmt: skip

    def __init__(self, text: str, on_left: bool) -> None:
        match = _REGISTER.fullmatch(text)
        if not match and (on_left or not text):
            raise InputError(f"expected a register, not `{text}`" if text else "missing operand")
        flags, register, subregister, register_class, suffix = (
            match.groups("") if match else ("",) * 5
        )
        self.text = text
        self.on_left = on_left
        self.flags = _flag_set(flags)
        self.register: str = "" if register in _NO_STORAGE else register
        """Empty for anything but a real register."""
        self.subregister: str = subregister
        self.register_class: str = register_class
        self.suffix: str = suffix
        self.is_virtual = register.startswith("%")
        self.is_def = on_left or "implicit-def" in self.flags or "def" in self.flags
        self.is_implicit = "implicit" in self.flags or "implicit-def" in self.flags
        self.plain: str = f"{register}.{subregister}" if subregister else register or text
        """The operand without flags, class or type."""
        self.immediate = int(text) if not match and _INTEGER.fullmatch(text) else None
        self.unit, self.lanes = self._locate()
        """Two operands overlap if they have the same unit and common subregister lanes."""

    def _locate(self) -> tuple[str, int]:
        if not self.register:
            return "", 0
        if not self.is_virtual:
            return physical_lane_mask(self.register)
        lane_mask = subregister_lane_mask(self.subregister) if self.subregister else FULL_LANE_MASK
        if lane_mask is None:
            raise InputError(f"`{self.subregister}` is not an AMDGPU subregister index")
        return self.register, lane_mask

    def __repr__(self) -> str:
        return f"Operand({self.text!r})"

    def replace(
        self,
        register: str | None = None,
        subregister: str | None = None,
        register_class: str | None = None,
        flags: frozenset[str] | None = None,
    ) -> "Operand":
        flags = self.flags if flags is None else flags
        subregister = self.subregister if subregister is None else subregister
        register_class = self.register_class if register_class is None else register_class
        words = [flag for flag in _FLAG_ORDER if flag in flags] + sorted(flags - {*_FLAG_ORDER})
        name = (register or self.plain.partition(".")[0]) + (
            f".{subregister}" if subregister else ""
        )
        words.append(name + (f":{register_class}" if register_class else "") + self.suffix)
        return parse_operand(" ".join(words), self.on_left)


@lru_cache(maxsize=1 << 8)
def _flag_set(text: str) -> frozenset[str]:
    """Shared, as a set is as large as the rest of an operand."""
    return frozenset(text.split())


@lru_cache(maxsize=1 << 17)
def parse_operand(text: str, on_left: bool = False) -> Operand:
    return Operand(text.strip(), on_left)
