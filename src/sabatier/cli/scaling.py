"""The options of every command that spreads its work."""

from typing import Annotated

import typer

WorkersOption = Annotated[
    int | None,
    typer.Option(min=1, envvar="SABATIER_WORKERS", help="Processes. Default: one for each core."),
]
AddressOption = Annotated[
    str | None,
    typer.Option(
        metavar="HOST:PORT", envvar="SABATIER_ADDRESS", help="Run on this Ray cluster, not here."
    ),
]
