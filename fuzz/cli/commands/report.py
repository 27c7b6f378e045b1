"""`gcnfuzz report`."""

from pathlib import Path
from typing import Annotated

import typer

from ..finish import finish
from ..options import JsonOption


def report(
    folders: Annotated[
        list[str], typer.Argument(metavar="DIR...", help="Campaigns, or folders that hold some.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="The page; report.html by default."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Merge campaign folders into one HTML page."""
    from ...storage import write_whole
    from ...store.results import Exit
    from ...text.html import merge_campaigns, output_file, render_page
    from ...text.terminal.report import summary

    merged = merge_campaigns(folders)
    file = output_file(output, merged)
    write_whole(file, render_page(merged))
    shown = merged.as_json() | {"report": str(file)} if as_json else summary(merged, file)
    finish(shown, Exit.BAD_INPUT if merged.errors else Exit.OK, merged.errors)
