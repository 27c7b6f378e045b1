"""The work of the commands that take users' files: `check`, `verify`, `schedule` and `shrink`."""

from .gate import Gate, open_gate
from .pairs import verify, verify_files
from .schedule import predict_file

__all__ = ["Gate", "open_gate", "predict_file", "verify", "verify_files"]
