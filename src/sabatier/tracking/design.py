"""Design results in MLflow: the run, the registered model, and that model as it is served."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from sabatier.errors import SabatierError
from sabatier.files import read_json, sha256
from sabatier.screening.design.model import MODEL_FILE, DesignModel
from sabatier.screening.design.settings import SETTINGS_FILE, SUMMARY_FILE
from sabatier.tracking.registry import CHAMPION, register_model
from sabatier.tracking.runs import log_run
from sabatier.tracking.served import CAUSES_SHOWN, Refusal, Row, json_rows, request_rows

EXPERIMENT = "design"
MAX_ROWS = 100_000
ARTIFACTS = ["report.html", "candidates.csv", "next_batch.csv", "row_problems.csv"]
ARTIFACTS += ["ten_fold_scores.csv", "split_scores.csv", "hit_rates.csv", "importance.csv"]


def register_design(folder: Path, name: str) -> str:
    """Log the results in `folder`, unless the store has them, and return the model's URI."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise SabatierError(f"a model's name has letters, digits, '-' and '_', unlike {name!r}")
    files = [folder / file for file in (MODEL_FILE, SETTINGS_FILE, SUMMARY_FILE, *ARTIFACTS)]
    if missing := [file for file in files if not file.is_file()]:
        raise SabatierError(f"there is no {missing[0]}; run `sabatier design TABLE` first")
    table, key = DesignModel.load(folder).table, f"{name}-{sha256(*files[:3])}"
    settings, summary = read_json(folder / SETTINGS_FILE), read_json(folder / SUMMARY_FILE)
    settings["elements"] = str(settings["elements"])  # users' column names are no valid keys
    run = log_run(EXPERIMENT, name, settings, summary, artifacts=files, key=key)
    outputs = [ColSpec("string", column) for column in table.space.columns]
    signature = ModelSignature(outputs=Schema([*outputs, ColSpec("double", "probability")]))
    name = f"sabatier-{name}"
    register_model(name, run, __name__, folder / MODEL_FILE, signature, key, alias=CHAMPION)
    return f"models:/{name}@{CHAMPION}"


class ServedDesign:
    def __init__(self, path: Path) -> None:
        self.model = DesignModel.load(path)

    def predict(self, inputs: Any, params: Mapping[str, str] | None = None) -> list[Row]:
        """One row for each combination, with the columns of candidates.csv that need no others."""
        try:
            records = request_rows(inputs)
            if not 0 < len(records) <= MAX_ROWS:
                raise SabatierError(f"a request holds 1 to {MAX_ROWS:,} combinations")
            result = self.model.predict(pd.DataFrame(records))
        except SabatierError as error:
            raise Refusal(str(error)) from None
        rows = json_rows({name: column.to_numpy() for name, column in result.items()})
        if causes := [f"row {at}: {text}" for at, text in enumerate(result["problem"]) if text]:
            raise Refusal("; ".join(causes[:CAUSES_SHOWN]), predictions=rows)
        return rows


def _load_pyfunc(path: str) -> ServedDesign:
    return ServedDesign(Path(path))
