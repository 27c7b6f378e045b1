"""Gives typed MIR the registers for its stack, without which a spill or a frame cannot be built."""

import re
from dataclasses import replace
from typing import Any

import msgspec

from ....model import Config, Function, Module

REPAIR = "repaired: named the stack's registers, which the way to assembly needs"
_INFO = "machineFunctionInfo"
_PLACEHOLDERS = (None, "", "$sp_reg", "$fp_reg", "$private_rsrc_reg")


def with_stack_registers(module: Module, function: Function, config: Config) -> Function:
    """The same function if it lacks none."""
    from ....generators.building.frames import frame_fields  # Slow to load, and seldom needed.

    section, cpu = function.section(_INFO), config.target(module.attributes(function))
    try:
        info: Any = msgspec.yaml.decode(f"info:{section}")["info"] or {}
    except msgspec.DecodeError:
        return function
    if not cpu or not isinstance(info, dict):
        return function
    fields = frame_fields(cpu, info.get("isEntryFunction") is True, cpu.sgpr_budgets[-1])
    usual: dict[str, Any] = msgspec.yaml.decode("\n".join(fields))
    missing = {key: value for key, value in usual.items() if info.get(key) in _PLACEHOLDERS}
    if not missing:
        return function
    header = re.sub(rf"(?m)^{_INFO}:{re.escape(section)}", "", function.header)
    return replace(function, header=header + msgspec.yaml.encode({_INFO: info | missing}).decode())
