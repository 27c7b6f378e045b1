"""Known findings: reproducers whose signatures a run does not fail on.

`python -m gcnfuzz.fuzz.known` records the corpus's signatures on the embedded LLVM. That build is
pinned, so a campaign need not spend its first seconds on finding them again.
"""

import hashlib
import json
from functools import cache
from pathlib import Path

from ..corpus import FOLDER
from ..properties import DEEP, QUICK, Property
from .agreement import AGREEMENT
from .check import check_file
from .inputs import Overrides, find_files, read_bytes
from .llvm import Llvm, open_llvm
from .results import Results

RECORD = FOLDER / "signatures.json"


def known_files(paths: list[str] | None) -> list[str]:
    """Reads each file once, so that a mistyped path is an error and not an empty list."""
    files = find_files([str(FOLDER)] if paths is None else paths)
    for path in files:
        read_bytes(path)
    return files


def signatures_of(llvm: Llvm, path: str, own_properties: tuple[Property, ...] = ()) -> set[str]:
    """Empty if the file passes on this LLVM: a bug that was fixed and comes back is new."""
    recorded = recorded_signatures().get(record_key(path))
    if recorded is not None:
        # The corpus knows nothing of the user's properties.
        return set(recorded) if llvm.name == "embedded" else _found_signatures(llvm, path, [])
    # One divergence says too little about the next to excuse it.
    return _found_signatures(llvm, path, [p for p in own_properties if p.__name__ != AGREEMENT])


def _found_signatures(llvm: Llvm, path: str, own_properties: list[Property]) -> set[str]:
    results = Results()
    check_file(llvm, path, Overrides(), (*QUICK, *DEEP, *own_properties), results)
    return {finding.signature for finding in results.findings}


def mark_known(llvm: Llvm, files: list[str], own: tuple[Property, ...], results: Results) -> None:
    if results.findings:
        signatures = set[str]().union(*(signatures_of(llvm, path, own) for path in files))
        for finding in results.findings:
            finding.known = finding.signature in signatures


@cache
def recorded_signatures() -> dict[str, list[str]]:
    return json.loads(RECORD.read_text(encoding="utf-8"))


def record_key(path: str) -> str:
    return f"{Path(path).name} {hashlib.sha256(read_bytes(path)).hexdigest()[:16]}"


def _write_record() -> None:
    with open_llvm() as llvm:
        record = {record_key(p): sorted(_found_signatures(llvm, p, [])) for p in known_files(None)}
    RECORD.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    _write_record()
