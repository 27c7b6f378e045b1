import re
import shlex

from gcnfuzz.corpus import bug_of
from support import CORPUS, ROOT, gcnfuzz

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
    bugs = sorted(file.stem for file in CORPUS.glob("*.mir"))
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
