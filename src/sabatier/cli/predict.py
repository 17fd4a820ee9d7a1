import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from sabatier.cli.common import FunctionalOption, ModelOption
from sabatier.cli.scaling import AddressOption, WorkersOption
from sabatier.errors import SabatierError

app = typer.Typer(add_completion=False)


@app.command()
def predict(
    files: Annotated[list[Path], typer.Argument(help="Structure files that ASE can read.")],
    model: ModelOption = None,
    adsorbate: Annotated[
        str | None,
        typer.Option(metavar="FORMULA", help="The adsorbate, where the file does not mark it."),
    ] = None,
    functional: FunctionalOption = None,
    out: Annotated[Path | None, typer.Option(help="Write the CSV here, not to stdout.")] = None,
    workers: WorkersOption = None,
    address: AddressOption = None,
) -> None:
    """Predict the adsorption energy of each structure, as CSV in input order.

    A structure that the model cannot answer for gets no number, its `problem` names the cause,
    and the exit status is 1.
    """
    from sabatier.data.tables import write_csv
    from sabatier.files import replacing
    from sabatier.progress import say, track
    from sabatier.screening.bulk import predict_files

    for file in files:
        if not file.exists():
            raise SabatierError(f"{file} does not exist")
        if out and out.exists() and out.samefile(file):
            raise SabatierError(f"--out would overwrite the input {file}")
    tables = predict_files(files, model, adsorbate, functional, workers, address)
    rows = refused = 0
    with ExitStack() as stack:
        stream = sys.stdout
        if out:
            scratch = stack.enter_context(replacing(out))
            stream = stack.enter_context(scratch.open("w", encoding="utf-8", newline=""))
        for table in track(tables, "Predicting"):
            write_csv(table.round(6), stream, header=rows == 0)
            rows += len(table)
            refused += int((table["problem"] != "").sum())
    if refused:
        say(f"{refused} of {rows} structures got no energy; the column `problem` says why.")
        raise typer.Exit(1)
