"""`Checker`, as docs/api.md has it."""

import re

import pytest
from checking import BUG, GOOD
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

from gcnfuzz.fuzz import Checker, Inconclusive, SchedulerFailure
from gcnfuzz.generators.strategies import Example
from gcnfuzz.model import Config, InputError, read_module
from support import CORPUS, ROOT, need_tool

FAILING = Example(read_module(BUG), Config("gfx908"))


def test_the_example_on_the_page_runs():
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S)[1]
    assert len([line for line in code.splitlines() if line]) <= 10
    names = {}
    exec(re.sub(r"max_examples=\d+", "max_examples=8", code), names)
    with names["llvm"]:
        names["test_a_region_is_only_reordered"]()


def test_a_failure_is_reported_unless_it_is_known():
    with Checker(known=[]) as strict:
        assert [finding.kind for finding in strict.findings(FAILING)] == ["invalid-mir"]
        with pytest.raises(SchedulerFailure, match="no dead flag"):
            strict.schedule(FAILING)
    with Checker() as lenient:
        assert lenient.findings(FAILING) == []
        with pytest.raises(Inconclusive):
            lenient.schedule(FAILING)


def test_each_example_gets_its_own_schedule():
    one, other = (
        Example(read_module(GOOD.replace("$vgpr0\n", f"{register}\n")), Config("gfx942"))
        for register in ("$vgpr0", "$vgpr1")
    )
    with Checker(known=CORPUS / "dead-lane-def-sunk.mir") as llvm:
        assert llvm.findings(one) == []
        assert "COPY $vgpr1" in str(llvm.schedule(other).after)
        assert "COPY $vgpr0" in str(llvm.schedule(one).after)
        assert llvm.schedule(one).trace
        with pytest.raises(InputError):
            llvm.schedule(Example(read_module(GOOD.replace("COPY", "NO_SUCH")), one.config))


def test_what_both_builds_have_is_no_finding():
    with Checker(against=need_tool("llc-22"), known=[]) as llvm:
        assert llvm.findings(FAILING) == []


def test_hypothesis_does_not_count_the_undecided_as_a_pass():
    example = Example(read_module(GOOD), Config("gfx942", ("-misched=gcn-iterative-minreg",)))

    @given(st.just(example))
    def holds(example):
        assert model.findings(example) == []

    with Checker("model") as model, pytest.raises(Unsatisfiable):
        holds()
