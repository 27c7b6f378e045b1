"""Processes of this machine that run tasks."""

from .forks import Fault
from .pool import Pool, local_pool
from .stops import stop_requests

__all__ = ["Fault", "Pool", "local_pool", "stop_requests"]
