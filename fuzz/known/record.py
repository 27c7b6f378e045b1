"""Writes corpus/signatures.json: `make tables`."""

import json

from ..judging import Setup
from ..judging.triage import UNSTEADY_CAUSE
from .entries import BUILT_IN, RECORD, KnownList, read_known, recorded_signatures

BUILDS = ("embedded", "llc-19", "llc-22")


def write_record() -> None:
    entries = read_known([BUILT_IN])
    record = {entry.digest: dict[str, list[str]]() for entry in entries}
    earlier = recorded_signatures()
    for build in BUILDS:
        with Setup(build).open() as judge:
            known = KnownList(judge)
            for entry in entries:
                signatures = set(known.signatures(entry))
                both = signatures.union(earlier.get(entry.digest, {}).get(judge.llvm.version, ()))
                # Corrupted memory fails in another way each time, and all those ways are known.
                is_unsteady = any(UNSTEADY_CAUSE in signature for signature in both)
                record[entry.digest][judge.llvm.version] = sorted(
                    both if is_unsteady else signatures
                )
    RECORD.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    write_record()
