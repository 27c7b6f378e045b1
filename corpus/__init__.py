"""One reduced input for each known LLVM bug.

`variants/BUG.N.mir` show the same bug under other signatures, so that those are known too.
"""

from pathlib import Path

FOLDER = Path(__file__).parent


def bug_of(file: Path) -> str:
    return file.name.partition(".")[0]
