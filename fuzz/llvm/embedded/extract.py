"""Writes model/target/tables.json.gz from the wheel: `make tables`."""

import gzip
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .locate import library_path
from .wheel import Library, TargetTables

# The wheel holds operand names as numbers only, so they are learnt from known operand lists.
_KNOWN_OPERAND_NAMES = {
    "DS_WRITE2_B32_gfx9": "addr data0 data1 offset0 offset1 gds",
    "GLOBAL_LOAD_DWORD_SADDR": "vdst saddr vaddr offset cpol",
    "BUFFER_STORE_DWORD_OFFEN": "vdata vaddr srsrc soffset offset cpol swz",
    "S_LOAD_DWORD_IMM": "sdst sbase",
    "V_FMA_F32_e64": "vdst src0_modifiers src0 src1_modifiers src1 src2_modifiers src2 clamp omod",
    "V_MFMA_F32_16X16X128_F8F6F4_f4_f4_e64": "vdst src0 src1 src2 cbsz blgp",
    "V_WMMA_F32_16X16X128_F8F6F4_f4_f4_w32_twoaddr": (
        "vdst src0 src1 src2_modifiers src2 matrix_a_fmt matrix_b_fmt"
    ),
    "IMAGE_SAMPLE_V4_V2_gfx12": "vdata vaddr0 vaddr1 rsrc",
}
_FEATURES = (
    "mai-insts", "gfx8-insts", "gfx9-insts", "gfx90a-insts", "gfx940-insts", "gfx950-insts",
    "gfx10-insts", "gfx11-insts", "gfx12-insts", "gfx1250-insts", "vgpr-align2",
    "architected-flat-scratch", "flat-address-space", "xnack-support", "sgpr-init-bug",
)  # fmt: skip
_DEFAULT_CPUS = ("generic", "generic-hsa")
_MOST_REGISTERS = 2048
_LARGEST_WORKGROUP = 1024


def extract_tables() -> dict[str, Any]:
    tables = TargetTables(Library(library_path()))
    names = sorted({*tables.cpu_names(), *_DEFAULT_CPUS})
    models: dict[str, list[str]] = {}
    for name in names:
        models.setdefault(json.dumps(tables.machine_model(tables.subtarget(name, ""))), []).append(
            name
        )
    return {
        **_opcodes(tables),
        "machine_models": {model: " ".join(cpus) for model, cpus in models.items()},
        "pseudo_opcodes": _pseudo_opcodes(tables, names),
        "classes": tables.classes,
        "cpus": {name: _variants(tables, name) for name in names},
    }


def _opcodes(tables: TargetTables) -> dict[str, Any]:
    """Opcodes share rows, and rows share operands to keep the file small."""
    name_ids = {
        name: tables.operand_name_id(tables.opcode_names.index(opcode), index)
        for opcode, names in _KNOWN_OPERAND_NAMES.items()
        for index, name in enumerate(names.split())
    }
    find_operand = tables.operand_finder()
    operands: dict[str, int] = {}
    rows: dict[str, list[str]] = {}
    agpr_forms: dict[str, str] = {}
    for number, opcode in enumerate(tables.opcode_names):
        row = tables.opcode(number)
        for name, name_id in name_ids.items():
            if (index := find_operand(number, name_id)) >= 0:
                row["operands"][index]["name"] = name
        row["operands"] = [
            operands.setdefault(json.dumps(operand), len(operands)) for operand in row["operands"]
        ]
        rows.setdefault(json.dumps(row), []).append(opcode)
        if "mai" in row["traits"] and (form := tables.agpr_form(number)) >= 0:
            agpr_forms[opcode] = tables.opcode_names[form]
    return {
        "operands": [json.loads(operand) for operand in operands],
        # Rows stay text, so that loading decodes only those of the opcodes in use.
        "opcodes": {row: " ".join(names) for row, names in rows.items()},
        "agpr_forms": agpr_forms,
    }


def _pseudo_opcodes(tables: TargetTables, cpus: list[str]) -> dict[str, str]:
    """For each set of CPUs, the opcodes that just these have."""
    owners: dict[str, list[str]] = {}
    for cpu in cpus:
        for opcode in tables.pseudo_opcodes(tables.subtarget(cpu, "")):
            owners.setdefault(opcode, []).append(cpu)
    groups: dict[str, list[str]] = {}
    for opcode, names in owners.items():
        groups.setdefault(" ".join(names), []).append(opcode)
    return {names: " ".join(opcodes) for names, opcodes in groups.items()}


def _variants(tables: TargetTables, name: str) -> list[dict[str, Any]]:
    """The default wave size comes first. A trap handler (any HSA triple) takes SGPRs."""
    default = tables.subtarget(name, "")
    wave_sizes = [""]
    if tables.has_feature(default, "gfx10-insts") and not tables.has_feature(
        default, "gfx1250-insts"
    ):
        wave_sizes.append(",+wavefrontsize64")
    return [_cpu(tables, name, f"{sign}trap-handler{size}") for size in wave_sizes for sign in "+-"]


def _cpu(tables: TargetTables, name: str, features: str) -> dict[str, Any]:
    subtarget = tables.subtarget(name, features)

    def ask(query: str, *arguments: int) -> int:
        return tables.isa_info(subtarget, query, *arguments)

    waves = range(1, ask("getMaxWavesPerEU") + 1)
    wave_size = ask("getWavefrontSize")
    return {
        "wave_size": wave_size,
        "trap_handler": tables.has_feature(subtarget, "trap-handler"),
        "features": [feature for feature in _FEATURES if tables.has_feature(subtarget, feature)],
        "arch_vgprs": ask("getAddressableNumArchVGPRs"),
        "vgpr_steps": _steps(lambda count: ask("getNumWavesPerEUWithNumVGPRs", count, 0)),
        "sgpr_steps": _steps(lambda count: ask("getOccupancyWithNumSGPRs", count)),
        "vgpr_budgets": [ask("getMaxNumVGPRs", count, 0) for count in waves],
        "sgpr_budgets": [ask("getMaxNumSGPRs", count, True) for count in waves],
        "capacity": {
            "sgpr_allocations": [ask("getMaxNumSGPRs", count, False) for count in waves],
            "least_sgprs": [ask("getMinNumSGPRs", count) for count in waves],
            "least_vgprs": [ask("getMinNumVGPRs", count, 0) for count in waves],
            "addressable_vgprs": ask("getAddressableNumVGPRs", 0),
            "lds_bytes": ask("getLocalMemorySize"),
            "lds_granule": tables.lds_granule(subtarget),
            "execution_units": ask("getEUsPerCU"),
            "workgroups": [
                ask("getMaxWorkGroupsPerCU", size)
                for size in range(wave_size, _LARGEST_WORKGROUP + 1, wave_size)
            ],
        },
    }


def _steps(occupancy: Callable[[int], int]) -> list[list[int]]:
    """Pairs of the most registers that reach an occupancy, and that occupancy."""
    most = {occupancy(count): count for count in range(1, _MOST_REGISTERS + 1)}
    return [[count, waves] for waves, count in most.items()]


if __name__ == "__main__":
    text = json.dumps(extract_tables(), separators=(",", ":"))
    Path(sys.argv[1]).write_bytes(gzip.compress(text.encode(), mtime=0))
