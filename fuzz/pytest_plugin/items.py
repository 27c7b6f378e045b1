"""A test for each `.mir` file, once `--gcnfuzz` asks for them."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from ...model import InputError, plural
from ..cases.files import IR_SUFFIXES, Overrides
from ..causes import BUILT_IN, read_known
from ..findings import Setup
from ..jobs.gate import open_gate
from ..printable import printable
from ..text.remarks import remarks_on


class MirTests:
    def __init__(self, config: pytest.Config) -> None:
        known = config.getoption("gcnfuzz_known") or [
            path if path == BUILT_IN else _beside_settings(config, path)
            for path in config.getini("gcnfuzz_known")
        ]
        self.passed_over: set[Path] = set()
        stack = ExitStack()
        config.add_cleanup(stack.close)
        try:
            self.overrides = Overrides.parse(_setting(config, "cpu"), _setting(config, "flags"))
            setup = Setup(_setting(config, "llvm") or "embedded", _setting(config, "against"))
            self.gate = stack.enter_context(open_gate(setup, read_known(known), searches=False))
        except InputError as error:
            raise pytest.UsageError(printable(f"gcnfuzz: {error}", keeps="")) from None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> "MirFile | None":
        suffix = file_path.suffix.lower()
        if suffix not in (".mir", *IR_SUFFIXES) or file_path.name.startswith("."):
            return None
        # In a tree of Python tests, IR is as likely to be their data.
        if suffix != ".mir" and not parent.session.isinitpath(file_path):
            self.passed_over.add(file_path)
            return None
        return MirFile.from_parent(parent, path=file_path, tests=self)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        notices = self.gate.notices()
        if count := len(self.passed_over):
            notices.append(f"passed over {plural(count, 'IR file')}: name one to check it")
        for notice in notices:
            terminalreporter.write_line(printable(f"gcnfuzz: {notice}", keeps=""), yellow=True)


class MirFile(pytest.File):
    def __init__(self, tests: MirTests, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._tests = tests

    def collect(self) -> list[pytest.Item]:
        return [MirItem.from_parent(self, name="check", tests=self._tests)]


class MirItem(pytest.Item):
    def __init__(self, tests: MirTests, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._tests = tests

    def runtest(self) -> None:
        """It fails where `check` would, and so also on what is undecided."""
        results = self._tests.gate.check(str(self.path), self._tests.overrides)
        remarks = [r for r in remarks_on(str(self.path), results) if r.ending != "passed"]
        lines = [
            line
            for remark in remarks
            for line in (
                f"{remark.function}: {remark}" if remark.function else str(remark),
                *(f"    {line}" for line in remark.context),
            )
        ]
        text = "\n".join(printable(line, keeps="") for line in lines)
        if results.status:
            pytest.fail(text, pytrace=False)
        if remarks and remarks[0].ending == "known":
            pytest.xfail(text.partition("\n")[0])
        if remarks:
            pytest.skip(text.partition("\n")[0])

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, printable(self.path.name, keeps="")


def _setting(config: pytest.Config, name: str) -> str | None:
    given, written = config.getoption(f"gcnfuzz_{name}"), config.getini(f"gcnfuzz_{name}")
    if given is not None:
        return given
    is_path = name in ("llvm", "against") and "/" in written
    return _beside_settings(config, written) if is_path else written or None


def _beside_settings(config: pytest.Config, path: str) -> str:
    return str((config.inipath.parent if config.inipath else Path()) / Path(path).expanduser())
