"""Target triples. From LLVM 23 on, the architecture may name the CPU: `amdgpu9.50-amd-amdhsa`."""

import re

from ....model import InputError
from ....model.target import cpu_names

IR_TRIPLE = re.compile(r'^([ \t]*target[ \t]+triple[ \t]*=[ \t]*")([^"]*)"', re.MULTILINE)
_ARCHITECTURE = re.compile(r"amdgcn|amdgpu(?:(\d+)(?:\.(\w+))?)?")


def split_triple(triple: str) -> tuple[str, str]:
    """A triple that every LLVM takes, and the CPU that the given one implies, if any."""
    architecture, dash, rest = triple.partition("-")
    match = _ARCHITECTURE.fullmatch(architecture)
    if not match:
        raise InputError(
            f"this is for the target {triple}, and gcnfuzz checks only AMDGPU (amdgcn)"
        )
    # It goes into the RUN lines that we write.
    if not re.fullmatch(r"[\w.-]+", triple, re.ASCII):
        raise InputError(f"{triple!r} is not a target triple")
    major, minor = match.groups("")
    cpu = f"gfx{major}{minor}" if major else ""
    if major and len(minor) < 2:
        family = f"gfx{major}-{minor or ('1' if major == '10' else '')}-generic".replace("--", "-")
        cpu = family if family in cpu_names() else {"8": "gfx802"}.get(major, f"gfx{major}00")
    return "amdgcn" + dash + rest, cpu
