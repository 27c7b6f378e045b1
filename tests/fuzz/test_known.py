"""The known-findings file, `--known` and `--accept`."""

import pytest
import yaml
from checking import BUG, GOOD, RUN, checked

from gcnfuzz.fuzz.cases.files import Overrides
from gcnfuzz.fuzz.causes import BUILT_IN, KnownList, accept, read_known
from gcnfuzz.fuzz.causes.file import read_entries
from gcnfuzz.fuzz.findings import Judge, Setup
from gcnfuzz.fuzz.jobs.gate import Gate
from gcnfuzz.fuzz.llvm import open_llvm
from gcnfuzz.model import InputError
from gcnfuzz.properties import QUICK
from support import CORPUS, DATA, gcnfuzz, need_tool

FIXTURE = DATA / "format-1/edited.yaml"
TEXT = FIXTURE.read_text()
BUG_FILE = str(CORPUS / "dead-lane-def-sunk.mir")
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
    judge = Judge(llvm, QUICK)
    return Gate(Setup(), judge, read_known([str(file)] * file.exists()), KnownList(judge))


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


def test_an_entry_that_shows_something_else_or_cannot_run_is_not_called_gone(embedded, file):
    accept(str(file), {"invalid-mir: another": BUG, "crash: x": RUN.replace("942", "1") + GOOD})
    other, unchecked = gate_of(embedded, file).notices()
    assert "now shows as, and excuses, invalid-mir: Instruction" in other
    assert "cannot be checked" in unchecked


@pytest.mark.parametrize("way", SAVED)
def test_accept_only_appends(file, way):
    file.write_bytes(SAVED[way])
    before = read_entries(str(file))
    new = {'crash: it\'s "odd" # ü': BUG, "wrong-code: b": "# \x1b\x85\u2028\ttext \n" + GOOD}
    accept(str(file), new)
    content = file.read_bytes()
    assert content.startswith(SAVED[way].replace(b" []", b""))
    assert content.count(b"\r\n") == content.count(b"\n") * (way == "windows")
    *old, first, second = read_entries(str(file))
    assert [row.mir.strip() for row in old] == [row.mir.strip() for row in before]
    assert first == ('crash: it\'s "odd" # ü', "crash", BUG)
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
        accept(str(file), {"crash: a": BUG})
    assert file.read_bytes() == content


def test_accept_writes_through_a_link(file, tmp_path):
    (tmp_path / "real.yaml").write_text(TEXT)
    file.symlink_to("real.yaml")
    accept(str(file), {"crash: a": BUG})
    assert len(read_entries(str(tmp_path / "real.yaml"))) == 3


@pytest.mark.parametrize(
    ("text", "says"),
    [("", "lacks `format: 1`"), ("format: 2\n", "newer"), ("format: 1\nfinding:\n", "must be a list"),
     ("format: 1\nfindings:\n- name: a\n", "finding 1 needs"), ("format: 1\n\tx: y", ":2: not YAML"),
     (TEXT.replace("kind: invalid-mir", "kind: bad"), "`kind` must be"),
     (TEXT.replace("# RUN: llc -mcpu=gfx942", ""), r"\(fixed: long ago\)")],
)  # fmt: skip
def test_a_bad_file_gets_a_clear_error(file, text, says):
    file.write_text(text)
    with pytest.raises(InputError, match=says):
        read_known([str(file)])


def test_what_would_not_replay_is_not_accepted(embedded, file):
    gate = gate_of(embedded, file)
    results = gate.check(BUG_FILE, Overrides())
    (found,) = gate.reproducers.values()
    gate.reproducers["crash: other"] = found
    results.findings[0].signature = "crash: other"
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


@pytest.mark.parametrize("name", ["dead-lane-def-sunk", "barrier-mask-ignored"])
def test_a_recorded_bug_is_new_on_a_patched_llc_of_the_same_version(llc22, tmp_path, name):
    patched = tmp_path / "llc"
    patched.write_text(f'#!/bin/sh\nexec {need_tool("llc-22")} -enable-misched=false "$@"\n')
    patched.chmod(0o755)
    (finding,) = checked(llc22, CORPUS / f"{name}.mir").findings
    entries = read_known([BUILT_IN])
    assert KnownList(Judge(llc22)).name_for(finding.signature, entries) == name
    with open_llvm(str(patched)) as llvm:
        assert llvm.version == llc22.version
        assert KnownList(Judge(llvm)).name_for(finding.signature, entries) == ""


@pytest.mark.parametrize("flag", ["-enable-misched=false", "-removed"], ids=["fixed", "removed"])
def test_a_patch_to_one_strategy_of_an_entry_leaves_only_the_others_known(tmp_path, flag):
    patched = tmp_path / "llc"
    patched.write_text(
        f'#!/bin/sh\ncase "$*" in *iterative-minreg*) set -- {flag} "$@";; esac\n'
        f'exec {need_tool("llc-22")} "$@"\n'
    )
    patched.chmod(0o755)
    signature = "crash: a signal or a hang [needs a debug value, -misched=gcn-iterative-{}]"
    entries = read_known([BUILT_IN])
    with open_llvm(str(patched)) as llvm:
        known = KnownList(Judge(llvm))
        names = [known.name_for(signature.format(name), entries) for name in ("ilp", "minreg")]
    assert names == ["iterative-dbg-value-ends-region", ""]


def test_a_path_that_cannot_be_looked_at_is_bad_input():
    with pytest.raises(InputError, match="cannot be written"):
        read_known([], accepting="x" * 300 + ".yaml")
