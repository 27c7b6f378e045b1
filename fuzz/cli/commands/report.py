"""`gcnfuzz report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...printable import printable
from ..finish import finish
from ..options import JsonOption

if TYPE_CHECKING:
    from ...report import Merged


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
    from ...report import merge_campaigns, output_file, render_page
    from ...results import Exit
    from ...storage import write_whole

    merged = merge_campaigns(folders)
    file = output_file(output, merged)
    # Control characters, such as those that turn text around, are spelled out.
    lines = render_page(merged).split("\n")
    write_whole(file, "\n".join(s if s.isprintable() else printable(s, "\t") for s in lines))
    shown = merged.as_json() | {"report": str(file)} if as_json else _summary(merged, file)
    finish(shown, Exit.BAD_INPUT if merged.errors else Exit.OK, merged.errors)


def _summary(merged: "Merged", file: Path) -> str:
    from ..check_output import plural

    new, known, notes = map(len, merged.groups)
    tally = [plural(new, "new finding"), f"{known:,} known", plural(notes, "note")]
    tally += [f"{count:,} {what}" for what, count in merged.open_counts.items() if count]
    size = f"{plural(merged.total('cases'), 'case')} in {plural(len(merged.campaigns), 'campaign')}"
    notices = [printable(notice, keeps="") for notice in merged.notices]
    return "\n".join([*notices, f"{size}: {', '.join(tally)}.", f"The report is in {file}."])
