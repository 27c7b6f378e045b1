import base64
import hashlib
import json
import os
import re
import shlex
import shutil
from dataclasses import asdict
from html.parser import HTMLParser
from pathlib import Path

import pytest
from msgspec import to_builtins
from msgspec.structs import replace
from typer.testing import CliRunner

from gcnfuzz.fuzz.campaign.examples import Example
from gcnfuzz.fuzz.cases import Case
from gcnfuzz.fuzz.cases.files import read_run_lines, run_line
from gcnfuzz.fuzz.causes import Cause, Diagnosis, Failure
from gcnfuzz.fuzz.cli.app import app
from gcnfuzz.fuzz.findings import Setup
from gcnfuzz.fuzz.store.folder import Store, read_state
from gcnfuzz.fuzz.store.results import Reported
from gcnfuzz.fuzz.store.state import Oddity, Row, State
from gcnfuzz.fuzz.text.html import merge_campaigns
from gcnfuzz.fuzz.text.html.comparison import compare, read_dump
from gcnfuzz.fuzz.text.html.exhibits import gather_exhibits
from gcnfuzz.fuzz.text.html.plots import progress_plots
from gcnfuzz.model import Config, InputError, read_function, read_module
from gcnfuzz.properties import Evidence
from support import CORPUS, function_text, gcnfuzz

BUGS = {
    "swap": "barrier-mask-ignored",
    "lost": "mfma-partial-redef-loses-result",
    "remat": "remat-under-narrower-exec",
    "invalid": "dead-lane-def-sunk",
    "crash": "iterative-minreg-bundle",
}
SETTINGS = asdict(Setup()) | {"seed": 1, "shard": [1, 1], "builds": ["LLVM 24"], "flags": None}
HOSTILE = (
    '</pre></svg></style></title><script>alert(1)</script><img src=x onerror="a(\'">&lt;{{7*7}}'
)


class Page(HTMLParser):
    def __init__(self, file="report.html"):
        super().__init__()
        self.html, self.elements, self.text = Path(file).read_text(), [], ""
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def real():
    """What the embedded LLVM makes of some known bugs: each finding, and its files."""
    findings = {}
    with Setup().open() as judge:
        for name, bug in BUGS.items():
            text = next(CORPUS.rglob(f"{bug}.mir")).read_text()
            module, config = read_module(text), read_run_lines(text).configs[0]
            (hit, *_) = judge.last(case := Case(module, config)).hits(case)
            example = Example.of(Diagnosis.of(hit, judge.llvm.release))
            findings[name] = replace(example.reported, path=f"findings/{name}.mir"), example.files
    return findings


def campaign(folder, findings=(), settings=None, **fields):
    fields = {"cases": 100, "seconds": 10} | fields
    reported = [found for found, _ in findings]
    rows = [
        Row(Cause((Failure("crash", ("x",)),), name=f.signature), (), f.known_as) for f in reported
    ]
    state = State(SETTINGS | (settings or {}), findings=reported, rows=rows, **fields)
    with Store(Path(folder)) as store:
        for found, files in findings:
            for suffix, text in files.items():
                store.write(found.path.removesuffix(".mir") + suffix, text)
        store.save(state)


def changed(finding, **fields):
    return replace(finding[0], **fields), finding[1]


def written(before, after, swapped=(), cpu="gfx90a", more=""):
    """A finding with the given bodies."""
    message = " crossed ".join(f"`{code}`" for code in swapped) + more
    found = Reported("wrong-code", "same_meaning", "wrong-code: x", message, "findings/x.mir", "f")
    found.evidence = Evidence(instructions=swapped, are_swapped=bool(swapped))
    test = run_line(Config(cpu)) + function_text(before)
    return found, {".mir": test, ".log": "", ".out": function_text(after)}


def report(*arguments, status=0):
    result = CliRunner().invoke(app, ["report", "--json", *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def evidence_of(finding):
    campaign("one", [finding])
    (evidence,) = gather_exhibits(merge_campaigns(["one"]).findings)
    assert evidence.problems == []
    return evidence


def text_of(row):
    return "".join(text for _, text in row.pieces).strip()


def marked(pane):
    return {mark: text_of(pane.rows[row]) for mark, row in pane.badges.items()}


def test_a_real_campaign_is_reported_as_run_reported_it():
    known = next(CORPUS.rglob("dead-lane-def-sunk.mir"))
    ran = gcnfuzz("run", "--cases", 5, "--seed", 1, "--deep", 0, "--jobs", 1, "--known", known, "--out", "night", "--json").json  # fmt: skip
    done = gcnfuzz("report", "night")
    assert (done.returncode, done.stderr) == (0, "")
    assert "5 cases in 1 campaign" in done.stdout
    assert "report.html" in done.stdout
    assert ran["settings"]["llvm_version"] in Page().text
    assert {f["path"] for f in report("night")["findings"]} == {f["path"] for f in ran["findings"]}


def test_the_page_shows_each_finding_and_its_command_reproduces_it(real):
    campaign("a night", [*real.values()])
    findings, page = report("a night")["findings"], Page()
    assert [f["kind"] for f in findings] == [
        "wrong-code",
        "invalid-mir",
        "crash",
        "invariant",
        "note",
    ]
    for found in findings:
        assert Path(found["path"]).read_text().strip() in page.text
        assert found["command"] in page.text
    assert 'class="warning' not in page.html
    again = gcnfuzz(*shlex.split(findings[0]["command"])[1:], "--json").json
    assert findings[0]["message"] in [found["message"] for found in again["findings"]]


def test_instructions_that_changed_places_are_marked_and_joined(real):
    view = evidence_of(real["swap"]).comparison
    first, second = view.marking.ends
    assert view.before.badges[first] < view.before.badges[second]
    assert view.after.badges[first] > view.after.badges[second]
    for mark, text in marked(view.before).items():
        assert f"`{text.partition(' :: ')[0]}`" in real["swap"][0].message
        assert (view.before.badges[mark], view.after.badges[mark]) in [k[:2] for k in view.links]


def test_a_moved_def_is_joined_to_the_write_of_exec_that_it_passed(real):
    view = evidence_of(real["remat"]).comparison
    moved, writer = view.marking.ends
    assert view.marking.read == (moved, "$exec")
    assert "$exec" in marked(view.before)[writer]
    assert marked(view.before)[moved].split(" = ")[1] == marked(view.after)[moved].split(" = ")[1]
    assert view.after.badges[moved] > view.after.badges[writer]


def test_a_reader_is_joined_to_each_source_of_its_value(real):
    view = evidence_of(real["lost"]).comparison
    for side, (pane, opcode) in enumerate([(view.before, "V_MFMA"), (view.after, "DS_READ")]):
        source, reader = map(marked(pane).get, view.marking.arc(side))
        assert opcode in source
        assert reader.startswith("DS_WRITE")


def test_invalid_mir_marks_what_the_verifier_names(real):
    evidence = evidence_of(real["invalid"])
    named = re.search(r"- instruction: \d+B\s+(.*)", real["invalid"][1][".log"])[1]
    assert marked(evidence.comparison.after) == {0: named}
    assert evidence.log.text.startswith("*** Bad machine code")
    assert not {"added", "removed"} & {row.style for row in evidence.comparison.before.rows}
    assert [series.style for series in evidence.plots[0].series] == ["before", "after"]


def test_a_dump_of_bundles_and_debug_values_is_read(llvm):
    body = """
        %0:vgpr_32 = COPY $vgpr0
        DBG_VALUE %0, $noreg
        BUNDLE implicit-def %1:vgpr_32, implicit %0, implicit $exec {
          %1:vgpr_32 = V_MOV_B32_e32 %0, implicit $exec
        }
        %2:sgpr_32 = V_MOV_B32_e32 %1, implicit $exec
        S_ENDPGM 0, implicit %2
    """
    module = read_module(function_text(body))
    (failure,) = llvm.schedule(module, Config("gfx90a"))
    dump = read_dump(failure.log)
    code = list(dump.function.instructions())
    assert [i.opcode for i in code] == [i.opcode for i in module.functions[0].instructions()]
    assert code[dump.blamed].text.startswith("%2:sgpr_32 = ")


def test_a_crash_shows_llvms_message_and_no_output(real):
    evidence = evidence_of(real["crash"])
    assert evidence.comparison is None
    assert "Assertion" in evidence.log.text
    assert [series.style for series in evidence.plots[0].series] == ["before"]


def test_of_lines_that_read_the_same_the_one_that_was_crossed_is_marked():
    load = "%0:vgpr_32 = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec"
    barrier = "SCHED_BARRIER 2"
    before, after = (
        read_function(function_text("\n".join(lines)))
        for lines in ([barrier, barrier, load, barrier], [barrier, load, barrier, barrier])
    )
    view = compare(before, after, Evidence(instructions=(load, barrier), are_swapped=True))
    assert (view.before.badges, view.after.badges) == ({0: 3, 1: 2}, {0: 2, 1: 3})
    assert view.moved == 1


def test_registers_that_llvm_renumbers_have_not_moved():
    body = "%{}:vgpr_32 = COPY $vgpr0\n%{}:vgpr_32 = COPY $vgpr0\nS_ENDPGM 0"
    before, after = (read_function(function_text(body.format(*n))) for n in ((1, 0), (0, 1)))
    assert compare(before, after, Evidence()).moved == 0


@pytest.mark.parametrize(("sgprs", "plots"), [(2, 1), (3, 2)])
def test_pressure_is_plotted_against_the_occupancy_steps(sgprs, plots):
    define = [f"S_NOP 0, implicit-def %{n}:vreg_1024" for n in range(3)]
    use = [f"S_NOP 0, implicit %{n}" for n in range(3)]
    scalars = range(3, 3 + sgprs)
    end = [f"S_NOP 0, implicit-def %{n}:sgpr_1024" for n in scalars]
    end += ["S_ENDPGM 0" + "".join(f", implicit %{n}" for n in scalars)]
    in_turn = [line for pair in zip(define, use, strict=True) for line in pair]
    drawn = evidence_of(written("\n".join(in_turn + end), "\n".join(define + use + end))).plots
    assert len(drawn) == plots
    legends = [series.legend for series in drawn[0].series]
    assert legends == ["before: peak 32, occupancy 8", "after: peak 96, occupancy 5"]
    assert (drawn[0].y(96), "96", "5 waves") in drawn[0].rules
    assert f"V{drawn[0].y(96):g}H" in drawn[0].series[1].path


def test_an_unknown_cpu_gets_no_invented_steps():
    body = "%0:vgpr_32 = COPY $vgpr0\nS_ENDPGM 0, implicit %0"
    plot = evidence_of(written(body, body, cpu="gfx9999")).plots[0]
    assert "not known" in plot.title
    assert not any(rule.remark for rule in plot.rules)


def test_shards_add_up(real):
    for shard, findings in ((1, ["swap"]), (2, ["swap", "crash"])):
        campaign(
            f"artifacts/job {shard}/out",
            [
                changed(real[name], hits=shard, realistic=shard == 2, first_case=50)
                for name in findings
            ],
            {"shard": [shard, 2]},
            reach={"a revert": (shard, 10)},
            left_out={"rollback: no trace": shard},
            oddities=[Oddity("undecided", "hard", "undecided/a.mir", shard)],
        )
    merged = report("artifacts")
    assert (merged["cases"], merged["undecided"]) == (200, 3)
    (notice,) = merged["notices"]
    assert notice.startswith("artifacts/job 2/out: 2 of 100 cases are rejected or undecided")
    assert [(f["hits"], f["realistic"]) for f in merged["findings"]] == [(2, True), (3, True)]
    assert merged["findings"][1]["path"] == "artifacts/job 2/out/findings/swap.mir"
    assert (merged["reach"], merged["left_out"]) == (
        {"a revert": [3, 20]},
        {"rollback: no trace": 3},
    )
    assert "15.0%" in Page().text
    rate, found = progress_plots(merge_campaigns(["artifacts"]))
    assert rate.series[0].legend == "20 on average"
    assert f"H{found.x(5):g}V{found.y(2):g}" in found.series[0].path
    assert "Shards are missing" in report("artifacts/job 2")["notices"][1]
    assert "only 2/2" in Page().text


def test_a_campaign_counts_once_however_it_is_given(real):
    campaign("all/monday", [real["swap"], real["crash"]])
    campaign("all/tuesday", [changed(real["swap"], hits=5)], cases=300)
    shutil.copytree("all/tuesday", "copy")
    Path("link").symlink_to("copy")
    merged = report("all", "all/monday", "./all/../all", "copy", "link")
    assert merged["cases"] == 300
    assert [found["hits"] for found in merged["findings"]] == [1, 5]
    campaign("other", [real["swap"]], {"seed": 2})
    assert report("all", "other")["cases"] == 400


def test_a_finding_is_known_only_if_it_is_known_on_every_build(real):
    campaign("old", [changed(real[name], known=True, known_as=name) for name in ("swap", "crash")])
    campaign("new", [real["swap"]], {"builds": ["LLVM 25"]})
    swap, crash = report("old", "new")["findings"]
    assert (swap["known"], swap["known_as"], swap["builds"]) == (False, "", ["LLVM 24", "LLVM 25"])
    assert (swap["path"], crash["known"]) == ("new/findings/swap.mir", True)
    folds = {a["id"]: "open" in a for tag, a in Page().elements if tag == "details" and "id" in a}
    assert folds == {"new-1": True, "known-1": False}


def test_a_running_campaign_is_read_and_left_as_it_is(real):
    campaign("night", [real["swap"]])
    Path("night/campaign.json.partial").write_text('{"form')
    files = sorted(Path("night").rglob("*"))
    with Store(Path("night")):
        assert report("night")["cases"] == 100
    assert sorted(Path("night").rglob("*")) == files


def test_what_is_not_settled_is_no_pass():
    categories = ("undecided", "unconfirmed", "rejected", "error")
    oddities = [Oddity(name, f"why {name}", f"{name}/a.mir", 7) for name in categories]
    campaign("night", oddities=oddities, unconfirmed=9, left_out={"why left out": 4})
    report("night")
    summary, _, rest = Page().text.partition("New findings")
    for count in ("7 undecided", "9 unconfirmed", "7 rejected", "7 lost", "4 checks left out"):
        assert count in summary
    assert all(f"why {name}" in rest for name in (*categories, "left out"))
    campaign("empty", cases=0, seconds=0)
    assert report("empty")["notices"] == ["empty checked no case."]
    assert "Nothing was checked" in Page().text


def test_one_of_anything_is_singular(real):
    oddities = [Oddity("error", "why", "error/a.mir", 1)]
    campaign("night", [real["remat"]], cases=1, oddities=oddities, left_out={"why": 1})
    printed = CliRunner().invoke(app, ["report", "night"]).stdout
    for text in (printed, Page().text):
        for count in ("case in 1 campaign", "note", "check left out", "lost to a fault"):
            assert re.search(rf"\b1 {count}\b", text)
        assert not re.search(r"(?<![\w.,])1 [a-z]+s\b", text.partition("Reproduce")[0])


def test_hostile_text_stays_text():
    folder = "<script>'$(touch x)\""
    line = f'INLINEASM &"{HOSTILE.replace(chr(34), "")}", 1'
    found, files = written(f"{line}\nS_NOP 0", f"S_NOP 0\n{line}", (line, "S_NOP 0"), more=HOSTILE)
    texts = dict.fromkeys(("kind", "property", "signature", "stage", "config"), HOSTILE)
    crash = replace(
        found, **texts, path="findings/<img src=x>; a.mir", known=True, known_as=HOSTILE
    )
    campaign(
        folder,
        [
            (found, files),
            (replace(crash, message="\u202e\ud800\x1b"), {".mir": HOSTILE, ".log": HOSTILE}),
        ],
        {"builds": [HOSTILE], "llvm": HOSTILE},
        notices=[HOSTILE],
        reach={HOSTILE: (1, 2)},
        left_out={HOSTILE: 1},
        oddities=[Oddity("rejected", HOSTILE, HOSTILE, 1)],
    )
    findings, page = report(folder)["findings"], Page()
    assert not {"script", "img", "link", "iframe"} & {tag for tag, _ in page.elements}
    for _, attributes in page.elements:
        assert not any(name.startswith(("on", "src", "style")) for name in attributes)
        assert attributes.get("href", "#").startswith("#")
    assert page.text.count(HOSTILE) >= 15
    assert page.text.count(line) == 4
    assert r"\u202e\ud800\x1b" in page.text
    assert shlex.split(findings[1]["command"])[2:] == ["--llvm", HOSTILE, f"{folder}/{crash.path}"]


def test_the_policy_allows_the_style_sheet_and_nothing_else():
    campaign("night")
    report("night")
    page = Page()
    style = re.search(r"<style>(.*?)</style>", page.html, re.S)[1]
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    (policy,) = [a["content"] for _, a in page.elements if "http-equiv" in a]
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")
    assert not re.search(r"url\(|@import", style)


DAMAGE = {
    "missing": lambda file, _: None,
    "pipe": lambda file, _: os.mkfifo(file),
    "loop": lambda file, _: file.symlink_to(file.name),
    "binary": lambda file, _: file.write_bytes(b"\0\xff"),
    "empty": lambda file, _: file.write_text(""),
    "not MIR": lambda file, _: file.write_text("name: f\nbody: |\n  what?\n"),
    "no classes": lambda file, text: file.write_text(re.sub(r"vgpr_32", "what", text)),
}


@pytest.mark.parametrize("suffix", [".mir", ".out"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_loses_neither_the_page_nor_the_finding(real, damage, suffix):
    campaign("night", [real["swap"], real["remat"]])
    file = Path(f"night/findings/swap{suffix}")
    file.unlink()
    DAMAGE[damage](file, real["swap"][1][suffix])
    assert len(report("night")["findings"]) == 2
    page = Page()
    assert real["swap"][0].signature in page.text
    assert 'class="warning"' in page.html
    assert 'class="comparison"' in page.html


def test_a_whole_reproducer_is_preferred(real):
    campaign("a", [(real["swap"][0], {})])
    campaign("b", [real["swap"]], {"seed": 2})
    assert report("a", "b")["findings"][0]["path"] == "b/findings/swap.mir"


@pytest.mark.parametrize("path", ["../private/a.mir", "ABSOLUTE", "link/a.mir", "a.mir", "a\0.mir"])
def test_no_file_outside_the_folder_is_read(real, path):
    path = path.replace("ABSOLUTE", str(Path("private/a.mir").absolute()))
    campaign("night", [(replace(real["swap"][0], path=path), {})])
    Path("private").mkdir()
    Path("night/link").symlink_to("../private")
    for name in ("a.mir", "a.log", "a.out"):
        Path("private", name).write_text("confidential")
        Path("night", name).symlink_to(f"../private/{name}")
    (found,) = report("night")["findings"]
    assert (found["path"], found["command"]) == ("", None)
    assert "confidential" not in Page().text
    assert "was not read" in Page().text


def test_links_do_not_bring_in_other_campaigns():
    campaign("private", settings={"seed": 2})
    campaign("artifacts/a")
    Path("artifacts/b").symlink_to("../private")
    Path("artifacts/c").mkdir()
    Path("artifacts/c/campaign.json").symlink_to("../../private/campaign.json")
    merged = report("artifacts", status=2)
    assert merged["cases"] == 100
    assert "artifacts/b is a link" in merged["notices"][0]
    assert "leads out of the folder" in merged["errors"][0]


@pytest.mark.parametrize(
    "fields",
    [
        {"cases": "many"},
        {"cases": 10**400},
        {"seconds": float("nan")},
        {"timeline": [[1]]},
        {"reach": {"a": 1}},
        {"settings": {}},
        {"settings": SETTINGS | {"limits": {"seconds": "many"}}},
        {"oddities": [{"category": 1, "reason": "", "path": ""}]},
        {"format": 99},
    ],
)
def test_a_damaged_campaign_is_bad_input_and_hides_no_other(fields):
    campaign("all/good")
    campaign("all/bad", settings={"seed": 2})
    state = to_builtins(read_state(Path("all/bad"))) | fields
    Path("all/bad/campaign.json").write_text(json.dumps(state))
    merged = report("all", status=2)
    assert merged["cases"] == 100
    assert "all/bad/campaign.json" in merged["errors"][0]
    assert "from incomplete input" in Page().text


def test_no_campaign_is_bad_input():
    Path("empty").mkdir()
    done = gcnfuzz("report", "empty", "absent", "--json")
    assert (done.returncode, done.json["findings"]) == (2, [])
    assert "empty: no campaign" in done.stderr
    assert "absent: No such file" in done.stderr
    assert not Path("report.html").exists()


def test_only_a_report_or_a_named_file_is_overwritten():
    campaign("night")
    Path("report.html").write_text("mine")
    Path("linked.html.partial").symlink_to("report.html")
    for arguments in ([], ["-o", "linked.html"], ["-o", "night/campaign.json"], ["-o", "night"]):
        with pytest.raises(InputError, match="-o"):
            report("night", *arguments)
    assert Path("report.html").read_text() == "mine"
    report("night", "-o", "report.html")
    campaign("night", cases=12345)
    assert report("night")["report"] == "report.html"
    assert "12,345 cases" in Page().text


def test_the_page_stays_small(real):
    code = [f"%{n}:vgpr_32 = V_MOV_B32_e32 {n}, implicit $exec" for n in range(5000)]
    large = written("\n".join(code), "\n".join(reversed(code)), (code[1000], code[4000]))
    many = [changed(real["swap"], signature=f"wrong-code: {n}") for n in range(200)]
    campaign("night", [large, (many[0][0], real["swap"][1]), *((f, {}) for f, _ in many[1:])])
    assert len(report("night")["findings"]) == 201
    html = Path("report.html").read_text()
    assert len(html) < 3_000_000
    assert (html.count('class="arc broken"'), html.count("Cut short")) == (201, 1)
