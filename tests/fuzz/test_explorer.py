"""How a campaign of Atheris alone ends. A process that exits at once takes Atheris's place."""

import hashlib

import pytest

from gcnfuzz.fuzz.cases.search import Explorer, case_source, explorer
from gcnfuzz.fuzz.llvm import processes


@pytest.fixture
def ended(tmp_path, monkeypatch):
    def start(status, inputs):
        for data in inputs:
            (tmp_path / hashlib.sha1(data).hexdigest()).write_bytes(data)
        process = processes.start(["sh", "-c", f"exit {status}"])
        process.wait()
        monkeypatch.setattr(explorer, "_SECONDS_BETWEEN_LOOKS", 0)
        found = Explorer(tmp_path, case_source(0, "gfx942", ()), 1, 1, [])
        found._processes.append(process)
        return found

    return start


def test_an_atheris_that_died_is_not_taken_for_one_that_is_done(ended):
    with ended(1, []) as found:
        assert not found.is_spent(None)
        with pytest.raises(RuntimeError, match="Atheris ended with 1"):
            found.next(None)


def test_inputs_beyond_the_number_of_cases_do_not_keep_a_run_waiting(ended):
    with ended(0, [b"a", b"b", b"c"]) as found:
        assert not found.is_spent(2)
        assert len(found.next(2).explored) == 2
        assert (found.is_spent(2), found.is_spent(None)) == (True, False)
