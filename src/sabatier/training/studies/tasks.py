"""Switching the auxiliary tasks of multi-task learning on and off."""

from collections.abc import Collection
from typing import Any

import numpy as np

from sabatier.data.records import Records
from sabatier.errors import SabatierError
from sabatier.training.settings import Settings

AUXILIARY = ("d_band", "total_energy")
SINGLE_TASK = "single-task"


def with_tasks(settings: Settings, tasks: Collection[str]) -> dict[str, Any]:
    """A layer that trains just these tasks: at the model's own weight, or else the paper's 1."""
    own = settings.train.weights.model_dump()
    return {"train": {"weights": {k: (own[k] or 1.0) if k in tasks else 0.0 for k in AUXILIARY}}}


def labelled_tasks(records: Records) -> list[str]:
    labels = {"d_band": records.d_band, "total_energy": records.table["e_total"].to_numpy(float)}
    return [task for task in AUXILIARY if np.isfinite(labels[task]).any()]


def require_labels(records: Records, tasks: Collection[str]) -> None:
    """Without labels a task is silently left out, and a study would compare equal runs."""
    if missing := [task for task in tasks if task not in labelled_tasks(records)]:
        raise SabatierError(
            f"the chosen data have no {missing[0]} labels; name a dataset with bulk crystals, "
            "and set data.bulk"
        )
