"""Files and folders as users have them, bad files, pastes, limits and gcnfuzz.toml."""

import gc
import os
import re
import signal
import subprocess
import sys
import textwrap
from functools import cache
from pathlib import Path

import pytest
import typer
from checking import BUG, GOOD, RUN, checked

from gcnfuzz.fuzz.cases.files import Source, find_files, find_inputs, limits
from gcnfuzz.fuzz.cases.files.flags import is_safe
from gcnfuzz.fuzz.cases.files.run_lines import read_run_lines
from gcnfuzz.fuzz.causes import read_known
from gcnfuzz.fuzz.cli.app import app, main
from gcnfuzz.model import InputError
from support import CORPUS, DATA, Run, function_text, gcnfuzz, need_tool

KERNELS = """
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %c = icmp ult i32 %t, %n
  br i1 %c, label %then, label %end
then:
  store i32 %t, ptr addrspace(1) %p
  br label %end
end:
  ret void
}
define float @g(float %x) {
  %y = fadd float %x, %x
  ret float %y
}
"""
PORTABLE = (
    "define i64 @f(ptr %p) {\n  %v = load i32, ptr %p\n  %w = zext i32 %v to i64\n  ret i64 %w\n}\n"
)
GFX942 = ("-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942")
COMMANDS = (
    ["check", "f.mir"],
    ["check", "f.mir", "--llvm", "llc-22"],
    ["shrink", "f.mir", "-o", "out.mir"],
    ["schedule", "f.mir", "-o", "out.mir"],
    ["verify", "f.mir", CORPUS / "dead-lane-def-sunk.mir"],
    ["verify", CORPUS / "dead-lane-def-sunk.mir", "f.mir"],
)


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(sys, "stderr", sys.stderr)
    monkeypatch.setattr(gc, "set_threshold", lambda *_: None)

    def run(*arguments):
        if "llc-22" in arguments:
            need_tool("llc-22")
        monkeypatch.setattr(sys, "argv", ["gcnfuzz", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return Run(ending.value.code, *capfd.readouterr())

    return run


def assert_refused(run, message):
    assert (run.returncode, run.stdout) == (2, "")
    assert re.fullmatch(f"error: {message}.*\n", run.stderr), run.stderr


def assert_all_refuse(command, content, message, commands=COMMANDS):
    Path("f.mir").write_bytes(content if isinstance(content, bytes) else content.encode())
    for arguments in commands:
        assert_refused(command(*arguments), rf"f\.mir{message}")
    assert [file.name for file in Path().iterdir()] == ["f.mir"]
    if commands is COMMANDS:
        with pytest.raises(InputError, match=rf"f\.mir{message}"):
            read_known(["f.mir"])


@cache
def printed(ir, *flags, llc="llc-22"):
    arguments = [need_tool(llc), *flags, "-o", "-"]
    return subprocess.run(arguments, input=ir, capture_output=True, text=True, check=True).stdout


def line_with(text, part):
    return text[: text.index(part)].count("\n") + 1


def with_register_table(text):
    classes = dict(re.findall(r"%(\d+)(?:\.\w+)?:(\w+)", text))
    rows = "".join(f"  - {{ id: {n}, class: {name} }}\n" for n, name in classes.items())
    bare = re.sub(r"(%[\w.]+):\w+", r"\1", text)
    return bare.replace("body:", f"registers:\n{rows}body:")


COMMENTS = '    ; CHECK: %9 = X {{.*}}\n\n# CHECK: "target-cpu"="gfx1100" ' + "(" * 200 + "\n"
SAVED = {
    "crlf": BUG.replace("\n", "\r\n").encode(),
    "bom": b"\xef\xbb\xbf" + BUG.encode(),
    "tabs": BUG.replace("\n    ", "\n\t\t").replace("\n  ", "\n\t").encode(),
    "no-end": BUG.replace("\n", "  \n").encode().removesuffix(b"...  \n").rstrip(),
    "comments": BUG.replace("    %3:", COMMENTS + "    %3:").encode(),
    "continued": BUG.replace(" -mcpu=gfx908", " \\\n# RUN:   --mcpu gfx908").encode(),
    "no-ir": re.sub(r"--- \|.*?\.\.\.\n", "", BUG, flags=re.DOTALL).encode(),
    "table": with_register_table(BUG).encode(),
    "latin-1": BUG.replace("# Invalid", "# Gr\xf6\xdfe. Invalid").encode("latin-1"),
    "triple": BUG.replace("amdgcn-amd-amdhsa -mcpu=gfx908", "amdgpu9.08-amd-amdhsa").encode(),
    "fence": f"\n```yaml\n{BUG}```\n".encode(),
    "colours": BUG.replace("COPY", "\x1b[1;32mCOPY\x1b[0m").encode(),
    "half-fence": f"{BUG}~~~".encode(),
    "quoted": textwrap.indent(f"```\n{BUG}```\n", "> > ", bool).replace(" \n", "\n").encode(),
    "indented": textwrap.indent(BUG, "    ").encode(),
    "list-item": textwrap.indent(f"```\n{BUG}```\n", "\t").encode(),
    "march": BUG.replace(" -mcpu", " -march=amdgcn -mcpu").encode(),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them(llvm, tmp_path, content):
    (tmp_path / "f.mir").write_bytes(content)
    results = checked(llvm, tmp_path / "f.mir")
    assert (results.errors, results.notices) == ([], [])
    assert [(f.signature, f.config) for f in results.findings] == clean_findings(llvm) != []


@cache
def clean_findings(llvm):
    clean = checked(llvm, CORPUS / "dead-lane-def-sunk.mir")
    return [(finding.signature, finding.config) for finding in clean.findings]


def schedulable(content):
    return content.replace(b"S_ENDPGM 0,", b"S_ENDPGM 0, implicit %2,")


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_schedule_and_verify_take_those_files_too(command, content):
    Path("clean.mir").write_bytes(schedulable(BUG.encode()))
    Path("f.mir").write_bytes(schedulable(content))
    runs = [command("schedule", name) for name in ("clean.mir", "f.mir")]
    assert [(run.returncode, run.stderr) for run in runs] == [(0, "")] * 2
    clean, saved = (re.findall(r"\b[A-Z]\w+ .*", run.stdout.partition("body:")[2]) for run in runs)
    assert saved == clean != []
    assert command("verify", "clean.mir", "f.mir").returncode == 0
    Path("f.mir").write_bytes(schedulable(content).replace(b"%3, %3", b"%3, %1"))
    assert command("verify", "clean.mir", "f.mir").returncode == 1


def test_shrink_and_known_take_such_a_file_too(command):
    messy = with_register_table(BUG).replace("    %3 =", COMMENTS + "    %3 =")
    Path("messy.mir").write_text(
        "\ufeff" + messy.replace("\n    ", "\n\t\t").replace("\n  ", "\n\t"), newline="\r\n"
    )
    Path("clean.mir").write_text(BUG)
    for name in ("clean", "messy"):
        assert command("shrink", f"{name}.mir", "-o", f"{name}.out", "--jobs", 1).returncode == 0
    assert Path("messy.out").read_text() == Path("clean.out").read_text()
    assert command("check", "clean.mir", "--known", "messy.mir").returncode == 0


def test_odd_paths_in_a_read_only_folder(command):
    names = ["a b", 'it\'s "$(x)" [1]*', "line\nbreak", "-dash", "@list", os.fsdecode(b"caf\xe9")]
    names = sorted(f"{name}.mir" for name in names)
    for name in names:
        Path(name).write_text(BUG)
        Path(name).chmod(0o444)
    Path().chmod(0o555)
    try:
        for llvm in ("embedded", "llc-22"):
            run = command("check", "--json", "--llvm", llvm, "--", *names)
            assert (run.returncode, [f["path"] for f in run.json["findings"]]) == (1, names)
        for name in names:
            assert command("verify", "--", name, name).returncode == 0
            assert ": f: invalid-mir: " in command("schedule", "--", name).stdout
        assert find_files(["."]) == names == sorted(file.name for file in Path().iterdir())
    finally:
        Path().chmod(0o755)


def test_a_folder_stands_for_its_visible_mir_files(command):
    Path("d/e.mir").mkdir(parents=True)
    Path("d/.venv").mkdir()
    for name in ("d/e.mir/f.mir", "d/._f.mir", "d/notes.txt", "d/.venv/f.mir"):
        Path(name).write_text(BUG)
    assert find_files(["d"]) == ["d/e.mir/f.mir"]
    assert find_files(["d/.venv"]) == ["d/.venv/f.mir"]
    assert_refused(command("check", ""), ".*No such file")


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def test_a_folder_holds_ir_and_any_letter_case(command):
    Path("d").mkdir()
    Path("d/a.MIR").write_text(RUN + GOOD)
    ir = RUN.replace("#", ";") + PORTABLE
    Path("d/b.Ll").write_text(ir)
    Path("d/c.llir").write_text(ir)
    subprocess.run([need_tool("llvm-as-22"), "d/b.Ll", "-o", "d/d.BC"], check=True)
    run = command("check", "d", "--json", "--cpu", "gfx942", "--known", "d")
    assert run.returncode == 0
    assert [c["path"] for c in run.json["checked"]] == ["d/a.MIR", "d/b.Ll", "d/c.llir", "d/d.BC"]
    assert [entry.name for entry in read_known(["d"]).entries] == ["d/a.MIR"]


def test_links_are_followed_and_give_no_file_twice(command):
    touch("d/z/f.mir", "elsewhere/g.mir")
    links = {"a": "z", "b.mir": "z/f.mir", "z/up": "..", "out": "../elsewhere", "loop": "loop"}
    for name, target in links.items():
        Path("d", name).symlink_to(target)
    notices = []
    assert find_inputs(["d", "./d/z/f.mir", "d/a"], (), notices) == ["d/out/g.mir", "d/z/f.mir"]
    assert "d/loop: passed over, as it leads nowhere" in notices


@pytest.mark.parametrize(
    ("glob", "left_out"),
    [
        ("*.ll", ["d/b.ll", "d/slow/e/f.ll"]),
        ("**/b.ll", ["d/b.ll"]),
        ("slow", ["d/slow/c.mir", "d/slow/e/f.ll"]),
        ("./d/slow/", ["d/slow/c.mir", "d/slow/e/f.ll"]),
        ("slow/**/*.mir", ["d/slow/c.mir"]),
        ("a.mir", ["d/a.mir"]),
        ("low", []),
    ],
)
def test_exclude(command, glob, left_out):
    names, notices = ["d/a.mir", "d/b.ll", "d/slow/c.mir", "d/slow/e/f.ll"], []
    touch(*names)
    for paths in (["d"], names):
        assert find_inputs(paths, [glob], notices) == [n for n in names if n not in left_out]
        assert notices.pop().startswith(f"--exclude left out {len(left_out)} file")


@pytest.mark.parametrize("words", [["check"], ["run", "--cases", 2, "--jobs", 1, "--corpus"]])
def test_commands_say_what_they_exclude(tmp_path, words):
    for name, text in {"good.mir": RUN + GOOD, "a.ll": "", "b.bc": ""}.items():
        (tmp_path / name).write_text(text)
    words = [*words, ".", "--exclude", "*.ll", "--exclude", "*.bc"]
    assert_refused(gcnfuzz(*words, "--exclude", "g*", cwd=tmp_path), "--exclude left out 3 files")
    run = gcnfuzz(*words, cwd=tmp_path)
    assert (run.returncode, "--exclude left out 2 files\n" in run.stdout) == (0, True)


def test_the_plugin_takes_ir_only_by_name(tmp_path):
    (tmp_path / "a.MIR").write_text(RUN + GOOD)
    (tmp_path / "b.ll").write_text(RUN.replace("#", ";") + PORTABLE)
    plugin = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "gcnfuzz.fuzz.pytest_plugin.options",
        "--gcnfuzz",
    ]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    for path, shown in {".": r"(?s)a\.MIR .*passed over 1 IR file", "b.ll": r"b\.ll \."}.items():
        output = subprocess.check_output([*plugin, path], cwd=tmp_path, env=environment, text=True)
        assert re.search(shown, output) and " 1 passed" in output


@pytest.mark.parametrize(
    ("name", "status", "shown"),
    [
        ("space-before-colon", 1, "f: wrong-code: "),
        ("pasted-dash", 2, ":3: the RUN line has U+2013 (en dash)"),
        ("unknown-substitution", 2, ":3: the RUN line has `%{cpu}`"),
    ],
)
def test_what_hides_a_finding_does_not_pass(command, name, status, shown):
    file = DATA / "gate" / f"{name}.mir"
    run = command("check", file)
    assert (run.returncode, shown in run.stdout + run.stderr) == (status, True)
    assert command("verify", file, file).returncode == 0


def test_a_function_without_a_body_is_named(embedded, tmp_path):
    (tmp_path / "f.mir").write_text(f"{RUN}---\nname: g\n{GOOD}")
    notice, *_ = checked(embedded, tmp_path / "f.mir").notices
    assert notice.endswith("not checked, for want of a body: g")


def test_a_comment_is_not_the_end_of_a_triton_dump(embedded, tmp_path):
    (tmp_path / "f.mir").write_text(
        function_text("S_ENDPGM 0", "g")
        + "# ==== SCHEDULING DAG\n"
        + BUG[: BUG.index("---")]
        + GOOD
    )
    assert checked(embedded, tmp_path / "f.mir").cases == 2


BROKEN = RUN + GOOD.replace("COPY", "COPY $vgpr1,,")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (textwrap.indent(f"\n```mir\n{BROKEN}```\n", "  > ", bool), ":10: missing operand"),
        (f"```\n{RUN}{GOOD}```\nUse gfx90a.\n", ":13: this line is outside the Markdown fence"),
        ("Ann wrote:\n" + textwrap.indent(BUG, "> "), ":1: the code is quoted with `>`"),
        (RUN + textwrap.indent(GOOD, "  "), ":2: `---` and `...` must be at the start"),
        (RUN + GOOD.replace("...", "  ...") + GOOD, ":10: `...` must be at the start"),
        (
            "--- /dev/null\n+++ b/f.mir\n@@ -0,0 +1,25 @@\n" + textwrap.indent(BUG, "+"),
            ":3: this is a diff",
        ),
    ],
    ids=["line", "prose", "mail", "indented", "marker", "diff"],
)
def test_a_paste_that_cannot_be_read_gets_its_cause_and_line(command, content, message):
    assert_all_refuse(command, content, message)


def dump_of(*flags):
    arguments = [need_tool("llc-22"), *GFX942, *flags, "-o", os.devnull]
    return subprocess.run(arguments, input=KERNELS, capture_output=True, text=True).stderr


@pytest.mark.parametrize("flag", ["-print-before=machine-scheduler", "-print-after=finalize-isel"])
def test_a_dump_of_machine_code(command, flag):
    dump = dump_of(flag)
    for text in (dump, dump[dump.index("bb.0") :]):
        assert_all_refuse(command, text, r":\d+: this is a dump, .*-stop-before")


def test_a_dump_of_ir(command):
    check = [["check", "f.mir", "--cpu", "gfx942"]]
    assert_all_refuse(command, dump_of("-print-after=sink"), r":\d+: .*-print-module-scope", check)
    whole = dump_of("-print-before=amdgpu-lower-module-lds")
    Path("f.mir").write_text(whole)
    assert command(*check[0]).returncode == 0


def test_printed_mir_that_lost_its_ir(command):
    text = printed(KERNELS, *GFX942, "-stop-before=machine-scheduler")
    assert_all_refuse(command, text.partition("\n")[2], r":1: LLVM IR .* after a line `--- \|`")
    text = RUN + text[text.index("---\nname") : text.rindex("---\nname")]
    message = f":{line_with(text, '  bb.0')}: function k: .*has no IR section"
    assert_all_refuse(command, text, message, COMMANDS[1:3])


@pytest.mark.parametrize("words", [["schedule", "-o"], ["shrink", "-o"], ["check", "--junit"]])
def test_an_output_that_cannot_be_looked_at_is_bad_input(command, words):
    Path("f.mir").write_text(BUG)
    assert_refused(command(*words, "a" * 300, "f.mir"), "a+: cannot be written")
    Path("out").touch()
    assert_refused(command(*words, "out", "a" * 300), "a+: File name too long")


def test_standard_input(tmp_path):
    file = CORPUS / "dead-lane-def-sunk.mir"
    piped = "\ufeff" + BUG.replace("\n", "\r\n")
    (finding,) = gcnfuzz("check", "-", "--json", stdin=piped).json["findings"]
    assert (finding["path"], finding["kind"]) == ("-", "invalid-mir")
    assert gcnfuzz("verify", file, "-", stdin=piped).returncode == 0
    assert "S_ENDPGM 0, implicit %0" in gcnfuzz("schedule", "-", stdin=RUN + GOOD).stdout
    assert (
        gcnfuzz("shrink", "-", "-o", tmp_path / "out.mir", "--jobs", 1, stdin=piped).returncode == 0
    )
    assert "# invalid-mir: " in (tmp_path / "out.mir").read_text()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", ":1: .*empty"),
        (BUG.encode("utf-16"), ": .*UTF-16"),
        (BUG[: BUG.index("-verify")], ":1: .*cut short"),
        (BUG[: BUG.index("nounwind")], ":8: .*cut short"),
        (BUG[: BUG.index("body")], ":14: .*cut short"),
        (BUG[: BUG.index("(s32)")], ":19: unbalanced .*cut short"),
        (BUG[: BUG.index("V_ADD_U32_e32 %1") + 16], ":21: .*cut short in function f"),
        (BUG[: BUG.index("    %4:")], ":22: .*cut short in function f"),
        (BUG[: BUG.index("cit %4")], ":24: .*cut short in function f"),
        (BUG + "---\nname: g\n", ":27: .*cut short in function g"),
    ],
    ids=["empty", "utf-16", "run", "ir", "header", "bracket", "line", "block", "end", "second"],
)
def test_a_file_that_is_cut_short_or_no_text(command, content, message):
    with_script = ["shrink", "f.mir", "-o", "out.mir", "--test", "true"]
    assert_all_refuse(command, content, message, (*COMMANDS, with_script))


@pytest.mark.parametrize("flags", [(), ("-simplify-mir",)])
def test_no_cut_of_llvms_output_that_loses_code_is_read(tmp_path, flags):
    text = printed(KERNELS, *GFX942, "-stop-before=machine-scheduler", *flags)
    end_of_code = text.rindex("...")
    near_ends = {
        m.start() + step
        for m in re.finditer(r"^(\.\.\.|---)", text, re.M)
        for step in range(-25, 12)
    }
    line_ends = {m.end() for m in re.finditer(r"^( {4}.*|[^ ].*|  bb.*)\n", text, re.M)}
    for cut in sorted({*near_ends, *line_ends, *range(0, len(text), 101)} & {*range(len(text))}):
        (tmp_path / "f.mir").write_text(text[:cut])
        if cut == end_of_code or cut >= end_of_code + len("..."):
            assert len(Source.read(str(tmp_path / "f.mir")).mir().functions) == 2
        else:
            with pytest.raises(InputError, match=r"f\.mir:\d+: .*cut short"):
                Source.read(str(tmp_path / "f.mir"))


def test_a_definition_without_code_in_a_typed_file_is_named(embedded, tmp_path):
    ir = "--- |\n  define void @f() { ret void }\n  define void @g() { ret void }\n...\n"
    (tmp_path / "f.mir").write_text(RUN + ir + GOOD)
    results = checked(embedded, tmp_path / "f.mir")
    assert results.status == 0 and "the IR defines g, but" in results.notices[0]
    (tmp_path / "f.mir").write_text(RUN + ir + GOOD + "---\n")
    assert "cut short" in str(checked(embedded, tmp_path / "f.mir").errors[0])


def test_mir_from_the_middle_of_register_allocation(command):
    text = RUN + printed(KERNELS, *GFX942, "-stop-after=virtregrewriter")
    first_def = re.search(r"renamable \S+ = ", text)[0]
    message = f":{line_with(text, first_def)}: function k is in the middle of register allocation"
    assert_all_refuse(command, text, message)


@pytest.mark.parametrize(
    ("llc", "flags"),
    [
        ("llc-22", ["-stop-after=virtregrewriter,2", "-simplify-mir"]),
        ("llc-22", ["-stop-after=si-insert-waitcnts"]),
        ("llc-22", ["-stop-after=prologepilog", "-O0"]),
        ("llc-19", ["-stop-after=prologepilog"]),
    ],
)
def test_mir_from_after_register_allocation(command, llc, flags):
    Path("f.mir").write_text(RUN + printed(KERNELS, *GFX942, *flags, llc=llc))
    run = command("check", "f.mir", "--json")
    assert (run.returncode, {*(tuple(c["passes"]) for c in run.json["checked"])}) == (
        0,
        {("post-ra",)},
    )
    assert_refused(command("schedule", "f.mir"), "f.mir: this is past register allocation")


def test_typed_code_is_past_allocation_only_if_nothing_else_fits(command):
    physical = function_text("$vgpr4 = V_MOV_B32_e32 0, implicit $exec\nS_ENDPGM 0")
    Path("f.mir").write_text(RUN.replace("machine-scheduler", "postmisched") + physical)
    assert command("check", "f.mir", "--json").json["checked"][0]["passes"] == ["post-ra"]
    stray_use = physical.replace("_e32 0", "_e32 renamable $sgpr6")
    stray_def = GOOD.replace("  S_ENDPGM", "  renamable $vgpr4 = COPY %0\n  S_ENDPGM")
    for text in (physical, stray_use, stray_def):
        Path("f.mir").write_text(RUN + text)
        assert command("schedule", "f.mir").returncode == 0


def test_mir_from_before_instruction_selection(command):
    text = RUN + printed(KERNELS, *GFX942, "-global-isel", "-stop-after=legalizer")
    assert_all_refuse(command, text, f":{line_with(text, ' G_')}: .*instruction selection")


@pytest.mark.parametrize("target", ["x86_64", "aarch64", "thumbv7", "r600"])
def test_another_targets_mir(command, target):
    text = printed(PORTABLE, f"-mtriple={target}", "-stop-after=finalize-isel")
    named = f": this is for the target {target}"
    assert_all_refuse(command, text, f":{line_with(text, 'target triple')}{named}")
    bare = text[text.index("---\nname") :]
    assert_all_refuse(command, f"\n# RUN: llc -mtriple={target} %s\n{bare}", f":2{named}")
    assert_all_refuse(command, bare, r":\d+: .*(no AMDGPU opcode|not an AMDGPU|= t2LDR)")


def test_a_file_that_names_no_cpu(command):
    comment = '# CHECK: attributes #0 = { "target-cpu"="gfx900" }\n'
    needing_one = [arguments for arguments in COMMANDS if arguments[0] != "verify"]
    assert_all_refuse(command, comment + GOOD, ":1: .*give --cpu", needing_one)
    with pytest.raises(InputError, match="give --cpu"):
        read_known(["f.mir"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GOOD.replace("COPY", "COPPY"), ":9: function f: unknown machine"),
        (GOOD.replace("tracksReg", "trackReg"), ":5: .*trackRegLiveness"),
    ],
)
def test_what_llvm_rejects_has_its_line(command, content, message):
    comment = "# CHECK: %0:vgpr_32 = COPPY $vgpr0\n"
    assert_all_refuse(command, RUN + comment + content, message, COMMANDS[:3])


def test_an_llc_that_is_missing_or_lacks_amdgpu(command):
    Path("f.mir").write_text(BUG)
    Path("llc").write_text(f'#!/bin/sh\n{need_tool("llc-22")} "$@" | grep -v "amdgcn\\|r600"\n')
    Path("llc").chmod(0o755)
    causes = {"./no-llc": ": no such llc", "./llc": " was built without the AMDGPU target"}
    for llc, cause in causes.items():
        for arguments in (
            ["check", "f.mir", "--llvm"],
            ["shrink", "f.mir", "-o", "out.mir", "--llvm"],
            ["schedule", "f.mir", "--against"],
            ["run", "--llvm"],
        ):
            assert_refused(command(*arguments, llc), llc + cause)


def test_schedule_uses_the_first_run_line_only(command):
    Path("f.mir").write_text(RUN + RUN.replace("gfx942", "gfx9999") + GOOD)
    run = command("schedule", "f.mir")
    assert run.returncode == 0 and "scheduled for gfx942;" in run.stderr


def test_the_safe_flags_that_take_any_text_are_those_that_were_reviewed(embedded):
    request = {
        "ir": b"",
        "triple": "amdgcn",
        "flags": ["--help-hidden"],
        "seconds": [5],
        "memory": 0,
    }
    for manual in (printed("", "--help-hidden"), embedded._ask(request)[0][1].decode()):
        textual = re.findall(r"^ +--?([\w-]+)\[?=<(?!u?int|u?long|number|value|N>)", manual, re.M)
        assert "load" in textual or "info-output-file" in textual
        assert {name for name in textual if is_safe(f"-{name}=1")} <= {
            "mtriple", "march", "mcpu", "mattr", "amdgpu-sched-strategy", "misched-only-func",
            "amdgpu-use-native", "amdgpu-next-use-analysis-config",
        }  # fmt: skip


def test_a_triple_cannot_add_to_the_run_line_that_we_write(command):
    text = BUG.replace("--- |\n", '--- |\n  target triple = "amdgcn-%t;\n  touch x"\n')
    assert_all_refuse(command, text, ":7: .* is not a target triple")


def nested(depth):
    return "[1 x " * depth + "i32" + "]" * depth


def with_ir(lines):
    return RUN + "--- |\n" + "".join(f"  {line}\n" for line in lines) + "...\n" + GOOD


def named_types(depth):
    return ["%t1 = type { i32 }", *(f"%t{n + 1} = type {{ %t{n} }}" for n in range(1, depth))]


def with_code(code):
    return RUN + GOOD.replace("  S_ENDPGM", code + "  S_ENDPGM")


SIZES = {
    "lines in a file": (limits.MOST_LINES, lambda n: RUN + GOOD + "\n" * (n - 1 - GOOD.count("\n"))),
    "instructions in a function": (limits.MOST_INSTRUCTIONS, lambda n: with_code("  S_NOP 0\n" * (n - 2))),
    "blocks in a function": (limits.MOST_BLOCKS, lambda n: with_code("".join(f"  bb.{b}:\n" for b in range(1, n)))),
    "characters in an instruction": (limits.MOST_INSTRUCTION_CHARACTERS, lambda n: with_code("  S_NOP" + " " * (n - 8) + "0\n")),
    "characters in RUN lines": (limits.MOST_RUN_CHARACTERS, lambda n: "# RUN:" + "x" * (n - 4) + "\n" + GOOD),
    "nested brackets": (limits.MOST_DEPTH, lambda n: with_ir([f"@g = external global {nested(n)}"])),
    "nested types": (limits.MOST_DEPTH, lambda n: with_ir(named_types(n))),
}  # fmt: skip


@pytest.mark.parametrize("what", SIZES)
def test_each_limit_is_where_the_manual_says(command, what):
    limit, make = SIZES[what]
    limits.require_within_limits(make(limit))
    read_run_lines(make(limit))
    message = rf":\d+: over the limit of {limit:,} {what}"
    assert_all_refuse(command, make(limit + 1), message, COMMANDS[:1])
    assert (
        f"| {limit:,} | {what[0].upper()}{what[1:]}"
        in (CORPUS.parent / "docs/inputs.md").read_text()
    )


def test_every_command_has_the_limits(command):
    text = with_ir(["%a = type { %b }", "%b = type { %a }"])
    assert_all_refuse(command, text, r":[34]: the type %[ab] contains itself")
    assert_refused(command("check", "/dev/zero"), "/dev/zero: over the limit of 256 MiB")


def test_the_model_follows_types_up_to_the_limit(command):
    depth, pointer = limits.MOST_DEPTH, "ptr addrspace(1)"
    definition = f"define void @f({pointer} %p) {{\n  %q = getelementptr %t{depth}, {pointer} %p, i32 1\n  ret void }}"
    code = (
        "  %1:vreg_64 = IMPLICIT_DEF\n  %2:vreg_64 = IMPLICIT_DEF\n"
        "  GLOBAL_STORE_DWORD %1, %0, 0, 0, implicit $exec :: (store (s32) into %ir.p, addrspace 1)\n"
        "  GLOBAL_STORE_DWORD %2, %0, 0, 0, implicit $exec :: (store (s32) into %ir.q, addrspace 1)\n"
    )
    text = with_ir([*named_types(depth), definition]).replace("  S_ENDPGM", code + "  S_ENDPGM")
    Path("f.mir").write_text(text)
    assert command("schedule", "f.mir").returncode == 0


@pytest.mark.parametrize(
    "settings",
    [
        b'\xef\xbb\xbfjobs = 1\r\n[check]\r\ncpu = "gfx906"\r\njson = true\r\n',
        b"\tcpu\t=\t'gfx906'\t# Gr\xf6\xdfe\n\tcheck.json = true",
        b'cpu = "gfx900"\ncheck = { cpu = "gfx906", json = true }\n',
    ],
)
def test_settings_as_people_save_them(command, settings):
    Path("f.mir").write_text(BUG)
    Path("gcnfuzz.toml").write_bytes(settings)
    assert command("check", "f.mir").json["findings"][0]["config"] == "gfx906"


def test_json_from_the_settings_holds_for_errors_too(command):
    Path("gcnfuzz.toml").write_text("json = true")
    run = command("verify", "a.mir", "b.mir")
    assert (run.returncode, run.json["errors"]) == (2, ["a.mir: No such file or directory"])


def test_the_command_line_overrides_the_settings(command):
    Path("f.mir").write_text((CORPUS / "iterative-ilp-undef-flags.mir").read_text())
    Path("gcnfuzz.toml").write_text(f'llvm = "{need_tool("llc-22")}"')
    check = ("check", "f.mir", "--config", "gcnfuzz.toml")
    assert command(*check).returncode == 1
    assert command(*check, "--llvm", "embedded").returncode == 0


@pytest.mark.parametrize(
    ("words", "keys"),
    [
        (["check", "f.mir"], "property llvm against flags accept known policy exclude junit out"),
        (["run"], "cluster corpus timeout memory deep shard"),
        (["shrink", "f.mir", "-o", "out.mir"], "test"),
        (["gen"], "out"),
    ],
)
def test_a_file_that_was_not_named_may_set_only_what_is_harmless(command, words, keys):
    for key in keys.split():
        Path("gcnfuzz.toml").write_text(f'json = false\n{key} = "1"')
        message = rf"gcnfuzz\.toml:2: `{key}` counts only .* add `--config gcnfuzz\.toml`"
        assert_refused(command(*words), message)


def test_a_named_file_is_trusted_and_is_the_only_one(command, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    Path("f.mir").write_text(BUG)
    Path("gcnfuzz.toml").write_text("not even TOML")
    Path("mine.toml").write_text('known = "~/f.mir"\n[run]\ntime = "1h"')
    run = command("check", "f.mir", "--config", "mine.toml")
    assert (run.returncode, run.stderr) == (0, "Read mine.toml: known.\n")
    assert command("check", "f.mir", "--config", os.devnull).returncode == 1


@pytest.mark.parametrize("name", typer.main.get_command(app).commands)
def test_every_command_takes_a_settings_file(command, name):
    assert_refused(command(name, "--config", "none.toml"), r"none\.toml: No such file")


def test_a_files_budget_does_not_cut_the_given_one_short(tmp_path):
    (tmp_path / "gcnfuzz.toml").write_text('jobs = 1\njson = true\ntime = "0.001s"')
    run = gcnfuzz("run", "--cases=3", "--seed=1", cwd=tmp_path)
    assert (run.json["cases"], run.stderr.split("\n")[0]) == (3, "Read gcnfuzz.toml: jobs, json.")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (b"# lvm = 1\nlvm = 1", ":2: no command has an option `lvm`"),
        (b"seed = 1\n[check]\nseed = 1", ":3: check has no option `seed`"),
        (b'config = "gcnfuzz.toml"', ":1: no command has an option `config`"),
        (b"\n[chek]", ":2: there is no command `chek`"),
        (b'[run]\ntime = "soon"', ":2: time: `soon` is not a duration"),
        (b"jobs = 0", ":1: jobs: .*1"),
        (b"known = [[]]", ":1: known: expected a value"),
        (b"\nllvm = llc\njobs = 1", ":2: Invalid value"),
        (b'jobs = 1\nllvm = "bu', ":2: Unterminated string"),
        ("jobs = 1".encode("utf-16"), ": .*UTF-16"),
        (b"known = " + b"[" * 101, ":1: over the limit of 100 nested brackets"),
        (b"known = " + b"[\n" * 5000, ": nested too deeply"),
        (b"#" * 70_000, ": over the limit of 64 KiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_settings_get_one_line(command, settings, message):
    Path("gcnfuzz.toml").write_bytes(settings)
    assert_refused(command("check", "f.mir"), rf"gcnfuzz\.toml{message}")


def test_an_error_in_ir_names_its_line(llvm, tmp_path):
    (tmp_path / "bad.ll").write_text("define void @f() {\n  %x = add i32 1, 2\n  nonsense\n}\n")
    (error,) = checked(llvm, tmp_path / "bad.ll", cpu="gfx942").errors
    assert re.search(r"bad\.ll:3: .* this IR: expected instruction opcode$", str(error)), error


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
