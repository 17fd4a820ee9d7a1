"""Section 3.3 of Otsuka et al.: from small clusters to larger ones, with and without crystals."""

from itertools import product

import numpy as np
from pydantic import Field

from sabatier.data.splits import SplitSettings, assign_parts, check_split
from sabatier.training.studies.datasets import Selection, describe, with_parts
from sabatier.training.studies.statistics import mean_scores, paired_tests
from sabatier.training.studies.study import Figure, Plan, Results, Run, Study, Summary
from sabatier.training.studies.tasks import AUXILIARY, SINGLE_TASK, require_labels, with_tasks

TASKS = {SINGLE_TASK: (), "multi-task": AUXILIARY}


class SizeTransfer(Study):
    title = "Size transfer"

    data: Selection
    test_set: str  # all other rows train or validate
    seeds: int = Field(ge=1)
    valid: float = Field(0.1, gt=0, lt=1)

    def plan(self) -> Plan:
        records, runs = self.data.load(also=self.test_set), []
        require_labels(records, AUXILIARY)
        records = with_parts(records, np.where(records.table["set"] == self.test_set, "test", ""))
        for seed in range(self.seeds):
            split = SplitSettings.parse({"seed": seed, "valid": self.valid, "test": 0}, "valid")
            parts = assign_parts(records, split)
            check_split(records, parts)
            for model, name in product(self.models, TASKS):
                tasks = with_tasks(self.settings(model, seed), TASKS[name])
                labels = {"model": model, "tasks": name, "seed": seed}
                runs.append(Run(labels, "data", parts, self.settings(model, seed, tasks)))
        return Plan({"data": records}, runs, [describe(records), f"Tested on {self.test_set}."])

    def summarise(self, results: Results) -> Summary:
        scores, predictions = results.of_part("test")
        errors = mean_scores(scores, ["model", "tasks"], ["mae", "rmse", "r2", "coverage_90"])
        changes = paired_tests(scores, ["model"], "tasks", SINGLE_TASK)
        bars = {"x": "model", "y": "mae", "error_y": "mae_ci95", "color": "tasks"}
        panels = {"facet_col": "tasks", "facet_row": "model", "color": "tasks"}
        return Summary(
            {"Test errors": errors, "Change in MAE from single-task": changes},
            [
                Figure(
                    "Test MAE with its 95% interval", "bar", errors, bars | {"barmode": "group"}
                ),
                Figure("The first seed", "parity", predictions.query("seed == 0"), panels),
            ],
        )
