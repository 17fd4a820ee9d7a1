"""Means over repeated runs, with their intervals and tests."""

import numpy as np
import pandas as pd
from scipy import stats


def half_interval(values: pd.Series) -> float:
    """Half the width of the 95% confidence interval of the mean, by Student's t."""
    return float(stats.t.ppf(0.975, len(values) - 1) * values.sem()) if len(values) > 1 else np.nan


def mean_scores(scores: pd.DataFrame, by: list[str], columns: list[str]) -> pd.DataFrame:
    """The mean of each column in each group, and the interval of the first as COLUMN_ci95."""
    groups = scores.reindex(columns=[*by, *columns]).groupby(by, sort=False)
    table = groups[columns].mean()
    table.insert(1, f"{columns[0]}_ci95", groups[columns[0]].agg(half_interval))
    table.insert(0, "runs", groups.size())
    return table.reset_index()


def paired_tests(scores: pd.DataFrame, by: list[str], column: str, baseline: str) -> pd.DataFrame:
    """In each group, the change in MAE from `baseline` to each other value of `column`.

    Runs pair up by their `seed`, and `p_value` is that of a two-sided paired t-test.
    """
    rows = []
    for names, group in scores.groupby(by, sort=False):
        errors = group.pivot(index="seed", columns=column, values="mae")
        for other in (name for name in group[column].unique() if name != baseline):
            change = errors[other] - errors[baseline]
            rows.append(
                [
                    *names,
                    other,
                    change.mean(),
                    half_interval(change),
                    stats.ttest_1samp(change, 0).pvalue if change.std() > 0 else np.nan,
                ]
            )
    return pd.DataFrame(rows, columns=[*by, column, "change", "change_ci95", "p_value"])
