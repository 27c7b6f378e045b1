import gzip
import json
import re
import subprocess
import sys

import pytest

from gcnfuzz.fuzz.llvm.occupancy import occupancies
from gcnfuzz.model import Config
from gcnfuzz.model.target import (
    agpr_form,
    count_words,
    cpu_names,
    find_class,
    find_cpu,
    find_opcode,
    occupancy_at,
    opcode_names,
    physical_lane_mask,
    register_classes,
    subregister_lane_mask,
)
from support import ROOT, function_text, need_tool


def test_the_tables_are_those_of_the_wheel(tmp_path):
    need_tool("nm")
    fresh = tmp_path / "tables.json.gz"
    subprocess.run([sys.executable, "-m", "gcnfuzz.fuzz.llvm.embedded.extract", fresh], check=True)
    committed = ROOT / "model/target/tables.json.gz"
    tables = [json.loads(gzip.decompress(file.read_bytes())) for file in (fresh, committed)]
    is_current = tables[0] == tables[1]
    assert is_current, "run `make tables`"


def test_every_opcode_and_class_is_there():
    assert len(list(opcode_names())) == 55_781
    assert len(register_classes()) == 889
    load = find_opcode("GLOBAL_LOAD_DWORD_SADDR")
    assert {"load", "flat-global"} <= load.traits
    assert load.positions == {"vdst": 0, "saddr": 1, "vaddr": 2, "offset": 3, "cpol": 4}
    assert find_opcode("V_ADDC_U32_e32").implicit_defs == ("$vcc",)
    assert find_opcode("V_FMAC_F32_e32").operands[3].tied_to == 0
    assert agpr_form("V_MFMA_F32_4X4X1F32_vgprcd_e64") == "V_MFMA_F32_4X4X1F32_e64"
    assert find_opcode("V_OF_THE_FUTURE") is None


@pytest.mark.parametrize(
    ("name", "bank", "words"),
    [("vgpr_16", "vgpr", 1), ("av_96_align2", "av", 3), ("areg_1024", "agpr", 32),
     ("sreg_64_xexec", "sgpr", 2), ("vreg_2048_of_the_future", "vgpr", 64)],
)  # fmt: skip
def test_classes(name, bank, words):
    assert (find_class(name).bank, find_class(name).words) == (bank, words)


def test_lane_masks():
    assert subregister_lane_mask("sub1_sub2") == 0b111100
    assert subregister_lane_mask("sub1_hi16") == 0b1000
    assert subregister_lane_mask("lo16") == 0b1
    assert physical_lane_mask("$vgpr2_vgpr3") == ("$vgpr", 0b11110000)
    assert physical_lane_mask("$vgpr1_hi16") == ("$vgpr", 0b1000)
    assert physical_lane_mask("$exec_hi") == ("$exec", 0b1100)
    assert physical_lane_mask("$vcc") == ("$vcc", 0b1111)
    assert [count_words(lane_mask) for lane_mask in (0, 0b10, 0b11, 0b0110, 0b110011)] == [
        0,
        1,
        1,
        2,
        2,
    ]


def variants():
    """Every CPU as it is by default, and one of each family in its other modes."""
    for name in cpu_names():
        if name != "generic":
            yield find_cpu(name), "amdgcn-amd-amdhsa"
    for name in ("generic", "tahiti", "bonaire", "tonga", "gfx900", "gfx908", "gfx942"):
        yield find_cpu(name, trap_handler=False), "amdgcn"
    for name in ("gfx1010", "gfx1030", "gfx1100", "gfx1150", "gfx1201"):
        yield find_cpu(name, wave_size=64), "amdgcn-amd-amdhsa"


def test_occupancy_on_both_sides_of_every_step(embedded):
    for cpu, triple in variants():
        expected = {
            (bank, count): occupancy_at(steps, count)
            for bank, steps in (("vgpr", cpu.vgpr_steps), ("sgpr", cpu.sgpr_steps))
            for count in {120, *(most + over for most, _ in steps[:-1] for over in (0, 1))}
        }
        assert occupancies(embedded, cpu, triple, list(expected)) == expected, cpu


def test_budgets_at_every_occupancy(embedded):
    """The trace shows them as critical limits, which are three less and at most the allocatable."""
    for cpu, triple in variants():
        waves = range(1, cpu.max_waves + 1)
        ir = "".join(f'  define amdgpu_kernel void @f{n}() "amdgpu-flat-work-group-size"="1,32" {{ ret void }}\n' for n in waves)  # fmt: skip
        header = "machineFunctionInfo: {{ occupancy: {} }}\n"
        functions = [function_text("S_NOP 0\nS_NOP 1", f"f{n}", header.format(n)) for n in waves]
        flags = [f"-mattr=+wavefrontsize{cpu.wave_size}", "-debug-only=machine-scheduler"]
        request = {
            "head": f"--- |\n{ir}".encode(),
            "functions": [text.encode() for text in functions],
            "names": [b"f%d" % n for n in waves],
            "scopes": [],
            "passes": ["liveintervals", "machine-scheduler"],
            "triple": triple,
            "flags": flags if cpu.name.startswith("generic") else [*flags, f"-mcpu={cpu.name}"],
            "seconds": [10] * len(waves),
            "memory": 0,
        }
        log = "".join(log.decode() for _, _, log in embedded._ask(request))
        limits = re.findall(r"VGPRCriticalLimit = (\d+), VGPRExcessLimit = (\d+), SGPRCriticalLimit = (\d+), SGPRExcessLimit = (\d+)", log)  # fmt: skip
        assert len(limits) == cpu.max_waves, cpu
        for vgprs, sgprs, row in zip(cpu.vgpr_budgets, cpu.sgpr_budgets, limits, strict=True):
            vgpr_critical, vgpr_excess, sgpr_critical, sgpr_excess = map(int, row)
            assert vgpr_critical == min(vgprs - 3, vgpr_excess), cpu
            assert sgpr_critical == min(sgprs - 3, sgpr_excess), cpu


def test_steps_are_measured_from_the_llvm_under_test(embedded, llc22):
    config = Config("gfx942")
    cpu = config.target({})
    assert embedded.measured(cpu, config).occupancy(88, 1) == 7
    assert llc22.measured(cpu, config).occupancy(88, 1) == 8


def test_agprs_share_the_file_only_from_gfx90a_on():
    assert find_cpu("gfx908").occupancy(0, 61, 64) == 4
    assert find_cpu("gfx90a").occupancy(0, 61, 64) == 4
    assert find_cpu("gfx90a").occupancy(0, 61, 65) == 3
    assert find_cpu("gfx908").occupancy(0, 61, 3) == 4
