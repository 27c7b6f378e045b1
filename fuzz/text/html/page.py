"""The HTML page: one file, with no script and nothing to fetch."""

import base64
import hashlib

from jinja2 import Environment, PackageLoader, StrictUndefined

from ....model import noun_for, plural
from ...printable import printable
from ...store.merging import Merged
from .exhibits import gather_exhibits
from .plots import progress_plots

SIGNATURE = '<!DOCTYPE html>\n<html lang="en" data-generator="gcnfuzz">\n'


def render_page(merged: Merged) -> str:
    environment = Environment(
        loader=PackageLoader(__name__.rpartition(".")[0]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": "{:,.0f}".format, "duration": _duration}
    environment.filters |= {"plural": plural, "noun_for": noun_for}
    style = environment.get_template("style.css").render()
    page = SIGNATURE + environment.get_template("page.html").render(
        merged=merged,
        exhibits=gather_exhibits(merged.findings),
        progress=progress_plots(merged),
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )
    # Control characters, such as those that turn text around, are spelled out.
    return "\n".join(
        line if line.isprintable() else printable(line, "\t") for line in page.split("\n")
    )


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
