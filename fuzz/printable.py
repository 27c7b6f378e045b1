"""Makes text from users' files and from LLVM safe to show."""

import re

# GitHub's runner obeys a line that starts with `::`, and `##[` anywhere in a line.
_RUNNER_COMMAND = re.compile(r"^( *):(?=:)|(?<=#)#(?=\[)", re.MULTILINE)


def printable(text: str, keeps: str = "\n") -> str:
    """It can steer neither a terminal nor a CI runner, and XML can hold it."""
    shown = "".join(c if c.isprintable() or c in keeps else ascii(c)[1:-1] for c in text)
    return _RUNNER_COMMAND.sub(lambda match: rf"{match[1] or ''}\x{ord(match[0][-1]):x}", shown)
