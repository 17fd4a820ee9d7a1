"""Section 3.1 of Otsuka et al.: the networks side by side, on random and on unseen compositions."""

from typing import Literal

import pandas as pd
from pydantic import Field

from sabatier.data.splits import SplitSettings, assign_parts, check_split
from sabatier.training.evaluate import summarise
from sabatier.training.metrics import SCREENING_WINDOW
from sabatier.training.studies.datasets import Selection, describe, with_parts
from sabatier.training.studies.statistics import mean_scores, paired_tests
from sabatier.training.studies.study import Figure, Plan, Results, Run, Study, Summary

SCREENING = ["precision", "recall", "f1"]


class Architectures(Study):
    title = "Architectures"

    data: Selection
    seeds: int = Field(ge=1)  # each draws its own split, which all models share
    splits: list[Literal["random", "composition", "group"]] = Field(min_length=1)
    valid: float = Field(0.1, gt=0, lt=1)
    test: float = Field(0.1, gt=0, lt=1)

    def plan(self) -> Plan:
        records, runs = self.data.load(), []
        for method in self.splits:
            # A source's own split is random, and would put one composition on both sides.
            divided = records if method == "random" else with_parts(records, "")
            for seed in range(self.seeds):
                split = {"method": method, "seed": seed, "valid": self.valid, "test": self.test}
                parts = assign_parts(divided, SplitSettings.parse(split, "split"))
                check_split(divided, parts)
                for model in self.models:
                    labels = {"split": method, "model": model, "seed": seed}
                    runs.append(Run(labels, "data", parts, self.settings(model, seed)))
        return Plan({"data": records}, runs, [describe(records)])

    def summarise(self, results: Results) -> Summary:
        by = ["split", "model"]
        scores, predictions = results.of_part("test")
        errors = mean_scores(scores, by, ["mae", "rmse", "r2", "train_rows", "parameters"])
        pooled = [summarise(rows) for _, rows in predictions.groupby(by, sort=False)]
        errors[SCREENING] = pd.DataFrame(pooled).reindex(columns=SCREENING)
        errors = errors.astype({"train_rows": int, "parameters": int})
        baseline = self.models[0]
        bars = {"x": "model", "y": "mae", "error_y": "mae_ci95", "color": "split"}
        panels = {"facet_col": "model", "facet_row": "split", "color": "model"}
        return Summary(
            {
                "Test errors": errors,
                f"Change in MAE from {baseline}": paired_tests(scores, by[:1], "model", baseline),
            },
            [
                Figure(
                    "Test MAE with its 95% interval", "bar", errors, bars | {"barmode": "group"}
                ),
                Figure("Test rows of all seeds", "parity", predictions, panels),
            ],
            [f"Precision, recall and F1 are for |ΔE| ≤ {SCREENING_WINDOW} eV, over all seeds."],
        )
