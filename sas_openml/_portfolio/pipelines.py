"""Each learner as an amltk pipeline that takes numbers, categories and gaps."""

import warnings
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from sas_openml._config.spaces import load_space
from sas_openml._core.arrays import Floats
from sas_openml._portfolio.catalogue import Learner, parameter_names

# Trees split label codes well. Every other learner gets one-hot columns.
_TREES = {"catboost", "random_forest", "adaboost", "gradient_boosting", "lightgbm"}
_MOST_ONE_HOT_COLUMNS = 32


def fit_learner(
    learner: Learner, X: Floats, y: Floats, categorical: list[int], seed: int, threads: int = 1
) -> Any:
    """Fit on a label-encoded matrix whose `categorical` columns hold codes."""
    is_same = (X[0] == X) | (np.isnan(X) & np.isnan(X[0]))
    if np.ptp(y) == 0 or is_same.all():
        return DummyRegressor().fit(X, y)  # nothing can be learnt, and CatBoost would raise

    params = learner.defaults | _circumstances(learner, y, seed, threads) | learner.chosen
    if "random_seed" in learner.chosen:  # CatBoost's synonym, which it refuses beside ours
        params.pop("random_state", None)
    config = {f"learner:model:{key}": value for key, value in params.items()}
    model = _pipeline(learner, X.shape[1], categorical).configure(config).build("sklearn")
    if learner.is_built_in:
        # One set of defaults then suits any unit, and boosters keep small signals on huge
        # targets. A user's own regressor may need the raw scale, as a Poisson model does.
        model = TransformedTargetRegressor(model, transformer=StandardScaler(), check_inverse=False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(X, y)


def _pipeline(learner: Learner, n_columns: int, categorical: list[int]) -> Any:
    from amltk import Component, Fixed, Sequential, Split

    numbers: Any = Sequential(
        Fixed(FunctionTransformer(_bounded, kw_args={"limit": 1e100}), name="squarable"),
        SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True),
        StandardScaler(),
        Fixed(FunctionTransformer(_bounded, kw_args={"limit": 1e30}), name="within_float32"),
        name="numbers",
    )
    steps = [SimpleImputer(strategy="constant", fill_value=-1, keep_empty_features=True)]
    if learner.name not in _TREES:
        steps.append(
            OneHotEncoder(
                handle_unknown="ignore", max_categories=_MOST_ONE_HOT_COLUMNS, sparse_output=False
            )
        )
    columns = {"numbers": sorted({*range(n_columns)} - {*categorical}), "labels": categorical}
    space = load_space(learner.name) if learner.is_built_in else None
    return Sequential(
        Split(numbers, Sequential(*steps, name="labels"), config=columns, name="columns"),
        Component(learner.regressor, space=space, name="model"),
        name="learner",
    )


def _bounded(X: Floats, limit: float) -> Floats:
    return np.clip(X, -limit, limit)


def _circumstances(learner: Learner, y: Floats, seed: int, threads: int) -> dict[str, Any]:
    """Settings that follow from the run or from the data, which no file can hold."""
    offered = {"random_state": seed, "n_jobs": threads, "thread_count": threads}
    accepted = parameter_names(learner.regressor)
    settings: dict[str, Any] = {key: value for key, value in offered.items() if key in accepted}
    match learner.name:
        case "catboost":
            settings |= {"allow_writing_files": False, "verbose": False}
        case "lightgbm":
            settings |= {"verbose": -1, "deterministic": True, "force_col_wise": True}
            settings["subsample_freq"] = 1  # without it, `subsample` does nothing
            # On a few dozen rows the default leaf size allows no split at all.
            leaf = learner.defaults["min_child_samples"]
            settings["min_child_samples"] = min(leaf, max(1, len(y) // 8))
        case "mlp" if len(y) < 100:
            settings["early_stopping"] = False  # too few rows to spare a validation set
        case "ransac":
            # The usual threshold, the target's MAD, is 0 when over half the targets are equal.
            deviations = np.abs(y - np.median(y)) / y.std()
            settings["residual_threshold"] = float(np.median(deviations) or deviations.mean())
            if len(y) * learner.defaults["min_samples"] < 2:
                settings["min_samples"] = min(2, len(y))
    return settings
