"""Tabular design beside the cobalt phosphide paper's method.

python -m benchmarks.design hits | more_rows | sisso | speed [--data ../shared/data]
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import io, stats
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

from sabatier.data.tables import write_csv
from sabatier.screening.design.model import DesignModel
from sabatier.screening.design.regressors import fit_regressors, predict_targets
from sabatier.screening.design.selection import next_batch
from sabatier.screening.design.settings import DesignSettings
from sabatier.screening.design.sisso import SissoRegressor
from sabatier.screening.design.table import read_design_table

VISIBLE_ROWS = 80
SEEDS = range(20)
CASES = {
    # A firmly bound site, with overpotentials below 1 V for both reactions.
    "dac_orr_oer": {
        "table": "Full-data-0730.xls",
        "sites": ["element1", "element2"],
        "targets": ["Binding energy|BE<-7", "OER<2.23", "ORR<-0.23"],
    },
    # O₂ binds, but not too strongly, and splits downhill on either side.
    "dmsc_o2": {
        "table": "data.csv",
        "sites": ["M_L", "M_R"],
        "categories": ["column A"],
        "targets": ["-2<G_ad<0", "dis_O_L<0", "dis_O_R<0"],
    },
    # A single atom that diffuses slowly without binding hardest: a median and an upper quartile.
    "sac_stability": {
        "table": "Ea_data.csv",
        "sites": ["metal"],
        "categories": ["support"],
        "targets": ["Ea>0.73", "Ebind<4.38"],
    },
}
SISSO_REFERENCES = {
    ("sissoTestData.mat", 10): [0.296668, 0.218070, 0.193928],
    ("sissoTestDataBig.mat", 26): [0.137212, 0.100216, 0.076428],
}


def read_case(data, name):
    case = CASES[name] | {"table": data / "tables" / name / CASES[name]["table"]}
    table = read_design_table(DesignSettings(**case)).table
    return table.take(table.complete)


def hide(table, seed, visible=VISIBLE_ROWS):
    order = np.random.default_rng(seed).permutation(len(table))
    return table.take(order[:visible]), table.take(order[visible:])


def trial(table, seed, visible):
    """One row for each XGBoost: its leads and hits, and our hits among as many."""
    seen, hidden = hide(table, seed, visible)
    model = DesignModel(seen)
    found = model.predict_combinations(hidden.combinations)
    order = np.argsort(-found.probability, kind="stable")
    batch = order[next_batch(model, hidden.combinations[order], 10, seed)]
    features = seen.space.features(seen.combinations)
    baselines = {
        "shallow": fit_regressors("XGBR", seen),
        "library defaults": [XGBRegressor(n_jobs=1).fit(features, y) for y in seen.values.T],
    }
    for name, fitted in baselines.items():
        predicted = predict_targets(fitted, table.space, hidden.combinations)
        passed = table.criteria.met(predicted).all(axis=1)
        leads = order[: passed.sum()]
        yield {
            "XGBoost": name,
            "leads": len(leads),
            "theirs": hidden.hits[passed].sum(),
            "ours": hidden.hits[leads].sum(),
            "stated": found.probability[leads].sum(),
            "possible": min(len(leads), hidden.hits.sum()),
            "batch": hidden.hits[batch].mean(),
            "coverage": np.mean((found.low <= hidden.values) & (hidden.values <= found.high)),
        }


def hit_shares(table, seeds, visible=VISIBLE_ROWS):
    trials = pd.DataFrame(row for seed in seeds for row in trial(table, seed, visible))
    for name, rows in trials.groupby("XGBoost", sort=False):
        total, gain = rows.sum(numeric_only=True), rows["ours"] - rows["theirs"]
        yield {
            "XGBoost": name,
            "hits in table": table.hits.mean(),
            "leads": rows["leads"].mean(),
            "thresholding": total["theirs"] / total["leads"],
            "ranking": total["ours"] / total["leads"],
            "gain ±": gain.sem() / rows["leads"].mean(),
            "fewer false": gain.sum() / (total["leads"] - total["theirs"]),
            "won/tied/lost": f"{(gain > 0).sum()}/{(gain == 0).sum()}/{(gain < 0).sum()}",
            "stated": total["stated"] / total["leads"],
            "ceiling": total["possible"] / total["leads"],
            "batch of 10": rows["batch"].mean(),
            "90% coverage": rows["coverage"].mean(),
        }


def hits(data):
    for name in CASES:
        table = read_case(data, name)
        visible = min(VISIBLE_ROWS, len(table) // 2)
        for row in hit_shares(table, SEEDS, visible):
            yield {"table": name, "visible": visible} | row


def more_rows(data):
    """How much of the gap to a perfect ranking is a lack of data."""
    table = read_case(data, "dmsc_o2")
    for visible in (320, 2000):
        yield {"visible": visible} | next(hit_shares(table, range(3), visible))


def timed(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def sisso(data):
    for (file, kept), reference in SISSO_REFERENCES.items():
        stored = io.loadmat(data / "tables" / "octet_nrel" / file)
        model, start = SissoRegressor(kept=kept, rounds=0), time.perf_counter()
        model.fit(stored["x"], stored["y"].ravel())
        yield {
            "features": stored["x"].shape[1],
            "seconds": time.perf_counter() - start,
            "RMSE": " ".join(f"{value:.6f}" for value in model.rmse_),
            "reference": " ".join(f"{value:.6f}" for value in reference),
        }


def rank_with_libraries(seen, candidates):
    """A scikit-learn process for each target, and SciPy's integral for each candidate."""
    scaler = StandardScaler()
    x = scaler.fit_transform(seen.space.features(seen.combinations))
    kernel = 1.0 * Matern(np.full(x.shape[1], 4.0)) + WhiteKernel(0.1)
    process = GaussianProcessRegressor(kernel, normalize_y=True)
    with warnings.catch_warnings(action="ignore"):  # of length scales at their bounds
        fitted = [clone(process).fit(x, y) for y in seen.values.T]
    untried = scaler.transform(seen.space.features(candidates))
    mean, spread = np.stack([one.predict(untried, return_std=True) for one in fitted], axis=-1)
    low, high = ((bound - mean) / spread for bound in seen.criteria.bounds)
    law = stats.multivariate_normal(cov=np.corrcoef(seen.values.T), abseps=1e-3, releps=1e-3)
    return [law.cdf(top, lower_limit=bottom) for bottom, top in zip(low, high, strict=True)]


def speed(data):
    seen, _ = hide(read_case(data, "dac_orr_oer"), 0)
    choices = [np.unique(site) for site in seen.space.elements(seen.combinations).T]
    candidates = seen.space.untried(seen.combinations, choices)
    yield {
        "task": f"fit 80 rows and rank {len(candidates):,}, in Python",
        "seconds": timed(lambda: DesignModel(seen).predict_combinations(candidates)),
        "scikit-learn and SciPy": timed(lambda: rank_with_libraries(seen, candidates)),
    }
    with tempfile.TemporaryDirectory() as folder:
        for task, table, options in [
            ("sabatier design, 80 rows", seen, []),
            ("sabatier design --compare, 80 rows", seen, ["--compare"]),
            ("sabatier design, 1,000 rows", hide(read_case(data, "dmsc_o2"), 0, 1000)[0], []),
        ]:
            values = pd.DataFrame(table.values, columns=table.criteria.names)
            write_csv(table.space.decode(table.combinations).join(values), f"{folder}/table.csv")
            command = [sys.executable, "-m", "sabatier", "design", "table.csv", *options]
            command += [f"--sites={site}" for site in table.space.sites]
            command += [f"--category={name}" for name in table.space.categories]
            command += [f"--target={text}" for text in table.criteria.texts]
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            yield {"task": task, "seconds": time.perf_counter() - start}


if __name__ == "__main__":
    parts = {part.__name__: part for part in (hits, more_rows, sisso, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    arguments = parser.parse_args()
    results = pd.DataFrame(parts[arguments.part](arguments.data))
    print(results.to_string(index=False, float_format="{:.3f}".format, na_rep=""))
