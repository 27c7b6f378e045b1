"""Writes corpus/signatures.json: `make tables`."""

import json

from ..findings import Setup
from .entries import BUILT_IN, RECORD, read_known
from .excusing import KnownList

BUILDS = ("embedded", "llc-19", "llc-22")


def write_record() -> None:
    entries = read_known([BUILT_IN])
    record = {entry.digest: dict[str, list[str]]() for entry in entries}
    for build in BUILDS:
        with Setup(build).open() as judge:
            known = KnownList(judge)
            for entry in entries:
                record[entry.digest][judge.llvm.version] = sorted(known.signatures(entry))
    RECORD.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    write_record()
