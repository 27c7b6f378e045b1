import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gcnfuzz.fuzz.llvm.traces import read_trace
from readers import check_trace, damaged, real_traces


@pytest.fixture(scope="module")
def traces(embedded):
    return real_traces(embedded)


def test_the_real_traces_have_reverts_rollbacks_and_rewrites(traces):
    read = [read_trace(text, rewrites=True) for text in traces]
    assert any(attempt.is_reverted for trace in read for attempt in trace.attempts)
    assert any(t.rematerialization and t.rematerialization.is_rolled_back for t in read)
    assert any(trace.has_rewritten for trace in read)


@settings(max_examples=200)
@given(st.data())
def test_a_damaged_or_cut_trace_is_still_read(traces, data):
    text = data.draw(damaged(traces))
    check_trace(text)
    check_trace(text[: data.draw(st.integers(0, len(text)))])
