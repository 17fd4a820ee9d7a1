"""What `sabatier train` leaves beside a bundle: the split, the curves and the held-out scores."""

from pathlib import Path

import numpy as np
import pandas as pd

from sabatier.data.records import Records
from sabatier.data.splits import part_names
from sabatier.data.tables import write_csv
from sabatier.files import filling, write_json
from sabatier.training.evaluate import evaluate, summarise
from sabatier.training.train import Trained

PREDICTION_COLUMNS = ["id", "source", "functional", "part", "e_ads", "energy_eV", "sigma_eV"]


def save_results(
    folder: Path, trained: Trained, records: Records, parts: np.ndarray, quarantine: pd.DataFrame
) -> dict[str, dict[str, float]]:
    """Write everything, and return the metrics of each held-out part."""
    test = evaluate(trained.bundle, records, np.flatnonzero(parts == "test"))
    held_out = pd.concat([trained.validation, test])
    names = dict(zip(records.table["id"], part_names(records, parts), strict=True))
    held_out["part"] = held_out["id"].map(names)
    scores = {str(part): summarise(rows) for part, rows in held_out.groupby("part", sort=False)}
    with filling(folder) as scratch:
        trained.bundle.save(scratch)
        write_json(scratch / "metrics.json", scores)
        write_csv(held_out[PREDICTION_COLUMNS].round(6), scratch / "predictions.csv")
        write_csv(trained.history, scratch / "history.csv")
        write_csv(records.table[["id"]].assign(part=parts), scratch / "split.csv")
        write_csv(quarantine, scratch / "quarantine.csv")
    return scores
