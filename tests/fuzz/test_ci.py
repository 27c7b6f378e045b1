"""JUnit, annotations, the pytest plugin and the example workflows."""

import os
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import yaml
from checking import BUG, GOOD, RUN

from gcnfuzz.fuzz.printable import printable
from gcnfuzz.fuzz.store.results import Checked, Open, Reported, Results
from gcnfuzz.fuzz.text.github import annotations
from gcnfuzz.fuzz.text.junit import junit_xml
from gcnfuzz.fuzz.text.terminal.check import describe
from gcnfuzz.model import InputError
from support import CORPUS, ROOT, gcnfuzz, need_tool

WORKFLOWS = sorted((ROOT / "docs/workflows").glob("*.yml"))
WRONG = (CORPUS / "mfma-partial-redef-loses-result.mir").read_text()
ODD = "a\n::warning::b\r ##[error]c,d%0A<&]]>\x00\x1b\ufffe\udcff"
PLUGIN = "gcnfuzz.fuzz.pytest_plugin.options"


@pytest.fixture
def tree(tmp_path):
    """On the model, which does not cover the iterative schedulers."""
    files = {
        "good": RUN + RUN.replace("942", "908") + GOOD + GOOD.replace("name: f", "name: g"),
        "known": (CORPUS / "mfma-undef-src2.mir").read_text(),
        "new": WRONG,
        "bad": RUN + GOOD.replace("COPY", "NO_SUCH_OPCODE"),
        "open": RUN.replace("-o -", "-misched=gcn-iterative-minreg") + GOOD,
        "off": RUN.replace("-o -", "-enable-misched=false") + GOOD,
    }
    (tmp_path / "mir").mkdir()
    for name, text in files.items():
        (tmp_path / "mir" / f"{name}.mir").write_text(text)
    return tmp_path


def commands_in(output):
    """What GitHub's runner would obey."""
    return [line for line in output.splitlines() if line.lstrip().startswith("::") or "##[" in line]


def test_the_gate_reports_each_ending(tree, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tree))
    options = ["--llvm", "model", "--known", "known.mir", "--junit", "../out/report.xml"]
    run = gcnfuzz("check", ".", *options, cwd=tree / "mir")
    assert run.returncode == 1
    root = ElementTree.parse(tree / "out/report.xml").getroot()
    cases = {
        (case.get("classname"), case.get("name")): [(e.tag, e.get("type")) for e in case]
        for case in root.iter("testcase")
    }
    assert cases == {
        ("good.mir", "f"): [],
        ("good.mir", "g"): [],
        ("known.mir", "f"): [("skipped", "known crash")],
        ("new.mir", "f"): [("failure", "wrong-code")],
        ("bad.mir", "(input)"): [("error", "bad input")],
        ("open.mir", "f"): [("skipped", "undecided")],
        ("off.mir", "f"): [("skipped", "not checked")],
    }
    assert [root.get(n) for n in ("tests", "failures", "errors", "skipped")] == list("7113")
    places = re.findall(r"(?m)^::(\w+) file=(.*?),line=(\d+),", run.stdout)
    lines = {
        (level, name): (tree / name).read_text().split("\n")[int(line) - 1].strip()
        for level, name, line in places
    }
    quoted = lines.pop(("error", "mir/new.mir"))
    assert f"`{quoted.partition(' :: ')[0]}`" in run.stdout
    assert lines == {
        ("error", "mir/bad.mir"): "%0:vgpr_32 = NO_SUCH_OPCODE $vgpr0",
        ("notice", "mir/known.mir"): "name: f",
        ("warning", "mir/open.mir"): "name: f",
    }


def test_any_text_stays_text():
    results = Results(
        1,
        [Reported("crash", ODD, ODD, ODD, ODD, ODD, ODD, ODD, reduced=ODD, line=3)],
        [Open(ODD, ODD, ODD, ODD)],
        [InputError(ODD)],
        [ODD],
        {ODD: 1},
        [Checked(ODD, ODD, ODD, ODD)],
    )
    files = {ODD.replace("\x00", ""): results, "": Results(notices=[ODD])}
    failure = ElementTree.fromstring(junit_xml(files).encode()).find(".//failure")
    assert "<&]]>\\x00" in failure.get("message")
    lines = "\n".join(annotations(files)).splitlines()
    assert len(lines) == 4
    for line in lines:
        assert re.fullmatch(r"::\w+ (file=[^:,]*,)?(line=3,)?title=[^:,]*::.*%250A.*", line)
        assert line.isprintable() and "##[" not in line
    assert commands_in(describe(results)) == commands_in(printable(f"::a\n  ::b\n###[c{ODD}")) == []


@pytest.mark.parametrize("options", [["--no-github"], ["--json"]])
def test_a_file_name_issues_no_command(tmp_path, monkeypatch, options):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    name = "::warning::a\n::warning::b ##[warning]c.mir"
    (tmp_path / name).write_text(BUG)
    (tmp_path / f"{name}.mir").write_text("")
    run = gcnfuzz("check", ".", *options, cwd=tmp_path)
    assert (run.returncode, commands_in(run.stdout + run.stderr)) == (1, [])
    assert options != ["--json"] or run.json["findings"][0]["path"] == name


def test_junit_replaces_only_a_report_and_does_so_even_without_llvm(tree):
    good, report = tree / "mir/good.mir", tree / "report.xml"
    assert gcnfuzz("check", "--junit", good, tree / "mir/off.mir").returncode == 2
    assert good.read_text().startswith(RUN)
    report.write_text("<testsuites/>")
    run = gcnfuzz("check", good, "--llvm", "no-such-llc", "--junit", report, "--json", "--github")
    assert (run.returncode, run.json["cases"], len(commands_in(run.stderr))) == (2, 0, 1)
    assert "no such llc" in ElementTree.parse(report).find(".//error").get("message")


def pytest_in(folder, *options):
    command = [sys.executable, "-m", "pytest", "-p", PLUGIN, "-p", "no:cacheprovider", *options]
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_the_plugin_collects_and_loads_nothing_unless_asked(tree):
    (tree / "test_light.py").write_text(
        "import sys\n"
        "def test_light():\n"
        "    assert not {'gcnfuzz.model', 'typer', 'hypothesis'} & set(sys.modules)\n"
    )
    assert re.search(r"= 1 passed in", pytest_in(tree).stdout)
    assert f'gcnfuzz = "{PLUGIN}"' in (ROOT / "pyproject.toml").read_text()


def test_the_plugin_gives_each_file_its_ending(tree):
    known = "gcnfuzz_known = mir/known.mir mir/good.mir"
    (tree / "pytest.ini").write_text(f"[pytest]\ngcnfuzz_llvm = model\n{known}\n")
    output = pytest_in(tree / "mir", "--gcnfuzz", "-v").stdout
    assert dict(re.findall(r"(?m)^(\w+)\.mir::check .*?([A-Z]{5,})", output)) == {
        "good": "PASSED",
        "known": "XFAIL",
        "new": "FAILED",
        "bad": "FAILED",
        "open": "FAILED",
        "off": "SKIPPED",
    }
    assert "f: undecided" in output
    assert "good.mir is gone" in output
    refused = pytest_in(tree, "--gcnfuzz", "--gcnfuzz-against=no-such-llc")
    assert (refused.returncode, "no such llc" in refused.stderr) == (4, True)


def test_the_workflows_pass_actionlint():
    if not shutil.which("actionlint") and not shutil.which("micromamba"):
        pytest.skip("actionlint is missing, and .ci/run needs micromamba to install it")
    run = subprocess.run([need_tool("actionlint"), *WORKFLOWS], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "")


@pytest.mark.parametrize("file", WORKFLOWS, ids=lambda file: file.name)
def test_a_workflow_only_reads_and_puts_no_expression_into_a_shell(file):
    workflow = yaml.safe_load(file.read_text())
    assert workflow["permissions"] == {"contents": "read"}
    scripts = [step.get("run", "") for job in workflow["jobs"].values() for step in job["steps"]]
    assert any(script.startswith("gcnfuzz") for script in scripts)
    assert not any("${{" in script for script in scripts)
