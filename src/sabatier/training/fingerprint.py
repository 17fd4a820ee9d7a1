"""Hashes that tell whether stored work still belongs to this data, these settings and this code."""

import hashlib
import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from sabatier.data.records import COLUMNS, Records
from sabatier.files import sha256

PACKAGES = ("chemistry", "graphs", "models", "training")


def fingerprint(*values: object) -> str:
    """The hash of records, arrays and values that JSON can hold."""

    def digest(value: Records | np.ndarray) -> object:
        if isinstance(value, Records):
            rows = pd.util.hash_pandas_object(value.table[list(COLUMNS)], index=False).to_numpy()
            return [rows, value.d_band, value.structures.arrays()]
        plain = value.astype(str) if value.dtype == object else value
        return hashlib.sha256(plain.tobytes()).hexdigest()

    return hashlib.sha256(json.dumps(values, default=digest, sort_keys=True).encode()).hexdigest()


@cache
def code_fingerprint() -> str:
    """The hash of the code that a training run passes through."""
    root = Path(__file__).parents[1]
    return sha256(*sorted(file for name in PACKAGES for file in root.glob(f"{name}/*.py")))
