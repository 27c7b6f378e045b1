"""One bug keeps its signature, and two bugs do not share one."""

import re

import pytest
from checking import BUG, checked

from gcnfuzz.fuzz.causes import KnownList, read_known
from gcnfuzz.fuzz.findings import Judge
from support import CORPUS


def only_finding(llvm, path, **overrides):
    (finding,) = checked(llvm, path, **overrides).findings
    return finding


def is_excused(llvm, finding, name):
    entries = read_known([str(CORPUS / f"{name}.mir")])
    return bool(KnownList(Judge(llvm)).name_for(finding.signature, entries))


@pytest.mark.parametrize(
    "name", ["dead-lane-def-sunk", "mfma-partial-redef-loses-result", "mfma-undef-src2"]
)
def test_a_signature_holds_across_register_names_lines_and_paths(embedded, tmp_path, name):
    original = CORPUS / f"{name}.mir"
    renamed = re.sub(r"%(\d+)", lambda match: f"%{900 - int(match[1])}", original.read_text())
    (tmp_path / "other name.mir").write_text("\n\n# moved down\n" + renamed)
    findings = [only_finding(embedded, path) for path in (original, tmp_path / "other name.mir")]
    assert findings[0].signature == findings[1].signature


def test_a_signature_names_no_line_or_path_of_llvms_source(embedded):
    signature = only_finding(embedded, CORPUS / "mfma-physreg-src2.mir").signature
    assert signature.startswith("crash: assertion in Register::virtRegIndex")
    assert not re.search(r"/|:\d", signature)


@pytest.mark.parametrize(
    ("build", "one", "other"),
    [
        ("embedded", "mfma-agpr-into-vgpr-operand", "remat-narrowed-load-class"),
        ("llc22", "iterative-ilp-undef-flags", "physreg-copy-undef-flag"),
        ("llc19", "iglp-load-over-store", "image-load-over-buffer-store"),
    ],
)
def test_two_causes_with_one_complaint_are_told_apart(request, build, one, other):
    llvm = request.getfixturevalue(build)
    first, second = (only_finding(llvm, CORPUS / f"{name}.mir") for name in (one, other))
    assert first.signature.partition(" [")[0] == second.signature.partition(" [")[0]
    assert (is_excused(llvm, first, one), is_excused(llvm, first, other)) == (True, False)
    assert (is_excused(llvm, second, other), is_excused(llvm, second, one)) == (True, False)


def test_a_bug_stays_known_under_a_strategy_only_if_its_ingredient_shows_that(embedded, tmp_path):
    known = KnownList(Judge(embedded))
    entries = read_known(
        [
            str(CORPUS / f"{n}.mir")
            for n in ("dead-lane-def-sunk", "barrier-mask-ignored-by-default")
        ]
    )
    lanes = only_finding(embedded, CORPUS / "dead-lane-def-sunk.mir").signature
    assert lanes.endswith("[needs a def of unread lanes]")
    assert known.name_for(lanes.replace("]", ", -amdgpu-sched-strategy=max-ilp]"), entries)
    masks = only_finding(embedded, CORPUS / "barrier-mask-ignored.mir").signature
    assert not known.name_for(masks, entries)


def test_a_signal_or_a_hang_is_named_by_what_it_needs(llc19):
    finding = only_finding(llc19, CORPUS / "iglp1-count-underflow.mir")
    assert finding.signature == "crash: a signal or a hang [needs IGLP_OPT 1]"


def test_a_finding_says_whether_its_input_is_realistic(embedded, tmp_path):
    (tmp_path / "wild.mir").write_text(BUG)
    assert not only_finding(embedded, tmp_path / "wild.mir").realistic
    assert only_finding(embedded, CORPUS / "barrier-mask-ignored.mir").realistic
