"""The model behind `mlflow models serve`: structure text in, the command line's tables out."""

import json
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from ase import Atoms
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import INVALID_PARAMETER_VALUE

import sabatier
from sabatier.data import limits
from sabatier.data.frames import parse_frames
from sabatier.errors import SabatierError
from sabatier.screening.screen import NO_ROOM
from sabatier.tracking.signature import OPTIONS

Row = dict[str, Any]
CAUSES_SHOWN = 5


class Refusal(MlflowException):
    """Status 400 with the cause alone. MLflow would otherwise repeat the request before it."""

    def __init__(self, cause: str, **answered: list[Row]) -> None:
        super().__init__(cause, INVALID_PARAMETER_VALUE)
        self.body = {"error_code": self.error_code, "message": cause, **answered}

    def serialize_as_json(self) -> str:
        return json.dumps(self.body)


class Question(NamedTuple):
    id: str
    frame: Atoms
    options: tuple[str, ...]  # the values of OPTIONS


class ServedModel:
    def __init__(self, bundle: Path) -> None:
        self.model = sabatier.load(bundle)

    def predict(self, inputs: Any, params: Mapping[str, str] | None = None) -> list[Row]:
        """One row for each structure, or for each site of each one to screen."""
        rows: list[Row] = []
        try:
            questions = _questions(request_rows(inputs), OPTIONS | dict(params or {}))
            for options, alike in groupby(questions, lambda question: question.options):
                rows += self._answer(list(alike), *options)
        except SabatierError as error:
            raise Refusal(str(error)) from None
        faulty = [row for row in rows if row["problem"] not in ("", NO_ROOM)]
        if causes := [f"structure {row['id']}: {row['problem']}" for row in faulty]:
            raise Refusal("; ".join(list(dict.fromkeys(causes))[:CAUSES_SHOWN]), predictions=rows)
        return rows

    def _answer(
        self, questions: list[Question], task: str, adsorbate: str, functional: str, side: str
    ) -> list[Row]:
        ids, frames = [q.id for q in questions], [q.frame for q in questions]
        if task == "predict":
            columns = self.model.columns(frames, adsorbate or None, functional or None)
            return json_rows({"id": np.array(ids, object), **columns})
        if task != "screen":
            raise SabatierError(f"the task is 'predict' or 'screen', not {task[:50]!r}")
        rows = []
        for name, host in zip(ids, frames, strict=True):
            sites = self.model.screen(
                host, adsorbate or "H", functional=functional or None, side=side
            )
            columns = {column: sites[column].to_numpy() for column in sites}
            rows += json_rows({"id": np.full(len(sites), name, object), **columns})
        return rows


def request_rows(inputs: Any) -> list[Row]:
    """The rows of a request, in whichever of MLflow's formats it came."""
    if isinstance(inputs, pd.DataFrame):
        return [dict(zip(inputs.columns, row, strict=True)) for row in inputs.to_numpy(object)]
    if not isinstance(inputs, Mapping):
        return [item if isinstance(item, dict) else {"structure": item} for item in _cells(inputs)]
    columns = {name: _cells(values) for name, values in inputs.items()}
    count = max(map(len, columns.values()), default=0)
    if any(len(cells) not in (1, count) for cells in columns.values()):
        raise SabatierError("the request's columns differ in length")
    return [{name: c[k % len(c)] for name, c in columns.items()} for k in range(count)]


def _cells(values: Any) -> list[Any]:
    return np.asarray(values, object).ravel().tolist()


def _questions(records: list[Row], defaults: Mapping[str, str]) -> list[Question]:
    texts = [_structure_text(record, row) for row, record in enumerate(records)]
    if not texts:
        raise SabatierError("the request holds no structure")
    if sum(map(len, texts)) > limits.MAX_TEXT_LENGTH:
        raise SabatierError(
            f"the request is over the limit of {limits.MAX_TEXT_LENGTH:,} characters; "
            "send it in parts"
        )
    questions: list[Question] = []
    for row, (record, text) in enumerate(zip(records, texts, strict=True)):
        given = {k: str(v).strip() for k, v in record.items() if v is not text and _is_given(v)}
        options = tuple(given.get(name) or defaults[name] for name in OPTIONS)
        try:
            frames = parse_frames(text, given.get("format"))
        except SabatierError as error:
            raise SabatierError(f"row {given.get('id', row)}: {error}") from None
        for index, frame in enumerate(frames):
            name = str(frame.info.get("id", len(questions)))
            if "id" in given:
                name = given["id"] if len(frames) == 1 else f"{given['id']}@{index}"
            questions.append(Question(name, frame, options))
    return questions


def _structure_text(record: Row, row: int) -> str:
    """The one column that is no option holds the structure, whatever its name."""
    others = [name for name in record if name not in (*OPTIONS, "id", "format")]
    if len(others) != 1:
        raise SabatierError(
            f"a row has the column 'structure', and may have id, format, {', '.join(OPTIONS)}; "
            f"row {row} has {', '.join(map(str, record))[:200] or 'none'}"
        )
    if not isinstance(text := record[others[0]], str):
        raise SabatierError(f"row {row}: the structure must be extended XYZ, POSCAR or CIF text")
    return text


def _is_given(value: Any) -> bool:
    return pd.isna(value) is not True


def json_rows(columns: Mapping[str, np.ndarray]) -> list[Row]:
    """Rows for JSON, rounded as in the CSV files, with null for a missing number."""
    null = np.array(None)
    cells = [
        np.where(np.isfinite(c), c.round(6), null) if c.dtype.kind == "f" else c
        for c in columns.values()
    ]
    rows = zip(*(column.tolist() for column in cells), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _load_pyfunc(path: str) -> ServedModel:
    return ServedModel(Path(path))
