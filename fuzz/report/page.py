"""The HTML page: one file, with no script and nothing to fetch."""

import base64
import hashlib
import os
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ...model import InputError
from ..campaign import STATE_FILE
from ..storage import PARTIAL, refuse_to_overwrite
from .evidence import gather_evidence
from .merging import Merged
from .progress_plots import progress_plots

_DEFAULT_OUTPUT = Path("report.html")
_SIGNATURE = '<!DOCTYPE html>\n<html lang="en" data-generator="gcnfuzz">\n'


def render_page(merged: Merged) -> str:
    environment = Environment(
        loader=PackageLoader(__name__.rpartition(".")[0]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": "{:,.0f}".format, "duration": _duration}
    style = environment.get_template("style.css").render()
    return _SIGNATURE + environment.get_template("page.html").render(
        merged=merged,
        evidence=gather_evidence(merged.findings),
        progress=progress_plots(merged),
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def output_file(given: Path | None, merged: Merged) -> Path:
    """Where to write. A file is replaced only if it is a report, or HTML that the user named."""
    output = given or _DEFAULT_OUTPUT
    for file in [
        Path(f"{output}{PARTIAL}"),
        *([] if given and given.suffix == ".html" else [output]),
    ]:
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
        return stream.read(len(_SIGNATURE)) == _SIGNATURE.encode()
