"""The paper's 14 regressors, under its abbreviations, with settings that suit 80 rows."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn import config_context, ensemble, linear_model
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from xgboost import XGBRegressor

from sabatier.screening.design.sisso import SissoRegressor
from sabatier.screening.design.space import Space
from sabatier.screening.design.table import DesignTable

PAPER_CHOICE = "XGBR"


def _scaled(regressor: BaseEstimator) -> BaseEstimator:
    return TransformedTargetRegressor(
        make_pipeline(StandardScaler(), regressor),
        transformer=StandardScaler(),
        check_inverse=False,
    )


def _network(layers: tuple[int, ...], activation: str) -> BaseEstimator:
    shape = {"hidden_layer_sizes": layers, "activation": activation}
    return _scaled(MLPRegressor(**shape, solver="lbfgs", alpha=3, max_iter=60, random_state=0))


REGRESSORS: dict[str, Callable[[Space], BaseEstimator]] = {
    "LR": lambda _: linear_model.LinearRegression(),
    "KRR": lambda _: _scaled(KernelRidge(alpha=0.3, kernel="laplacian")),
    "LASSOLAR": lambda _: _scaled(linear_model.LassoLars(alpha=0.03)),
    "SISSO": lambda space: SissoRegressor(units=space.feature_units()),
    "SVR": lambda _: _scaled(SVR(C=3)),
    "KNR": lambda _: _scaled(KNeighborsRegressor(3, weights="distance")),
    "GPR": lambda _: _scaled(GaussianProcessRegressor(RBF(4.0) + WhiteKernel(0.1))),
    "RFR": lambda _: ensemble.RandomForestRegressor(random_state=0),
    "XGBR": lambda _: XGBRegressor(
        max_depth=3, learning_rate=0.1, subsample=0.8, n_jobs=1, random_state=0
    ),
    "ABR": lambda _: ensemble.AdaBoostRegressor(random_state=0),
    "FNNR": lambda _: _network((16,), "tanh"),
    "MLPR": lambda _: _network((32, 16), "relu"),
    "SGDR": lambda _: _scaled(linear_model.SGDRegressor(alpha=0.03, random_state=0)),
    "GBR": lambda _: ensemble.GradientBoostingRegressor(random_state=0),
}


def fit_regressors(name: str, table: DesignTable) -> list[BaseEstimator]:
    """One regressor for each target, on the rows that have it."""
    features = table.space.features(table.combinations)
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        return [
            REGRESSORS[name](table.space).fit(features[known], values[known])
            for values, known in zip(table.values.T, np.isfinite(table.values.T), strict=True)
        ]


def predict_targets(fitted: list[BaseEstimator], space: Space, rows: np.ndarray) -> np.ndarray:
    """[row, target] for the combinations `rows`."""
    if not len(rows):
        return np.zeros((0, len(fitted)))
    chunks = map(space.features, np.array_split(rows, len(rows) // 20_000 + 1))
    return np.vstack([np.column_stack([one.predict(x) for one in fitted]) for x in chunks])
