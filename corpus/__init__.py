"""One reduced input for each known LLVM bug."""

from pathlib import Path

FOLDER = Path(__file__).parent
