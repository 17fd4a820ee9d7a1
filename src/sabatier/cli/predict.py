import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import sabatier
from sabatier.cli.common import AdsorbateOption, FunctionalOption, ModelOption
from sabatier.cli.scaling import AddressOption, WorkersOption
from sabatier.errors import SabatierError

app = typer.Typer(add_completion=False)


@app.command()
def predict(
    files: Annotated[list[Path], typer.Argument(help="Structure files that ASE can read.")],
    model: ModelOption = None,
    adsorbate: AdsorbateOption = None,
    functional: FunctionalOption = None,
    out: Annotated[Path | None, typer.Option(help="Write the CSV here, not to stdout.")] = None,
    workers: WorkersOption = None,
    address: AddressOption = None,
) -> None:
    """Predict the adsorption energy of each structure, as CSV in input order.

    A structure that the model cannot answer for gets no number, its `problem` names the cause,
    and the exit status is 1.
    """
    from sabatier.data.csv_writer import write_csv
    from sabatier.files import replacing
    from sabatier.progress import say, track
    from sabatier.screening.bulk import predict_files

    for file in files:
        if not file.exists():
            raise SabatierError(f"{file} does not exist")
        if not (file.is_file() or file.is_dir()):
            raise SabatierError(f"{file} is a pipe or a device; save the structures to a file")
        if out and out.exists() and out.samefile(file):
            raise SabatierError(f"--out would overwrite the input {file}")
    if out and out.is_dir():
        raise SabatierError(f"--out {out} is a folder; name a file, such as {out / 'energies.csv'}")
    load = partial(sabatier.load, model)
    # Remote workers cannot open our folders, and a registered model is fetched only once.
    here = model and (address or not Path(model).exists())
    tables = predict_files(files, load() if here else load, adsorbate, functional, workers, address)
    rows = refused = 0
    with ExitStack() as stack:
        stream = sys.stdout
        if out:
            scratch = stack.enter_context(replacing(out))
            stream = stack.enter_context(scratch.open("w", encoding="utf-8", newline=""))
        for table in track(tables, "Predicting"):
            write_csv(table.round(6), stream, header=rows == 0)
            stream.flush()  # so that a full disk is an error here, and rows arrive as they are done
            rows += len(table)
            refused += int((table["problem"] != "").sum())
    if refused:
        say(f"{refused} of {rows} structures got no energy; the column `problem` says why.")
        raise typer.Exit(1)
