"""What `sabatier train` leaves beside a bundle: the split, the curves and the held-out scores."""

from pathlib import Path

import numpy as np
import pandas as pd

from sabatier.data.records import Records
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
    held_out = pd.concat([trained.validation.assign(part="valid"), test.assign(part="test")])
    scores = held_out_scores(held_out)
    with filling(folder) as scratch:
        trained.bundle.save(scratch)
        write_json(scratch / "metrics.json", scores)
        write_csv(held_out[PREDICTION_COLUMNS].round(6), scratch / "predictions.csv")
        write_csv(trained.history, scratch / "history.csv")
        write_csv(records.table[["id"]].assign(part=parts), scratch / "split.csv")
        write_csv(quarantine, scratch / "quarantine.csv")
    return scores


def held_out_scores(held_out: pd.DataFrame) -> dict[str, dict[str, float]]:
    """Metrics by part. The test rows of several sources are scored apart, as 'test_SOURCE'."""
    several = held_out.loc[held_out["part"] == "test", "source"].nunique() > 1
    apart = (held_out["part"] == "test") & several
    names = held_out["part"].where(~apart, "test_" + held_out["source"]).to_numpy()
    return {str(name): summarise(rows) for name, rows in held_out.groupby(names, sort=False)}
