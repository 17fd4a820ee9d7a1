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
LabelOption = Annotated[
    str | None, typer.Option(metavar="KEY", help="A structure file's adsorption-energy key.")
]
LabelFunctionalOption = Annotated[
    str | None, typer.Option(help="The functional of a structure file's labels.")
]
AdsorbateOption = Annotated[
    str | None,
    typer.Option(metavar="FORMULA", help="The adsorbate, where the file does not mark it."),
]
SourcesArgument = Annotated[
    list[str], typer.Argument(help="Catalogue names, source cards or structure files.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="A key of params.yaml, such as train.epochs=50."
    ),
]
