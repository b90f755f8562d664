import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression

from sas_openml import SelectorClassifier, SelectorRegressor


class OneSide(RegressorMixin, BaseEstimator):
    """Exact on one side of the first feature, and noisy on the other."""

    rows_seen = []  # noqa: RUF012  (shared by the clones on purpose)
    keeps_rows = False
    price = 1e-3

    def __init__(self, side=1):
        self.side = side

    def fit(self, X, y):
        self.line_ = LinearRegression().fit(X, y)
        return self

    def predict(self, X):
        self.rows_seen.append((self.side, len(X)))
        return self.line_.predict(X) + (self.side * X[:, 0] < 0) * np.sin(1000 * X[:, 1])


def sides(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(1, 2, (rows, 2)) * np.resize([[1, 1], [-1, 1], [1, 1]], (rows, 2))
    return X, 10 * X[:, 1]


def test_only_the_learners_that_a_row_needs_run_and_are_explained():
    portfolio = [("left", OneSide(-1)), ("right", OneSide(1))]
    method = {"name": "sas_mix", "params": {"budget": 0.51}}
    model = SelectorRegressor(method, portfolio, inner_folds=2, random_state=0).fit(*sides(300, 0))
    X, y = sides(30, 1)
    OneSide.rows_seen.clear()
    assert model.predict(X) == pytest.approx(y, abs=0.1)
    rows_seen = dict(OneSide.rows_seen)
    why = model.explain(X)
    runs = {side: why["learners"].str.contains(side).sum() for side in ("left", "right")}
    assert rows_seen == {-1: runs["left"], 1: runs["right"]}
    # What is left of the budget may buy a second learner for a few rows.
    assert (why["learners"] == ["right", "left", "right"] * 10).sum() >= 28
    assert list(why["weight_left"]) == pytest.approx([0, 1, 0] * 10, abs=0.05)
    assert why["persona"][0] == why["persona"][2] != why["persona"][1]


@pytest.mark.parametrize("name", ["fixed_mix", "sas_mix"])
def test_a_mix_of_classifiers_is_saved_without_rows(name, tmp_path):
    X, _ = sides(150, 0)
    y = np.where(X[:, 0] > 0, "right", "left")
    model = SelectorClassifier(name, ["splines"], inner_folds=2, random_state=0).fit(X, y)
    model.save(tmp_path / "model")
    loaded = SelectorClassifier.load(tmp_path / "model")
    assert list(loaded.predict(X)) == list(y)
    assert set(loaded.explain(X)["learners"]) == {"splines"}
