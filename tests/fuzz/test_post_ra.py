"""Each property fails on a build whose post-RA scheduler breaks it."""

import sys

import pytest
from checking import checked

from gcnfuzz.fuzz.jobs import verify_files
from gcnfuzz.fuzz.llvm import open_llvm
from support import function_text, gcnfuzz, need_tool, script

RUN = "# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -run-pass=postmisched -o - %s\n"
STORE = (
    "GLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr4, 0, 0, implicit $exec :: (store (s32), addrspace 1)"
)
BODY = f"""
$vgpr4 = V_NOT_B32_e32 $vgpr0, implicit $exec
{STORE}
$vgpr5 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 0, implicit $exec :: (load (s32), addrspace 1)
SCHED_BARRIER 4
$vgpr6 = V_BFREV_B32_e32 $vgpr1, implicit $exec
S_SETPRIO 1
$vgpr7 = V_FFBH_U32_e32 $vgpr1, implicit $exec
DBG_VALUE $vgpr7, $noreg
S_ENDPGM 0, implicit $vgpr5, implicit $vgpr6, implicit $vgpr7, implicit $vgpr0"""
IR = """\
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
define void @f(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %x, ptr addrspace(3) %out) {
  store i32 %x, ptr addrspace(1) %p
  %v = load i32, ptr addrspace(1) %q
  store i32 %v, ptr addrspace(3) %out
  ret void
}
"""


def swap(first, second):
    return rf"(?m)^( .*{first}.*\n)( .*{second}.*\n)", r"\2\1"


def edited(folder, edit, when="true"):
    """Only what that scheduler gives is edited."""
    need_tool("llc-22")
    program = "import re, sys; print(re.sub(*sys.argv[1:], sys.stdin.read()), end='')"
    is_post_ra = "[[ $* =~ (run-pass|stop-after)=postmisched && $* != *post-misched=false* ]]"
    return script(
        folder,
        f"""[ "$1" = --version ] && exec llc-22 "$@"
        in=$(cat)
        {is_post_ra} && {when} || exec llc-22 "$@" <<<"$in"
        llc-22 "$@" <<<"$in" | {sys.executable} -S -c "{program}" '{edit[0]}' '{edit[1]}'
        exit ${{PIPESTATUS[0]}}""",
    )


RENAMED = "V_FFBH_U32_e32 ", "V_FFBL_B32_e32 "
FAULTS = {
    "same_meaning": (swap("GLOBAL_STORE", "GLOBAL_LOAD"), "true"),
    "truthful_flags": ((r"V_NOT_B32_e32 ", "V_NOT_B32_e32 killed "), "true"),
    "barrier_masks": (swap("SCHED_BARRIER", "V_BFREV"), "true"),
    "region_boundaries": (swap("GLOBAL_LOAD.*\\n.*\\n.*", "S_SETPRIO"), "true"),
    "debug_invariance": (RENAMED, "[[ $in != *DBG_VALUE* ]]"),
    "determinism": (RENAMED, "{ rm $0.mark 2>/dev/null || ! touch $0.mark; }"),
}


def test_a_sound_build_passes(llvm, tmp_path):
    (file := tmp_path / "f.mir").write_text(RUN + function_text(BODY))
    results = checked(llvm, file)
    assert (results.status, results.left_out, results.checked[0].passes) == (0, {}, ["post-ra"])


@pytest.mark.parametrize("name", FAULTS)
def test_each_property_can_fail(tmp_path, name):
    body = BODY.replace("DBG_VALUE $vgpr7, $noreg", "") if name == "determinism" else BODY
    (file := tmp_path / "f.mir").write_text(RUN + function_text(body))
    with open_llvm(str(edited(tmp_path, *FAULTS[name]))) as llvm:
        assert (name, "post-ra") in {
            (f.property, f.scheduler) for f in checked(llvm, file).findings
        }


@pytest.mark.parametrize("when", ["true", "[[ $* != *run-pass* ]]"], ids=["alone too", "pipeline"])
def test_wrong_code_is_found_within_the_compile_of_ir(tmp_path, when):
    (file := tmp_path / "f.ll").write_text(IR)
    with open_llvm(str(edited(tmp_path, FAULTS["same_meaning"][0], when))) as llvm:
        (finding,) = (f for f in checked(llvm, file).findings if f.property == "same_meaning")
    assert (finding.kind, finding.scheduler) == ("wrong-code", "post-ra")
    assert finding.message.endswith("(in a full compile)") == (when != "true")


def test_a_register_that_is_not_live_in_may_be_killed(llvm, tmp_path):
    body = """
        bb.0:
          liveins: $vgpr0
          $vgpr1 = V_MOV_B32_e32 $vgpr0, implicit $exec
        bb.1:
          liveins: $vgpr0_vgpr1:0x000000000000000C
          S_NOP 0
        bb.2:
          liveins: $vgpr0_vgpr1
          S_ENDPGM 0, implicit $vgpr0_vgpr1"""
    (file := tmp_path / "f.mir").write_text(RUN + function_text(body))
    assert checked(llvm, file).status == 0


def test_a_call_ends_the_value_of_its_argument(llvm, tmp_path):
    """Half of the store's resource is undefined, and lies where an argument was."""
    run = "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=fiji -mattr=-flat-for-global < %s\n"
    body = "%v = call i32 @g()\nstore volatile i32 %v, ptr addrspace(1) poison\nret void"
    ir = f"declare i32 @g()\ndefine amdgpu_kernel void @k() {{\n{body}\n}}\n"
    (file := tmp_path / "f.ll").write_text(run + ir)
    assert checked(llvm, file).status == 0


def test_verify_takes_allocated_code(tmp_path):
    lines = BODY.split("\n")
    for name, order in {"in": (1, 2, 3), "bad": (1, 3, 2)}.items():
        text = "\n".join([*(lines[at] for at in order), *lines[4:]])
        (tmp_path / f"{name}.mir").write_text(RUN + function_text(text))
    assert verify_files(str(tmp_path / "in.mir"), str(tmp_path / "in.mir")).status == 0
    (finding,) = verify_files(str(tmp_path / "in.mir"), str(tmp_path / "bad.mir")).findings
    assert (finding.kind, finding.scheduler) == ("wrong-code", "post-ra")


def test_a_campaign_finds_stores_shrinks_and_replays_a_post_ra_fault(tmp_path):
    llc = edited(tmp_path, (r"(= V_\w+ )(\$vgpr\d+,)", r"\1killed \2"))
    options = "--llvm", llc, "--cpu", "gfx942", "--flags=", "--seed", 1, "--deep", 0, "--jobs", 1
    run = gcnfuzz("run", *options, "--cases", 40, "--out", tmp_path / "out", "--json")
    (finding,) = (f for f in run.json["findings"] if not f["known"] and f["kind"] != "note")
    assert (run.returncode, finding["pass"], run.json["allocated_cases"] > 5) == (
        1,
        "post-ra",
        True,
    )
    with open_llvm(str(llc)) as llvm:
        assert finding["signature"] in {
            f.signature for f in checked(llvm, finding["path"]).findings
        }
    again = gcnfuzz("run", *options, "--cases", 41, "--out", tmp_path / "out", "--json",
                    "--known", finding["path"], "--known", "built-in")  # fmt: skip
    assert again.returncode == 0
