"""The time and memory that LLVM gets. `--help` shows the defaults, so this must load quickly."""

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Limits:
    """For a small function. Both grow with the size of the input."""

    seconds: float = 5
    megabytes: int = 1024
    """Zero lifts the limit, which a sanitizer build needs."""

    def cpu_seconds(self, *sizes: int) -> int:
        """For functions with these numbers of instructions, in one process."""
        largest = max(sizes, default=0)
        return math.ceil(self.seconds * ((1 + largest // 1000) ** 2 + sum(sizes) // 10_000))

    def for_screening(self) -> "Limits":
        """For a search that runs many small inputs, and confirms a hit under the whole limit."""
        return replace(self, seconds=self.seconds / 5)

    def for_second_try(self) -> "Limits":
        return replace(self, seconds=self.seconds * 12)

    def for_compile(self, size: int, is_screening: bool) -> tuple[int, int]:
        """Memory and seconds for a file of this many bytes. Ten of bitcode can hold an instruction.

        A compile has one try, as long as a second one would be.
        """
        times = 2 + size / 200_000 if is_screening else 60 + size / 10_000
        return self.memory_bytes(size // 10), math.ceil(self.seconds * times)

    def memory_bytes(self, instructions: int) -> int:
        return self.megabytes and (self.megabytes << 20) + instructions * 50_000
