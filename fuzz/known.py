"""Known findings: reproducers whose signatures a run does not fail on."""

from ..corpus import FOLDER
from ..properties import DEEP, QUICK, Property
from .agreement import AGREEMENT
from .check import check_file
from .inputs import Overrides, find_files, read_bytes
from .llvm import Llvm
from .results import Results


def known_files(paths: list[str] | None) -> list[str]:
    """Reads each file once, so that a mistyped path is an error and not an empty list."""
    files = find_files([str(FOLDER)] if paths is None else paths)
    for path in files:
        read_bytes(path)
    return files


def signatures_of(llvm: Llvm, path: str, own_properties: tuple[Property, ...] = ()) -> set[str]:
    """Empty if the file passes on this LLVM: a bug that was fixed and comes back is new."""
    results = Results()
    # One divergence says too little about the next to excuse it.
    own = [check for check in own_properties if check.__name__ != AGREEMENT]
    check_file(llvm, path, Overrides(), (*QUICK, *DEEP, *own), results)
    return {finding.signature for finding in results.findings}


def mark_known(llvm: Llvm, files: list[str], own: tuple[Property, ...], results: Results) -> None:
    if results.findings:
        signatures = set[str]().union(*(signatures_of(llvm, path, own) for path in files))
        for finding in results.findings:
            finding.known = finding.signature in signatures
