"""Options that several commands share."""

from typing import Annotated

import typer

ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="M",
        help="A shipped model's name, a bundle folder or an MLflow URI. "
        "Default: the shipped model for the adsorbate.",
    ),
]
FunctionalOption = Annotated[
    str | None, typer.Option(help="Another functional that the model was trained on.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="A key of params.yaml, such as train.epochs=50."
    ),
]
