"""The LEI paper's comparison: two descriptors under four learners, and graph networks."""

from sabatier.training.studies.comparison import BOARD, Comparison
from sabatier.training.studies.statistics import mean_scores
from sabatier.training.studies.study import Figure, Results, Summary


class Lei(Comparison):
    title = "The LEI framework"

    def summarise(self, results: Results) -> Summary:
        scores, predictions = results.of_part("test")
        by, columns = [*BOARD, "model"], ["mae", "mdae", "rmse", "marpd", "train_seconds"]
        errors = mean_scores(scores, by, columns)
        errors["epochs"] = scores.groupby(by, sort=False)["epochs"].first().to_numpy()
        errors = errors.dropna(axis="columns", how="all")
        bars = {"x": "model", "y": "mae", "color": "dataset", "barmode": "group"}
        first = predictions[(predictions["model"] == self.models[0]) & (predictions["seed"] == 0)]
        figures = [
            Figure("Test MAE", "bar", errors, bars),
            Figure(
                f"{self.models[0]} on the test parts", "parity", first, {"facet_col": "dataset"}
            ),
        ]
        note = "MARPD is the mean of 2 |error| / (|label| + |prediction|), in percent."
        return Summary({"Test errors": errors}, figures, [note])
