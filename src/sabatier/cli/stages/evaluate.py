"""Compare the runs, and name the best by validation. The test scores choose nothing."""

import numpy as np
import pandas as pd

from sabatier.cli.stages import layout
from sabatier.data.tables import write_csv
from sabatier.files import filling, read_json, write_json
from sabatier.reports.training_plots import EMT_NOTE, draw_curves, draw_parity
from sabatier.training.metrics import SCREENING_WINDOW


def run() -> None:
    names = list(layout.read_params()["runs"])
    scores = {name: read_json(layout.RUNS / name / "metrics.json") for name in names}
    manifests = {name: read_json(layout.RUNS / name / "bundle.json") for name in names}
    best = min(names, key=lambda name: manifests[name]["validation"]["mae"])
    functional = manifests[best]["functional"]

    histories = {name: pd.read_csv(layout.RUNS / name / "history.csv") for name in names}
    predictions = pd.read_csv(layout.RUNS / best / "predictions.csv", dtype={"id": str})
    classes = {
        name: np.where(predictions[column].abs() <= SCREENING_WINDOW, "inside", "outside")
        for name, column in (("label_class", "e_ads"), ("predicted_class", "energy_eV"))
    }
    with filling(layout.PLOTS) as scratch:
        draw_curves(histories, functional, scratch / "curves.png")
        draw_parity(predictions, best, functional, scratch / "parity.png")
        write_csv(histories[best], scratch / "history.csv")
        write_csv(predictions.assign(**classes), scratch / "predictions.csv")

    summary = {
        "dataset": read_json(layout.RAW / "dataset.json")["name"],
        "functional": functional,
        **({"note": EMT_NOTE} if functional == "EMT" else {}),
        "records": read_json(layout.COUNTS),
        "best": best,
        **scores[best],
        "runs": {
            name: {f"{part}_mae": score["mae"] for part, score in scores[name].items()}
            for name in names
        },
    }
    write_json(layout.METRICS, summary)
