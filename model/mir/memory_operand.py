"""Memory operands: what an instruction's `:: (load (s32) from %ir.p, addrspace 1)` says.

Follows `MachineMemOperand`, in the syntax of `MIParser.cpp`.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from .lexing import split_outside_brackets

_ACCESS = re.compile(
    r'(?P<words>(?:[a-z_-]+\s+|"[^"]*"\s+|syncscope\("[^"]*"\)\s+)*)'
    r"(?:\((?P<type>[^()]*)\)|(?P<bytes>\d{1,9})|unknown-size)"
    r"(?:\s++(?:from|into|on)\s++(?P<pointer>(?:\s*+\S)*?)"
    r"(?:\s*+(?P<sign>[+-])\s++(?P<offset>\d{1,20}))?)?"
)
_TYPE = re.compile(r"(?:<(\d{1,9}) x )?(p|[a-z]+)(\d{1,9})>?")
_ATOMIC_ORDERINGS = frozenset({"monotonic", "acquire", "release", "acq_rel", "seq_cst"})
_POINTER_BITS = {2: 32, 3: 32, 5: 32, 6: 32, 7: 160, 8: 128, 9: 192}


@dataclass(frozen=True, slots=True)
class MemoryOperand:
    words: frozenset[str]
    """Such as load, store, volatile, invariant and the atomic orderings."""
    size: int | None
    """In bytes; None if unknown."""
    pointer: str
    """An IR value or a pseudo source such as `%stack.0`; empty if unknown."""
    offset: int
    address_space: int
    metadata: dict[str, str]
    """From a kind such as `!tbaa` to its node."""

    @property
    def is_ordered(self) -> bool:
        return "volatile" in self.words or not _ATOMIC_ORDERINGS.isdisjoint(self.words)


@lru_cache(maxsize=1 << 14)
def parse_memory_operand(text: str) -> MemoryOperand | None:
    """None for a form that we do not know."""
    access, *extras = (part.strip() for part in split_outside_brackets(text[1:-1], ","))
    match = _ACCESS.fullmatch(access)
    if not match:
        return None
    fields = {kind: value for kind, _, value in (extra.partition(" ") for extra in extras)}
    pointer, space = match["pointer"] or "", fields.get("addrspace", "")
    return MemoryOperand(
        frozenset(match["words"].split()),
        int(match["bytes"]) if match["bytes"] else _size_of(match["type"] or ""),
        "" if pointer == "unknown-address" else pointer,
        int(match["sign"] + match["offset"]) if match["offset"] else 0,
        int(space) if re.fullmatch(r"\d{1,9}", space) else 0,
        {kind: node for kind, node in fields.items() if kind.startswith("!")},
    )


def _size_of(type_name: str) -> int | None:
    match = _TYPE.fullmatch(type_name)
    if not match:
        return None
    bits = _POINTER_BITS.get(int(match[3]), 64) if match[2] == "p" else int(match[3])
    return (int(match[1] or 1) * bits + 7) // 8


def sync_scopes(text: str) -> list[str]:
    """In the order of first mention, which is how LLVM numbers them."""
    return list(dict.fromkeys(re.findall(r'syncscope\("([^"]*)"\)', text)))
