"""Lets pytest collect `.mir` files. Every run of pytest loads this, so it only adds options."""

import pytest

_SETTINGS = {
    "llvm": "What to test: embedded (the default), model, or an llc.",
    "against": "An older build: fail only on what the tested one brings in.",
    "cpu": "The CPU, in place of each file's own.",
    "flags": "Flags for LLVM, in place of each file's own.",
}
_KNOWN = "A known-findings file, reproducers, or `built-in`."


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gcnfuzz")
    group.addoption("--gcnfuzz", action="store_true", help="Check .mir files as tests.")
    for name, meaning in _SETTINGS.items():
        group.addoption(f"--gcnfuzz-{name}", metavar=name.upper(), help=meaning)
        parser.addini(f"gcnfuzz_{name}", meaning)
    group.addoption("--gcnfuzz-known", action="append", metavar="PATH", help=_KNOWN)
    parser.addini("gcnfuzz_known", _KNOWN, type="args")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("gcnfuzz"):
        from .items import MirTests

        config.pluginmanager.register(MirTests(config))
