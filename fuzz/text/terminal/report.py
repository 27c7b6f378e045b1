"""The text that `report` prints."""

from pathlib import Path

from ....model import plural
from ...printable import printable
from ..html import Merged


def summary(merged: Merged, file: Path) -> str:
    new, known, notes = map(len, merged.groups)
    tally = [plural(new, "new finding"), f"{known:,} known", plural(notes, "note")]
    tally += [f"{count:,} {what}" for what, count in merged.open_counts.items() if count]
    size = f"{plural(merged.total('cases'), 'case')} in {plural(len(merged.campaigns), 'campaign')}"
    notices = [printable(notice, keeps="") for notice in merged.notices]
    return "\n".join([*notices, f"{size}: {', '.join(tally)}.", f"The report is in {file}."])
