"""Every model on every real set: its error against its training time and prediction speed."""

import numpy as np
import pandas as pd
from pydantic import Field

from sabatier.training.studies.comparison import BOARD, Comparison
from sabatier.training.studies.study import Figure, Results, Summary
from sabatier.training.studies.zero_shot import ZeroShot

ENTRY = [*BOARD, "model"]
COSTS = {"train_seconds": "Training (CPU s)", "predict_ms": "Prediction (CPU ms a structure)"}


class Leaderboard(Comparison):
    title = "Leaderboard"

    challenger: str = "sitenet"  # is set against the best other model
    reveal_test: bool = False  # leave it off until every model's settings are final
    zero_shot: dict[str, ZeroShot] = Field(default_factory=dict)

    def summarise(self, results: Results) -> Summary:
        parts = ["valid", "test"] if self.reveal_test else ["valid"]
        board = ranked(results.scores[results.scores["part"].isin(parts)])
        tables = {"Leaderboard": board, "Margins": margins(board, self.challenger)}
        notes = []
        for name, baseline in self.zero_shot.items():
            if baseline.is_installed():
                tables[f"Zero-shot {name}"] = self._zero_shot(baseline, board, results.predictions)
            else:
                notes.append(f"Left out, since {baseline.module} is not installed: {name}.")
        # A board that only some models entered would flatter them.
        entrants = board.groupby(BOARD)["model"].transform("size")
        full = board[entrants == entrants.max()]
        best = full.groupby(BOARD)["valid_mae"].transform("min")
        overall = full.assign(error=full["valid_mae"] / best)[["model", "error", *COSTS]]
        overall = np.exp(np.log(overall.set_index("model")).groupby("model").mean()).reset_index()
        points = overall.melt(["model", "error"], var_name="cost", value_name="time")
        look = {"x": "time", "y": "error", "text": "model", "facet_col": "cost", "log_x": True}
        look["labels"] = {"error": "Validation MAE over the best model's", "time": ""}
        title = "Error against time, as geometric means over the sets"
        figure = Figure(title, "scatter", points.replace({"cost": COSTS}), look)
        return Summary({k: t for k, t in tables.items() if len(t)}, [figure], notes)

    def _zero_shot(
        self, baseline: ZeroShot, board: pd.DataFrame, predictions: pd.DataFrame
    ) -> pd.DataFrame:
        """A calculator is slow, so it gets a sample of each set's validation rows."""
        leaders = board.drop_duplicates("dataset")[ENTRY].assign(seed=0, part="valid")
        found = []
        for name, rows in leaders.merge(predictions).groupby("dataset", sort=False):
            rows = rows.sort_values("id")
            rows = rows.sample(min(baseline.rows or len(rows), len(rows)), random_state=0)
            records = self.records[str(name)]
            chosen = records.take(pd.Index(records.table["id"]).get_indexer(rows["id"]))
            leader_mae = (rows["energy_eV"] - rows["e_ads"]).abs().mean()
            found.append(
                {"dataset": name, "rows": len(rows), **baseline.scores(chosen)}
                | {"leader": rows["model"].iloc[0], "leader_mae": leader_mae}
            )
        return pd.DataFrame(found)


def ranked(scores: pd.DataFrame) -> pd.DataFrame:
    """Means over the seeds, with each board's models in order of validation MAE."""
    valid = scores[scores["part"] == "valid"].groupby(ENTRY, sort=False)
    board = valid.agg(epochs=("epochs", "first"), valid_mae=("mae", "mean"))
    if len(test := scores[scores["part"] == "test"]):
        board["test_mae"] = test.groupby(ENTRY)["mae"].mean()
    board = board.join(valid[list(COSTS)].mean()).reset_index()
    order = np.lexsort([board["valid_mae"], board.groupby(BOARD, sort=False).ngroup()])
    return board.iloc[order].reset_index(drop=True)


def margins(board: pd.DataFrame, challenger: str) -> pd.DataFrame:
    """By what percentage the challenger's MAE is below the lowest of the others, in each part."""
    own = board[board["model"] == challenger].set_index(BOARD)
    others = board[board["model"] != challenger]
    table = pd.DataFrame(index=own.index)
    for part in (part for part in ("valid", "test") if f"{part}_mae" in board):
        error = f"{part}_mae"
        best = others.sort_values(error).drop_duplicates(BOARD).set_index(BOARD)
        table[error], table[f"{part}_rival"] = own[error], best["model"]
        table[f"{part}_rival_mae"] = best[error]
        table[f"{part}_margin"] = 100 * (1 - own[error] / best[error])
    return table.dropna().reset_index()
