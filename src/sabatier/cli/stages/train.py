"""Train one run, score it on the held-out rows, and log it to MLflow."""

import time
from pathlib import Path

import pandas as pd

from sabatier.cli.stages import layout
from sabatier.cli.stages.logbook import log
from sabatier.data.records import Records
from sabatier.errors import SabatierError
from sabatier.files import read_json
from sabatier.graphs.packed import Graphs
from sabatier.progress import console, say
from sabatier.training.results import save_results
from sabatier.training.settings import resolve_settings
from sabatier.training.train import train


def run(name: str) -> None:
    settings = resolve_settings(read_json(layout.RUN_PLANS / f"{name}.json")["settings"])
    records = Records.load(layout.CHECKED)
    graphs = Graphs.load(layout.GRAPHS / read_json(layout.GRAPHS / f"{name}.json")["file"])
    parts = _read_table(layout.SPLIT)["part"].to_numpy()
    if not len(records) == len(graphs) == len(parts):
        raise SabatierError("the records, graphs and split do not belong together; run `dvc repro`")

    def report(row: dict[str, float]) -> None:
        """A terminal has a progress bar. A log file gets a line for each tenth."""
        epochs = settings.train.epochs
        if not console.is_terminal and row["epoch"] % max(epochs // 10, 1) == 0:
            say(f"epoch {row['epoch']}/{epochs}: validation MAE {row['valid_mae']:.3f} eV")

    started = time.monotonic()
    checkpoint = layout.CHECKPOINTS / f"{name}.safetensors"
    trained = train(records, parts, settings, graphs, checkpoint, report)
    quarantine = _read_table(layout.QUARANTINE)
    scores = save_results(layout.RUNS / name, trained, records, parts, quarantine)
    errors = ", ".join(f"{part} {score['mae']:.3f}" for part, score in scores.items())
    say(f"{name} ({trained.bundle.manifest.functional}): MAE in eV: {errors}")
    try:
        log(name, time.monotonic() - started)
    except (SabatierError, OSError) as error:
        # DVC would throw the finished training away if this stage failed.
        say(f"{name} is not logged yet ({error}); the stage register will try again.")


def _read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)
