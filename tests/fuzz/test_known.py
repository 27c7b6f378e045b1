"""The known-findings file, `--known` and `--accept`."""

import pytest
import yaml
from checking import BUG, GOOD, RUN

from gcnfuzz.fuzz.cases.files import Overrides
from gcnfuzz.fuzz.causes import Cause, Failure, accept, read_known
from gcnfuzz.fuzz.causes.file import read_entries
from gcnfuzz.fuzz.findings import Judge, Setup
from gcnfuzz.fuzz.jobs.gate import Gate
from gcnfuzz.model import InputError
from gcnfuzz.properties import QUICK
from support import CORPUS, DATA, gcnfuzz

FIXTURE = DATA / "format-1/edited.yaml"
TEXT = FIXTURE.read_text()
BUG_FILE = str(CORPUS / "dead-lane-def-sunk.mir")
CRASH = Cause((Failure("crash", ("a",)),))
SAVED = {
    "plain": TEXT.encode(),
    "windows": b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode(),
    "no last line end": TEXT.rstrip().encode(),
    "a comment at the end": (TEXT + "# Fin, mön ami.\n\n").encode(),
    "empty": b"format: 1\nfindings:\n",
    "empty brackets": b"format: 1\nfindings: []  # None yet.\n",
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "known.yaml"


def gate_of(llvm, file):
    return Gate(Setup(), Judge(llvm, QUICK), read_known([str(file)] if file.exists() else []))


@pytest.mark.parametrize("way", ["plain", "windows"])
def test_format_1_excuses_its_bug_and_says_what_is_gone(embedded, file, way):
    file.write_bytes(SAVED[way])
    gate = gate_of(embedded, file)
    results = gate.check(BUG_FILE, Overrides())
    assert (results.status, results.findings[0].known_as) == (0, "a dead lane def sinks")
    assert gate.notices() == ["known finding fixed: long ago is gone: it passes on embedded"]
    assert gate.check(str(CORPUS / "mfma-undef-src2.mir"), Overrides()).status == 1


def test_an_entry_excuses_only_the_kind_that_was_accepted(embedded, file):
    file.write_text(TEXT.replace("kind: invalid-mir", "kind: crash"))
    gate = gate_of(embedded, file)
    assert gate.check(BUG_FILE, Overrides()).status == 1
    assert "is gone: on embedded, its input shows invalid-mir" in gate.notices()[0]


def test_an_entry_that_shows_something_else_excuses_nothing_and_says_so(embedded, file):
    accept(str(file), [("other", CRASH, BUG), ("no CPU", CRASH, RUN.replace("942", "1") + GOOD)])
    gate = gate_of(embedded, file)
    other, unchecked = gate.notices()
    assert "other is gone: on embedded, its input shows invalid-mir: Instruction" in other
    assert "no CPU cannot be checked" in unchecked
    assert gate.check(BUG_FILE, Overrides()).status == 1


@pytest.mark.parametrize("way", SAVED)
def test_accept_only_appends(file, way):
    file.write_bytes(SAVED[way])
    before = read_entries(str(file))
    odd = Cause(
        (Failure("crash", ("no: 1", 'it\'s "odd" # ü'), frames=("null",)),), ("-a=1", "bundle")
    )
    new = [('it\'s "odd" # ü', odd, BUG), ("b", CRASH, "# \x1b\x85\u2028\ttext \n" + GOOD)]
    accept(str(file), new)
    content = file.read_bytes()
    assert content.startswith(SAVED[way].replace(b" []", b""))
    assert content.count(b"\r\n") == (content.count(b"\n") if way == "windows" else 0)
    *old, first, second = read_entries(str(file))
    assert [row.mir.strip() for row in old] == [row.mir.strip() for row in before]
    assert first == ('it\'s "odd" # ü', "", odd, BUG)
    assert second.mir.startswith("# \x1b\x85\u2028\ttext\n")
    accept(str(file), new)
    assert file.read_bytes() == content


@pytest.mark.parametrize(
    "content",
    [TEXT.encode() + b"owner: me\n", TEXT.encode() + b"# caf\xe9\n", b"format: 2\nfindings:\n",
     b"jobs:\n  build: x\n", b"format: 1\nfindings: [{name: a, mir: b}]\n"],
)  # fmt: skip
def test_accept_leaves_alone_what_it_cannot_add_to(file, content):
    file.write_bytes(content)
    with pytest.raises(InputError, match=r"known\.yaml"):
        accept(str(file), [("a", CRASH, BUG)])
    assert file.read_bytes() == content


def test_accept_writes_through_a_link(file, tmp_path):
    (tmp_path / "real.yaml").write_text(TEXT)
    file.symlink_to("real.yaml")
    accept(str(file), [("a", CRASH, BUG)])
    assert len(read_entries(str(tmp_path / "real.yaml"))) == 3


@pytest.mark.parametrize(
    ("text", "says"),
    [("", "lacks `format: 1`"), ("format: 2\n", "newer"), ("format: 1\nfinding:\n", "must be a list"),
     ("format: 1\nfindings:\n- name: a\n", "finding 1 needs"), ("format: 1\n\tx: y", ":2: not YAML"),
     (TEXT.replace("kind: invalid-mir", "kind: bad"), "`kind` must be"),
     (TEXT.replace("kind: invalid-mir", "excuses: {fails: []}"), "finding 1: `excuses`: `fails` must"),
     (TEXT.replace("kind: invalid-mir", "excuses: {fails: [{kind: crash, rules: [a]}], trigger: [b]}"), "no trigger `b`"),
     (TEXT.replace("# RUN: llc -mcpu=gfx942", ""), r"\(fixed: long ago\)")],
)  # fmt: skip
def test_a_bad_file_gets_a_clear_error(file, text, says):
    file.write_text(text)
    with pytest.raises(InputError, match=says):
        read_known([str(file)])


def test_what_would_not_replay_is_not_accepted(embedded, file):
    gate = gate_of(embedded, file)
    results = gate.check(BUG_FILE, Overrides())
    gate.new.clear()  # As for a finding of a full compile.
    assert gate.accept(results, str(file))[0].startswith("not added")
    assert (results.status, read_entries(str(file))) == (1, [])


def test_check_accepts_and_then_passes(file):
    assert gcnfuzz("check", BUG_FILE, "--accept", file).returncode == 0
    run = gcnfuzz("check", BUG_FILE, "--known", file, "--json")
    assert (run.returncode, run.json["findings"][0]["known"], run.json["notices"]) == (0, True, [])


def test_findings_are_shown_though_accept_fails(file):
    file.write_text("findings:\nformat: 1\n")
    run = gcnfuzz("check", BUG_FILE, "--accept", file)
    assert (run.returncode, "invalid-mir" in run.stdout, "last" in run.stderr) == (1, True, True)


def test_a_campaign_accepts_and_then_passes(file, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from gcnfuzz.properties import Finding\n"
        "def never(s): return [Finding('invariant', 'always', 'always')] * (s.before.size > 1)\n"
    )
    file.write_bytes(SAVED["windows"])

    def campaign(out, *options):
        return gcnfuzz("run", "--seed", 1, "--cases", 2, "--deep", 0, "--jobs", 1, "--cpu", "gfx942",
                       "--flags", "", "--property", "mine.py:never", "--json", "--out", out,
                       "--known", file, *options, cwd=tmp_path)  # fmt: skip

    assert campaign("one", "--accept", file).returncode == 0
    assert "invariant: always" in [
        row["name"] for row in yaml.safe_load(file.read_bytes())["findings"]
    ]
    run = campaign("two")
    assert (run.returncode, {f["known"] for f in run.json["findings"]}) == (0, {True})
    assert "fixed: long ago is gone" in run.json["notices"][0]


def test_a_path_that_cannot_be_looked_at_is_bad_input():
    with pytest.raises(InputError, match="cannot be written"):
        read_known([], accepting="x" * 300 + ".yaml")
