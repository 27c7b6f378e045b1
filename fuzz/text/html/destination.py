"""Chooses the file for the page, and keeps it from replacing anything else."""

import os
from pathlib import Path

from ....model import InputError
from ...storage import PARTIAL, refuse_to_overwrite
from ...store.folder import STATE_FILE
from ...store.merging import Merged
from .page import SIGNATURE

_DEFAULT_OUTPUT = Path("report.html")


def output_file(given: Path | None, merged: Merged) -> Path:
    """Where to write. A file is replaced only if it is a report, or HTML that the user named."""
    output = given or _DEFAULT_OUTPUT
    partial, is_named = Path(f"{output}{PARTIAL}"), given and given.suffix == ".html"
    for file in [partial] if is_named else [partial, output]:
        if os.path.lexists(file) and not _is_report(file):
            message = (
                "not a report of gcnfuzz, and in the way: move it, or choose a .html file with -o"
            )
            raise InputError(message, path=str(file))
    for campaign in merged.campaigns + merged.repeats:
        refuse_to_overwrite(str(campaign.folder / STATE_FILE), output)
    return output


def _is_report(file: Path) -> bool:
    if file.is_symlink() or not file.is_file() or not os.access(file, os.R_OK):
        return False
    with file.open("rb") as stream:
        return stream.read(len(SIGNATURE)) == SIGNATURE.encode()
