"""A RUN line is read whole, passed over with a notice, or refused."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from checking import BUG, GOOD, checked

from gcnfuzz.fuzz.cases.files import Overrides, Source, read_run_lines
from gcnfuzz.fuzz.cases.files.lit_script import commands
from gcnfuzz.model import Config, InputError
from support import need_tool

FLAG = "-misched-cluster=false"


def source_with(lines):
    return Source.of("f.mir", f"{lines}\n{GOOD}".encode())


def test_run_lines_give_each_distinct_configuration_and_no_dangerous_flag():
    lines = read_run_lines(
        "# RUN: not --crash llc -mtriple amdgcn -run-pass machine-scheduler %s -o /dev/null 2>&1|FileCheck %s -mcpu=x\n"
        "# RUN: llc -mtriple=amdgcn -passes=machine-scheduler -debug-only=machine-scheduler %s\n"
        "; RUN: llc -mtriple=amdgpu9.50-amd-amdhsa -stress-regalloc 8 -load=evil.so -info-output-file=x \\\n"
        "; RUN:   '-amdgpu-x=a b' -stop-after=greedy,0 --misched-cluster=false < %s; rm -r .\n"
        "# RUN: opt -mcpu=gfx900 %s\n"
    )  # fmt: skip
    assert lines.configs == [
        Config("", (), "amdgcn"),
        Config("gfx950", ("-stress-regalloc=8", "-misched-cluster=false")),
    ]
    assert lines.ignored == ["-load=evil.so", "-info-output-file=x", "-amdgpu-x=a b"]


def test_flags_after_a_redirection_count():
    lines = read_run_lines("# RUN: llc %s 2>&1 -mcpu=gfx90a -o - 2>&1| FileCheck -mattr=x %s\n")
    assert (lines.configs, lines.ignored) == ([Config("gfx90a")], [])


@pytest.mark.parametrize(
    "flag",
    [
        "@flags.rsp",
        "-load-pass-plugin=a.so",
        "-amdgpu-next-use-analysis-dump-distance-as-json=1",
        "-amdgpu-module-splitting-log-dir=logs",
        "-amdgpu-not-invented-yet=name.txt",
        "-misched-only-func=%t",
        "-view-misched-dags",
    ],
)
def test_a_flag_that_may_touch_a_file_is_ignored_and_named(flag):
    lines = read_run_lines(f"# RUN: llc -mcpu=gfx942 -amdgpu-schedule-metric-bias 5 {flag} %s\n")
    assert (lines.configs, lines.ignored) == (
        [Config("gfx942", ("-amdgpu-schedule-metric-bias=5",))],
        [flag],
    )


@pytest.mark.parametrize(
    "lines",
    [
        f"# RUN: llc {FLAG} -mcpu=gfx90a< %s>%t.s 2>%t.err",
        f"#RUN:llc {FLAG} --mcpu 'gfx90a' <%s|FileCheck %s %{{unknown}} $X",
        f"# Then RUN: env A=1 timeout 5 /opt/llvm/bin/llc-22 {FLAG} -mcpu=gfx90a kernel.mir",
        f"--- # RUN: llc {FLAG} -mcpu=gfx90a %s",
        f"# RUN: llc {FLAG} -mcpu=\\\n# A comment.\n# RUN:gfx90a %s",
        f"# DEFINE: %{{cpu}} =\n# DEFINE: %{{llc}} = llc {FLAG} \\\n# DEFINE: -mcpu=%{{cpu}}\n"
        "# REDEFINE: %{cpu} = gfx90a\n# RUN: %{llc} %s",
        f"# RUN: llc {FLAG} -mcpu=gfx90a %s\n# END.\n# RUN: llc -mcpu=gfx900 %{{x}}",
        f"# END. Not yet.\n# RUN: llc {FLAG} -mcpu=gfx90a %s\n# XUN: llc -mcpu=gfx900 %s",
        f"# RUN: opt -mcpu=gfx90a %s -o %t.bc\n# RUN: llc {FLAG} < %t.bc",
        f"# RUN: rm -rf %t && mkdir %t/llc; llc {FLAG} -mcpu=gfx90a %s",
        f'# RUN: llc {FLAG} -mcpu=gfx90a %s\nname: "g\\n# RUN: llc -mcpu=gfx900"',
    ],
)
def test_spellings_that_are_understood(lines):
    read = read_run_lines(lines)
    assert (read.unreadable, read.configs, read.ignored) == (None, [Config("gfx90a", (FLAG,))], [])


def test_the_commands_are_those_that_lit_runs(tmp_path):
    text = (
        "DEFINE: %{a} = 1\n; DEFINE: %{b} = %{a} \\\n; DEFINE:   2\n// X-RUN: echo %{b} \\  \n"
        "XFAIL: none\n/* RUN: 3\nREDEFINE: %{a} = 4\nRUN: echo %{b}\\\nRUN:5\nthe END.\nRUN: echo 6\n"
    )
    (tmp_path / "f.test").write_text(text)
    config = "import lit.formats\nconfig.test_format = lit.formats.ShTest()\n"
    (tmp_path / "lit.cfg").write_text(f"{config}config.suffixes = ['.test']\n")
    lit = Path(need_tool("FileCheck-22")).resolve().with_name("lit")
    command = [sys.executable, lit, "-a", tmp_path / "f.test"]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    expected = [line.split() for line in re.findall(r"(?m)^echo .*", output)]
    assert [command.split() for _, command in commands(text)] == expected != []


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("llc -mcpu=%{cpu} %s", "`%{cpu}`, which no `DEFINE:`"),
        ("llc -mcpu=gfx942 %sched_flags %s", "`%sched_flags`"),
        ("%llc_gfx942 %s", "`%llc_gfx942`"),
        ("%if asserts %{ llc -mcpu=gfx942 %s %}", "`%if`"),
        ("llc %if asserts %{ -mcpu=gfx942 %} %s", "`%if`"),
        ("llc \u2013mcpu=gfx942 %s", "en dash"),
        ("llc -mcpu=gfx942 -misched\u2011cluster=false %s", "non-breaking hyphen"),
        ("llc -m\u0441pu=gfx942 %s", "cyrillic"),
        ("llc -mcpu=\u201cgfx942\u201d %s", "left double quotation mark"),
        ("llc -o -\xa0-mcpu=gfx942 %s", "no-break space"),
        ("llc < %s\xa0-mcpu=gfx942", "no-break space"),
        ("llc\xa0-mcpu=gfx942 %s", "no-break space"),
        ("llc \u200b-mcpu=gfx942 %s", "zero width space"),
        ("llc mcpu=gfx942 %s", "`mcpu=gfx942`, which is neither a flag nor"),
        ("llc -mcpu= gfx942 %s", "`gfx942`, which is neither"),
        ("llc -mcpu=$CPU %s", "`$CPU`, which needs a shell"),
        ("llc `cat flags` %s", "needs a shell"),
        ("$LLC %s", "needs a shell"),
        ("llc -mcpu %s", "bad value in `-mcpu=%s`"),
        ("llc -mcpu=@flags.rsp %s", "bad value"),
        ("llc -mcpu=gfx942 -mattr=+a*b %s", "bad value"),
        ("llc @flags.rsp %s", "may name the CPU"),
        ("llc -mpcu=gfx942 %s", "may name the CPU"),
        ("llc -o -mcpu=gfx942 %s", "may name the CPU"),
        ("lcc -mcpu=gfx942 %s", "but runs `lcc`"),
        ("bash -c 'llc -mcpu=gfx942 %s'", "but runs `bash`"),
        (f"{FLAG} %s", f"but runs `{FLAG}`"),
        ("llc '-mcpu=gfx942 %s", "' in the RUN line is not closed"),
        ("llc -mcpu=gfx942 <", "< in the RUN line has no file"),
        ("llc -mtriple=amdgcn \\\n#  -mcpu=gfx942 %s", "no `RUN:` line continues it"),
        ("llc \\\n#  -mcpu=gfx942 %s\n# RUN: llc %s", "`llc`, which is neither"),
        ("llc \\\n# DEFINE: %{a} = b\n# RUN: %s", "no `RUN:` line continues it"),
    ],
)
def test_what_cannot_be_read_whole_is_refused(lines, cause):
    source = source_with(f"# RUN: llc -mcpu=gfx900 %s\n# RUN: {lines}")
    for overrides in (Overrides(), Overrides(cpu="gfx908"), Overrides(flags=())):
        with pytest.raises(InputError, match=f"^2: .*{re.escape(cause)}"):
            source.configs(overrides)
    assert source.configs(Overrides("gfx908", ())) == [Config("gfx908")]
    assert source.notices == ["no RUN line counts, as line 2 cannot be read"]


def test_a_bad_definition_is_refused_only_beside_run_lines():
    assert read_run_lines("# REDEFINE: cpu = x\n# RUN: llc %s").unreadable.line == 1
    assert read_run_lines("UNDEFINE:\n  ret void").unreadable is None


def test_substitutions_count_towards_the_limit():
    lines = "".join(f"# DEFINE: %{{a{n + 1}}} = %{{a{n}}}%{{a{n}}}\n" for n in range(60))
    with pytest.raises(InputError, match="61: over the limit"):
        read_run_lines(lines + "# RUN: llc %{a60}")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("not llc -mcpu=gfx600 -run-pass=machine-scheduler", "it expects llc to fail"),
        ("not --crash llc -mcpu=gfx600", "it expects llc to fail"),
        ("llc -mtriple=r600 -mcpu=cypress", "it is for another target"),
    ],
)
def test_a_line_that_is_passed_over_is_named(line, reason):
    source = source_with(f"# RUN: llc -mcpu=gfx942 %s\n# RUN: {line} %s")
    assert source.configs(Overrides()) == [Config("gfx942")]
    assert source.notices == [f"passed over the RUN line on line 2, as {reason}"]


def test_an_expected_crash_counts_if_it_may_be_the_schedulers(embedded, tmp_path):
    crash = "# RUN: not --crash llc -mcpu=gfx908"
    assert source_with(f"{crash} %s").configs(Overrides()) == [Config("gfx908")]
    text = BUG.replace("RUN: llc", "RUN: not --crash llc")
    (tmp_path / "f.mir").write_text(f"# RUN: llc -mcpu=gfx908 -enable-misched=0 %s\n{text}")
    assert checked(embedded, tmp_path / "f.mir").status == 1


def test_a_file_whose_lines_all_expect_an_error_needs_a_cpu():
    source = source_with(f"# RUN: not llc -mcpu=gfx600 {FLAG} %s")
    with pytest.raises(InputError, match="every RUN line for llc expects it to fail: give --cpu"):
        source.configs(Overrides())
    assert source.configs(Overrides("gfx942")) == [Config("gfx942")]
