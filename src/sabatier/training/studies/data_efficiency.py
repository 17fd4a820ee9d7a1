"""Section 3.2 of Otsuka et al.: whether labels of bulk crystals make up for few adsorptions."""

from dataclasses import replace
from itertools import product
from typing import Literal

import numpy as np
from pydantic import Field, PositiveInt

from sabatier.data.splits import UNUSED, SplitSettings, assign_parts, check_split
from sabatier.errors import SabatierError
from sabatier.training.studies.datasets import Selection, describe
from sabatier.training.studies.statistics import mean_scores, paired_tests
from sabatier.training.studies.study import Figure, Plan, Results, Run, Study, Summary
from sabatier.training.studies.tasks import AUXILIARY, SINGLE_TASK, require_labels, with_tasks

CONTROL = "atomic number"  # takes the place of the d-band centre, on the same atoms
TASKS = {
    SINGLE_TASK: (),
    "total energy": ("total_energy",),
    "d-band": ("d_band",),
    "both": AUXILIARY,
    CONTROL: ("d_band",),
}


class DataEfficiency(Study):
    title = "Data efficiency"

    data: Selection
    seeds: int = Field(ge=1)  # each draws its own training rows, which all tasks share
    sizes: list[PositiveInt] = Field(min_length=1)  # of the training set, in adsorption energies
    split: SplitSettings  # fixes the validation and test rows of every run
    tasks: list[Literal["total energy", "d-band", "both", "atomic number"]] = Field(min_length=1)

    def plan(self) -> Plan:
        records = self.data.load()
        require_labels(records, [task for name in self.tasks for task in TASKS[name]])
        fixed = assign_parts(records, self.split)
        check_split(records, fixed)
        pool = np.flatnonzero((fixed == "train") & records.table["e_ads"].notna())
        if max(self.sizes) > len(pool):
            raise SabatierError(f"sizes: the split leaves {len(pool):,} rows to train on")
        runs = []
        for size, seed in product(self.sizes, range(self.seeds)):
            parts = fixed.astype(object)
            parts[np.random.default_rng(seed).permutation(pool)[size:]] = UNUSED
            for model, name in product(self.models, [SINGLE_TASK, *self.tasks]):
                tasks = with_tasks(self.settings(model, seed), TASKS[name])
                labels = {"model": model, "size": size, "tasks": name, "seed": seed}
                data = CONTROL if name == CONTROL else "data"
                runs.append(Run(labels, data, parts, self.settings(model, seed, tasks)))
        numbers = np.where(np.isfinite(records.d_band), records.structures.numbers, np.nan)
        held_out = (
            f"Every run has the same {(fixed == 'valid').sum()} validation and "
            f"{(fixed == 'test').sum()} test rows. A size counts the training rows alone."
        )
        datasets = {"data": records, CONTROL: replace(records, d_band=numbers)}
        return Plan(datasets, runs, [describe(records), held_out])

    def summarise(self, results: Results) -> Summary:
        scores = results.of_part("test")[0].sort_values("model", kind="stable")
        errors = mean_scores(scores, ["model", "size", "tasks"], ["mae", "rmse"])
        changes = paired_tests(scores, ["model", "size"], "tasks", SINGLE_TASK)
        curves = {"x": "size", "color": "tasks", "facet_col": "model", "markers": True}
        curves |= {"category_orders": {"tasks": list(TASKS)}}
        return Summary(
            {"Test errors": errors, "Change in MAE from single-task": changes},
            [
                Figure(
                    "Test MAE with its 95% interval",
                    "line",
                    errors,
                    curves | {"y": "mae", "error_y": "mae_ci95"},
                ),
                Figure(
                    "Change from single-task, paired by seed",
                    "line",
                    changes,
                    curves | {"y": "change", "error_y": "change_ci95"},
                ),
            ],
        )
