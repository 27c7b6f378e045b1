import pytest
from hypothesis import HealthCheck, settings

from gcnfuzz.fuzz.llvm import open_llvm
from support import need_tool

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")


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
