"""The two ways in which the model stops without a schedule."""


class NotModelled(Exception):
    """The model does not know what LLVM does with this input, and does not guess."""


class LlvmAborts(Exception):
    """LLVM fails an assertion, or follows a null pointer, at this point."""
