"""The AMDGPU target: opcodes, registers and CPUs."""

from .cpus import Cpu, Steps, cpu_names, find_cpu, occupancy_at
from .machine_models import MachineModel, Timing, TimingChoice, find_machine_model
from .opcodes import (
    Opcode,
    OperandSlot,
    agpr_form,
    find_opcode,
    opcode_names,
    pseudo_opcodes,
    traits_of,
)
from .registers import (
    FULL_LANE_MASK,
    RegisterClass,
    count_words,
    find_class,
    physical_lane_mask,
    register_classes,
    subregister_lane_mask,
)

__all__ = [
    "FULL_LANE_MASK",
    "Cpu",
    "MachineModel",
    "Opcode",
    "OperandSlot",
    "RegisterClass",
    "Steps",
    "Timing",
    "TimingChoice",
    "agpr_form",
    "count_words",
    "cpu_names",
    "find_class",
    "find_cpu",
    "find_machine_model",
    "find_opcode",
    "occupancy_at",
    "opcode_names",
    "physical_lane_mask",
    "pseudo_opcodes",
    "register_classes",
    "subregister_lane_mask",
    "traits_of",
]
