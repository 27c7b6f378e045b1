"""The known bugs of LLVM. `causes.yaml` declares each, in the words of `triggers`.

`BUG.mir` or `BUG.ll` is a reduced input for it. `variants/BUG.N.mir` show it failing in other ways.
"""

from pathlib import Path

FOLDER = Path(__file__).parent


def bug_of(file: Path) -> str:
    return file.name.partition(".")[0]
