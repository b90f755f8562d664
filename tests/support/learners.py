"""Fit one learner as a user can, and a user's own learners whose answers are known."""

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from sas_openml import Experiment, SelectorClassifier, SelectorRegressor

PAPER, STRONG = ([e.name for e in Experiment(portfolio=p).portfolio] for p in ("paper", "strong"))
MEAN = {"name": "sklearn.dummy.DummyRegressor", "label": "mean"}
FREQUENCIES = {"name": "sklearn.dummy.DummyClassifier", "label": "frequencies"}
_FEW_ROWS = 30


def fitted(learner, X, y, params=None, *, loss="absolute", groups=None, seed=0, **settings):
    """Return a model of one unclipped learner. Unless they are few, it sees all rows but two."""
    entry = learner if isinstance(learner, dict) else {"name": learner, "params": params or {}}
    usual = {"selector": "single_best", "protocol": "holdout", "learner_rows": len(y) - 2}
    if len(y) <= _FEW_ROWS:
        usual = {"selector": "single_best_all_rows", "inner_folds": 2}
    model = SelectorClassifier() if loss == "log_loss" else SelectorRegressor(clip=False)
    model.set_params(portfolio=[entry], loss=loss, random_state=seed, **usual | settings)
    return model.fit(X, y, groups)


def mixed_table(rows, seed=0):
    """y = 3 x + 4 for the label b. Labels have gaps, and so has a column of noise."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, rows)
    label = rng.choice(["a", "b", "c", None], rows)
    gappy = np.where(rng.random(rows) < 0.3, np.nan, rng.normal(size=rows))
    return pd.DataFrame({"x": x, "label": label, "gappy": gappy}), 3 * x + 4 * (label == "b")


WILD_ROW = pd.DataFrame({"x": [1e300], "label": ["unknown"], "gappy": [-1e300]})


def rare_classes(rows, offset=0):
    """Of the four classes, `rare` has only the first row."""
    X, _ = mixed_table(rows)
    y = np.where(X["label"] == "b", "b", np.where(X["x"] > 0, "high", "low"))
    y[0] = "rare"
    return X.assign(x=offset + X["x"]), y


class Dear(Ridge):
    price = 0.25


class Picky:
    """Predicts 0, but fails with an author's path if it is fitted on a target of 7."""

    scale_target = False

    def __init__(self, weights=()):
        self.weights = weights

    def fit(self, X, y):
        if y.max() == 7:
            raise OSError("'/home/ann/my data/w.bin' is missing")

    def predict(self, X):
        return np.zeros(len(X))
