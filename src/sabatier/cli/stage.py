import importlib
import re
from enum import StrEnum
from typing import Annotated

import typer

from sabatier.errors import SabatierError

app = typer.Typer(add_completion=False)

# Each is a module of `stages`, so that dvc.yaml can name one stage's code without the others'.
Stage = StrEnum("Stage", "plan fetch ingest validate graphs split train evaluate register")


@app.command()
def stage(
    name: Annotated[Stage, typer.Argument(metavar="STAGE", help=", ".join(Stage))],
    run: Annotated[str | None, typer.Argument(help="For train: a key of `runs`.")] = None,
) -> None:
    """Run one stage of dvc.yaml, in the project's folder. `dvc repro` calls this."""
    if (name == "train") != (run is not None):
        raise SabatierError("the stage train takes the name of a run, and no other stage does")
    module = importlib.import_module(f"sabatier.cli.stages.{name}")
    try:
        module.run(*([] if run is None else [run]))
    except SabatierError as error:
        # DVC trusts its cache, so it would restore the same damaged file on every plain rerun.
        if re.match(r"outputs/\S+ is damaged", str(error)):
            raise SabatierError(f"{error}. `dvc repro --force` rebuilds every output") from None
        raise
