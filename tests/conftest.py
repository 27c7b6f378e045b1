import importlib
import os
import pkgutil
import signal

import pytest
from hypothesis import HealthCheck, settings

from gcnfuzz.fuzz.llvm import open_llvm
from support import need_tool

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")
# Hypothesis also draws the constants of those of our modules that are loaded. With all of them
# loaded from the start, its examples do not depend on which tests ran earlier.
for name in ("corpus", "fuzz", "generators", "model", "properties"):
    package = importlib.import_module(f"gcnfuzz.{name}")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)

# These change what the command and an inner pytest print.
for variable in ("GITHUB_ACTIONS", "FORCE_COLOR", "PY_COLORS", "TTY_COMPATIBLE", "PYTEST_ADDOPTS"):
    os.environ.pop(variable, None)

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def embedded():
    with open_llvm() as llvm:
        yield llvm


@pytest.fixture(scope="session")
def llc22():
    with open_llvm(need_tool("llc-22")) as llvm:
        yield llvm


@pytest.fixture(scope="session")
def llc19():
    with open_llvm(need_tool("llc-19")) as llvm:
        yield llvm


@pytest.fixture(params=["embedded", "llc22"])
def llvm(request):
    """Each of the two runners."""
    return request.getfixturevalue(request.param)
