"""The two ways in which the model stops without a schedule.

`LlvmAborts` stands for an `assert` or an `llvm_unreachable` in the C++ that its raiser follows.
"""

NO_VALUE = "a register has no value where its defs are looked for"


class NotModelled(Exception):
    """The model does not know what LLVM does with this input, and does not guess."""


class LlvmAborts(Exception):
    """LLVM fails an assertion, or follows a null pointer, at this point."""

    def __init__(self, rule: str, culprit: str = "") -> None:
        self.rule = rule
        self.message = f"{rule}: {culprit}" if culprit else rule
        super().__init__(self.message)
