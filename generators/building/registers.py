"""The names of register classes and of parts of registers."""

from functools import cache

ADDRESSABLE_SGPRS = 102

_SCALAR_CLASSES = {1: "sreg_32_xm0_xexec", 2: "sgpr_64"}


@cache
def class_name(bank: str, words: int, is_aligned: bool) -> str:
    """Zero words stand for half a word."""
    if bank == "sgpr":
        return _SCALAR_CLASSES.get(words, f"sgpr_{32 * words}")
    if words <= 1:
        return f"{bank}_{32 * words or 16}"
    prefix = "av" if bank == "av" else f"{bank[0]}reg"
    return f"{prefix}_{32 * words}" + ("_align2" if is_aligned else "")


@cache
def subregister(first: int, words: int) -> str:
    return "." + "_".join(f"sub{word}" for word in range(first, first + words))
