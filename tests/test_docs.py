import re
import shlex
import shutil
import subprocess

from gcnfuzz.corpus import bug_of
from support import CORPUS, ROOT, function_text, gcnfuzz, need_tool

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_links_lead_to_pages_and_headings():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            text = (page.parent / (name or page.name)).read_text()
            headings = [
                re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-")
                for h in re.findall(r"(?m)^#+ (.*)", text)
            ]
            assert not anchor or anchor in headings, (page, anchor)


def test_the_known_bugs_page_lists_the_corpus():
    page = (ROOT / "docs/known-bugs.md").read_text()
    bugs = sorted(file.stem for file in (*CORPUS.glob("*.mir"), *CORPUS.glob("*.ll")))
    assert sorted(re.findall(r"(?m)^\|[^|]*\| `([^`]*)` \|", page)) == bugs
    assert f"each of {len(bugs)} causes" in page
    assert {bug_of(file) for file in CORPUS.glob("variants/*.mir")} <= set(bugs)


def test_the_readme_shows_real_output():
    command, shown = re.search(
        r"```console\n\$ (.*?)\n(.*?)```", PAGES[0].read_text(), re.S
    ).groups()
    output = gcnfuzz(*shlex.split(command)[1:], cwd=ROOT).stdout
    pieces = [re.escape(piece.strip()) for piece in shown.split("...")]
    assert re.fullmatch(".*".join(pieces), output.strip(), re.S)


def readme_commands():
    blocks = re.findall(r"```sh\n(.*?)```", PAGES[0].read_text(), re.S)
    return [shlex.split(line, comments=True) for line in "".join(blocks).splitlines()]


def briefly(words):
    return re.sub(r"--time \w+", "--cases 20 --seed 1 --jobs 1", " ".join(words)).split()


def test_the_readmes_make_targets_fuzz_and_test(tmp_path):
    fuzz, test = (
        subprocess.check_output([*command, "--dry-run"], cwd=ROOT, text=True)
        for command in readme_commands()
        if command[0] == "make"
    )
    run = gcnfuzz(*briefly(re.search(r"gcnfuzz (run [^|]*)", fuzz)[1].split()), cwd=tmp_path)
    assert (run.returncode, "20 cases" in run.stdout) == (0, True)
    assert "/pytest" in test


def test_the_readmes_commands_run(tmp_path):
    for folder in ("old", "new", "tests"):
        (tmp_path / folder).mkdir()
    for build in ("old", "new"):
        (tmp_path / build / "llc").symlink_to(need_tool("llc-22"))
    moves = ["%0:vgpr_32 = COPY $vgpr0", "%1:vgpr_32 = COPY $vgpr1"]
    for name, order in (("before", moves), ("after", moves[::-1]), ("tests/kernel", moves)):
        body = "\n".join([*order, "S_ENDPGM 0, implicit %0, implicit %1"])
        run_line = "# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=machine-scheduler %s\n"
        (tmp_path / f"{name}.mir").write_text(run_line + function_text(body))
    shutil.copy(CORPUS / "dead-flag-before-a-use.mir", tmp_path / "failing.mir")
    commands = [words[1:] for words in readme_commands() if words[0] == "gcnfuzz"]
    assert len(commands) == 8
    for words in commands:
        run = gcnfuzz(*briefly(words), cwd=tmp_path)
        assert run.returncode == 0, (words, run)
    for product in ("report.xml", "night/campaign.json", "report.html", "test.mir"):
        assert (tmp_path / product).stat().st_size


def test_the_example_property_runs(tmp_path):
    page = (ROOT / "docs/properties.md").read_text()
    (tmp_path / "mine.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1])
    wide = ", ".join(f"implicit-def %{n}:vreg_1024" for n in range(3))
    body = f"  bb.0:\n    S_NOP 0, {wide}\n    S_NOP 0, implicit %0, implicit %1, implicit %2\n    S_ENDPGM 0\n"
    (tmp_path / "f.mir").write_text(f"name: f\ntracksRegLiveness: true\nbody: |\n{body}")
    run = gcnfuzz(
        "check", "f.mir", "--cpu", "gfx908", "--property", "mine.py:keeps_four_waves", cwd=tmp_path
    )
    assert (run.returncode, "only 2 waves" in run.stdout) == (1, True)
