"""The design model: for any combination, its targets and its chance of meeting all criteria."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from sabatier.data.tables import find_column
from sabatier.errors import SabatierError
from sabatier.files import check_format, read_json, write_json
from sabatier.screening.design import probability
from sabatier.screening.design.criteria import Criteria
from sabatier.screening.design.process import Hyperparameters, Process, fit_hyperparameters
from sabatier.screening.design.space import Space
from sabatier.screening.design.table import DesignTable

FORMAT_VERSION = 1
MODEL_FILE = "design_model.json"
INTERVAL = 0.9
# Log odds are a blend: from the targets' joint law, and from a process that learns the tightest
# margin directly. That one catches trade-offs between targets, but is blunter: the sum exceeds 1.
BLEND = np.array([0.8, 0.3])


@dataclass(frozen=True)
class Prediction:
    """`probability` is [row], for all criteria together; the others are [row, target]."""

    probability: np.ndarray
    median: np.ndarray
    low: np.ndarray
    high: np.ndarray
    each_probability: np.ndarray


class DesignModel:
    """Fitted to a table, and calibrated on its leave-one-out errors."""

    def __init__(self, table: DesignTable, found: Hyperparameters | None = None) -> None:
        self.table = table
        spreads = probability.Warp.fit(table.values).scale
        tightest = np.tanh((table.criteria.margins(table.values) / spreads).min(axis=1))
        outputs = np.column_stack([table.values, tightest])
        self.warp = probability.Warp.fit(outputs)
        outputs = self.warp.forward(outputs)
        found = found or fit_hyperparameters(table.space, table.combinations, outputs)
        self.process = Process(table.space, table.combinations, outputs, found)
        mean, spread = self.process.left_out
        self.widening, correlation = probability.calibrate((outputs - mean) / spread)
        self.correlation = correlation[:-1, :-1]
        rows = table.complete
        log_odds, _ = self._chances(mean[rows], spread[rows] * self.widening)
        self.shift = probability.odds_shift(log_odds, table.hits[rows])

    def predict_combinations(self, combinations: np.ndarray) -> Prediction:
        if not len(combinations):
            return Prediction(np.zeros(0), *[self.table.values[:0]] * 4)
        mean, spread = self._moments(combinations)
        log_odds, each = self._chances(mean, spread)
        joint = special.expit(log_odds + self.shift)
        # All criteria together are no likelier than any one of them.
        joint = np.minimum(joint, each.min(axis=1)) if each.shape[1] > 1 else each[:, 0]
        reach = probability.quantile((1 + INTERVAL) / 2) * spread
        values = self.warp.backward(np.array([mean, mean - reach, mean + reach]))
        median, low, high = values[:, :, :-1]
        return Prediction(joint, median, low, high, each)

    def describe(self, combinations: np.ndarray) -> pd.DataFrame:
        """The combinations with their predictions, as every exported table shows them."""
        space, found = self.table.space, self.predict_combinations(combinations)
        columns = {"probability": found.probability}
        for at, name in enumerate(self.table.criteria.names):
            columns[f"{name}_predicted"] = found.median[:, at]
            columns[f"{name}_low"] = found.low[:, at]
            columns[f"{name}_high"] = found.high[:, at]
            columns[f"{name}_probability"] = found.each_probability[:, at]
        columns["extrapolation"] = self._unseen(combinations)
        return pd.concat([space.decode(combinations), pd.DataFrame(columns)], axis=1)

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        """One result for each row of site and category cells; `problem` says why one is blank."""
        space = self.table.space
        rows = rows.rename(columns=str).reset_index(drop=True)
        cells = pd.DataFrame({name: find_column(rows, name, "the input") for name in space.columns})
        cells = cells.astype(str).fillna("").map(str.strip)
        combinations, problems = space.encode(cells)
        valid = np.flatnonzero(np.array(problems) == "")
        result = self.describe(combinations[valid]).set_axis(valid).reindex(cells.index)
        result[space.columns] = result[space.columns].fillna(cells)
        return result.assign(extrapolation=result["extrapolation"].eq(True), problem=problems)

    def sample_hits(self, combinations: np.ndarray, draws: int, seed: int) -> np.ndarray:
        """[draw, row]: outcomes in which similar catalysts succeed or fail together."""
        random = np.random.default_rng(seed)
        mean, spread = self._moments(combinations)
        shape = (draws, len(combinations), len(self.correlation))
        normal = random.multivariate_normal(np.zeros(shape[2]), self.correlation, shape[:2])
        errors = np.zeros((*shape[:2], shape[2] + 1))
        for at, correlation in enumerate(self.process.correlations(combinations)[:-1]):
            errors[:, :, at] = normal[:, :, at] @ np.linalg.cholesky(correlation).T
        values = self.warp.backward(mean + spread * errors)[:, :, :-1]
        margins = (self.table.criteria.margins(values) / self.warp.scale[:-1]).min(axis=2)
        # Each row succeeds in its best draws, as often as its calibrated probability says.
        places = (-margins).argsort(axis=0).argsort(axis=0) + 0.5
        return places < draws * self.predict_combinations(combinations).probability

    def save(self, path: Path) -> None:
        table = self.table
        stored = {
            "format_version": FORMAT_VERSION,
            "space": asdict(table.space),
            "criteria": table.criteria.texts,
            "hyperparameters": {k: v.tolist() for k, v in asdict(self.process.found).items()},
            "combinations": table.combinations.tolist(),
            "values": [[None if np.isnan(x) else x for x in row] for row in table.values.tolist()],
        }
        write_json(path, stored)

    @classmethod
    def load(cls, path: Path | str) -> DesignModel:
        """From the file that `save` wrote, or the folder that holds it."""
        path = Path(path) / MODEL_FILE if Path(path).is_dir() else Path(path)
        stored = read_json(path)
        version = stored.get("format_version") if isinstance(stored, dict) else None
        check_format(version, FORMAT_VERSION, path)
        try:
            table = DesignTable(
                Space(**stored["space"]),
                Criteria.parse(stored["criteria"]),
                np.array(stored["combinations"], dtype=int),
                np.array(stored["values"], dtype=float),
            )
            found = {name: np.array(value) for name, value in stored["hyperparameters"].items()}
            return cls(table, Hyperparameters(**found))
        except (LookupError, TypeError, ValueError) as error:
            raise SabatierError(f"{path} is damaged ({error!r}); make it again") from None

    def _moments(self, combinations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, spread = self.process.predict(combinations)
        return mean, spread * self.widening

    def _chances(self, mean: np.ndarray, spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log odds of meeting all criteria, and the probability of meeting each."""
        bounds = np.column_stack([self.table.criteria.bounds, [0, np.inf]])
        low, high = ((bound - mean) / spread for bound in self.warp.forward(bounds))
        each = probability.share_below(-low) - probability.share_below(-high)
        joint = probability.share_within(low[:, :-1], high[:, :-1], self.correlation)
        log_odds = special.logit(np.clip([joint, each[:, -1]], 1e-12, 1 - 1e-12))
        margin_is_known = self.table.complete.mean() > 0.5
        return (BLEND @ log_odds if margin_is_known else log_odds[0]), each[:, :-1]

    def _unseen(self, combinations: np.ndarray) -> np.ndarray:
        """Whether a row has an element that its site never held in the table, or a new label."""
        space, seen = self.table.space, self.table.combinations
        unseen = np.zeros(len(combinations), dtype=bool)
        for at, codes in enumerate(combinations.T):
            shared = space.symmetric and at < len(space.sites)
            unseen |= ~np.isin(codes, space.elements(seen) if shared else seen[:, at])
        return unseen
