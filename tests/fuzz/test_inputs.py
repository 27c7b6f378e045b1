"""Files as users have them, bad files, RUN lines, limits and gcnfuzz.toml."""

import re

import pytest
from checking import BUG, GOOD, RUN, checked

from gcnfuzz.fuzz.inputs.run_lines import read_run_lines
from gcnfuzz.model import Config
from support import CORPUS, function_text, gcnfuzz, need_tool


@pytest.mark.parametrize(
    "content",
    [
        BUG.replace("\n", "\r\n").encode(),
        b"\xef\xbb\xbf" + BUG.encode(),
        BUG.replace("\n    ", "\n\t\t").replace("\n  ", "\n\t").encode(),
        BUG.replace("\n", "  \n").encode().removesuffix(b"...  \n").rstrip(),
        BUG.replace("    %3:", "    ; CHECK: %9 = X {{.*}}\n\n# CHECK: y\n    %3:").encode(),
        BUG.replace(" -mcpu=gfx908", " \\\n# RUN:   --mcpu gfx908").encode(),
        re.sub(r"--- \|.*?\.\.\.\n", "", BUG, flags=re.DOTALL).encode(),
        BUG.replace("# Invalid", "# Gr\xf6\xdfe. Invalid").encode("latin-1"),
        BUG.replace("amdgcn-amd-amdhsa -mcpu=gfx908", "amdgpu9.08-amd-amdhsa").encode(),
    ],
    ids=["crlf", "bom", "tabs", "no-end", "comments", "continued", "no-ir", "latin-1", "triple"],
)
def test_files_as_people_save_them(llvm, tmp_path, content):
    file = tmp_path / "odd 'name' $(x) [1].mir"
    file.write_bytes(content)
    results, clean = checked(llvm, file), checked(llvm, CORPUS / "dead-lane-def-sunk.mir")
    assert results.errors == []
    assert [(f.signature, f.config) for f in results.findings] == [
        (f.signature, f.config) for f in clean.findings
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GOOD.encode(), r"f\.mir:1: .*give --cpu"),
        (BUG[: BUG.index("V_ADD_U32_e32 %1") + 18].encode(), r"f\.mir:\d+: function f: "),
        (BUG[: BUG.index("body")].encode(), "cut short"),
        (b"", "empty"),
        (BUG.encode("utf-16"), "UTF-16"),
        (RUN.replace("amdgcn", "x86_64").encode() + GOOD.encode(), r"f\.mir:1: .*x86_64"),
        ((RUN + GOOD.replace("COPY", "COPPY")).encode(), r"f\.mir:8: function f: unknown machine"),
        (
            (RUN + GOOD.replace("tracksRegLiveness", "trackRegLiveness")).encode(),
            "trackRegLiveness",
        ),
    ],
    ids=["no-cpu", "cut-in-line", "cut-in-header", "empty", "utf-16", "x86", "opcode", "key"],
)
def test_bad_input_gets_one_line_and_status_2(tmp_path, content, message):
    (tmp_path / "f.mir").write_bytes(content)
    run = gcnfuzz("check", "f.mir", cwd=tmp_path)
    assert (run.returncode, run.stdout) == (2, "")
    assert len(run.stderr.splitlines()) == 1
    assert re.search(message, run.stderr), run.stderr


def test_run_lines_give_each_distinct_configuration_and_no_dangerous_flag():
    lines = read_run_lines(
        "# RUN: not --crash llc -mtriple amdgcn -run-pass machine-scheduler %s -o /dev/null 2>&1|FileCheck %s -mcpu=x\n"
        "# RUN: llc -mtriple=amdgcn -passes=machine-scheduler -debug-only=machine-scheduler %s\n"
        "; RUN: llc -mtriple=amdgpu9.50-amd-amdhsa -stress-regalloc 8 -load=evil.so -info-output-file=x \\\n"
        "; RUN:   '-amdgpu-x=$(touch y)' -stop-after=greedy,0 --misched-cluster=false < %s; rm -r .\n"
        "# RUN: opt -mcpu=gfx900 %s\n"
    )  # fmt: skip
    assert lines.configs == [
        Config("", (), "amdgcn"),
        Config("gfx950", ("-stress-regalloc=8", "-misched-cluster=false")),
    ]
    assert lines.ignored == ["-load=evil.so", "-info-output-file=x", "-amdgpu-x=$(touch y)"]


def test_defaults_come_from_the_settings_file(tmp_path):
    (tmp_path / "f.mir").write_text((CORPUS / "iterative-ilp-undef-flags.mir").read_text())
    settings = tmp_path / "gcnfuzz.toml"
    settings.write_bytes(
        f'\ufeffjobs = 1\r\n[check]\r\nllvm = "{need_tool("llc-22")}"\r\n'.encode()
    )
    assert gcnfuzz("check", "f.mir", cwd=tmp_path).returncode == 1
    assert gcnfuzz("check", "f.mir", "--llvm", "embedded", cwd=tmp_path).returncode == 0
    settings.write_text("lvm = 1")
    run = gcnfuzz("check", "f.mir", cwd=tmp_path)
    assert (run.returncode, run.stderr) == (
        2,
        "error: gcnfuzz.toml: no command has an option `lvm`\n",
    )


def test_an_error_in_ir_names_its_line(llvm, tmp_path):
    (tmp_path / "bad.ll").write_text("define void @f() {\n  %x = add i32 1, 2\n  nonsense\n}\n")
    (error,) = checked(llvm, tmp_path / "bad.ll", cpu="gfx942").errors
    assert re.search(r"bad\.ll:3: .* this IR: expected instruction opcode$", error), error


def test_named_registers_give_the_same_finding(embedded, tmp_path):
    original = CORPUS / "mfma-agpr-into-vgpr-operand.mir"
    (tmp_path / "f.mir").write_text(re.sub(r"%(\d+)", r"%value\1", original.read_text()))
    named, numbered = (checked(embedded, file) for file in (tmp_path / "f.mir", original))
    assert [f.signature for f in named.findings] == [f.signature for f in numbered.findings] != []
    body = "S_NOP 0, implicit-def %a:vgpr_32\nS_ENDPGM 0, implicit %a"
    (tmp_path / "f.mir").write_text(RUN + function_text(body))
    assert checked(embedded, tmp_path / "f.mir").status == 0


@pytest.mark.parametrize("unusable", ["-mcpu=gfx9999", "-mcpu=gfx908 -amdgpu-next-year"])
def test_a_run_line_that_llvm_refuses_does_not_hide_the_next(llvm, tmp_path, unusable):
    (tmp_path / "f.mir").write_text(f"# RUN: llc -mtriple=amdgcn {unusable} %s\n{BUG}")
    results = checked(llvm, tmp_path / "f.mir")
    assert (len(results.errors), results.status) == (1, 1)
