"""`gcnfuzz prove`."""

from typing import Annotated

import typer

from ..finish import finish
from ..options import JsonOption


def prove(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME...]", help="All lemmas by default.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Have Z3 prove or refute the lemmas about the model's stages."""
    from ....properties.lemmas import prove_lemmas
    from ...text.terminal import prove as output

    results = prove_lemmas(names or ())
    show = output.as_json if as_json else output.describe
    finish(show(results), output.status(results))
