"""Changes to LLVM's scheduler, each named after its pull request. See docs/policies.md.

They change `GCNSchedStrategy.cpp` or `AMDGPUCoExecSchedStrategy.cpp`.
"""

from .names import POLICIES, find_policy
from .reference import Policy

__all__ = ["POLICIES", "Policy", "find_policy"]
