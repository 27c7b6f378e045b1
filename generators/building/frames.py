"""The registers that instruction selection sets aside for the stack. Spills need them."""

from ...model.target import Cpu

SCRATCH_RESOURCE = "$sgpr0_sgpr1_sgpr2_sgpr3"
# These inputs lie past the registers that hold the generator's own arguments.
_FLAT_SCRATCH_INIT = "$sgpr20_sgpr21"
_WAVE_OFFSET = "$sgpr22"


def has_flat_scratch(cpu: Cpu) -> bool:
    """Elsewhere the stack is a buffer, unless a feature asks otherwise."""
    return "architected-flat-scratch" in cpu.features


def reserved_sgprs(cpu: Cpu) -> int:
    """How many `frame_fields` takes from a kernel."""
    return 1 + cpu.wave_size // 32 + (0 if has_flat_scratch(cpu) else 4)


def frame_fields(cpu: Cpu, is_entry: bool, sgprs: int) -> list[str]:
    """For `machineFunctionInfo`, whose defaults are placeholders that no later pass replaces."""
    is_buffer = not has_flat_scratch(cpu)
    fields = [f"scratchRSrcReg: '{SCRATCH_RESOURCE}'"] if is_buffer else []
    if not is_entry:
        fields.append("frameOffsetReg: '$sgpr33'")
    fields.append("stackPtrOffsetReg: '$sgpr32'")
    if is_entry and is_buffer:
        fields.append(
            f"argumentInfo: {{ privateSegmentBuffer: {{ reg: '{SCRATCH_RESOURCE}' }}, "
            f"flatScratchInit: {{ reg: '{_FLAT_SCRATCH_INIT}' }}, "
            f"privateSegmentWaveByteOffset: {{ reg: '{_WAVE_OFFSET}' }} }}"
        )
    words = cpu.wave_size // 32
    first = sgprs // words * words - words
    exec_copy = "_".join(f"sgpr{first + word}" for word in range(words))
    return [*fields, f"sgprForEXECCopy: '${exec_copy}'"]
