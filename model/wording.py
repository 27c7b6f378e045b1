"""Counts in messages."""


def noun_for(count: int, noun: str) -> str:
    return noun if count == 1 else f"{noun}s"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun_for(count, noun)}"


def register_counts(sgprs: int, vgprs: int, agprs: int) -> str:
    return f"{plural(sgprs, 'SGPR')}, {plural(vgprs, 'VGPR')} and {plural(agprs, 'AGPR')}"
