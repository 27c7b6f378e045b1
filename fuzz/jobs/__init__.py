"""From users' files to results: the work of `check`, `verify` and `schedule`."""

from .check import check_file, check_source
from .pairs import verify, verify_files
from .schedule import predict_file

__all__ = ["check_file", "check_source", "predict_file", "verify", "verify_files"]
