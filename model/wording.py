"""Counts in messages."""


def noun_for(count: int, noun: str) -> str:
    return noun if count == 1 else f"{noun}s"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun_for(count, noun)}"
