"""The `paper` learners and a user's own: what they learn, refuse and are given."""

import pickle

import catboost
import numpy as np
import pytest
from sklearn.linear_model import PoissonRegressor
from support.learners import PAPER, WILD_ROW, fitted, mixed_table
from threadpoolctl import threadpool_info, threadpool_limits

from sas_openml import InputError


@pytest.mark.parametrize("name", [*PAPER, "sklearn.linear_model.Ridge"])
def test_learns_from_numbers_labels_and_gaps_on_a_huge_target(name):
    X, y = mixed_table(400, 0)
    X_new, y_new = mixed_table(100, 1)
    model = fitted(name, X, y + 1e9)
    assert np.abs(model.predict(X_new) - 1e9 - y_new).mean() < 0.5  # the mean alone is off by 2
    with pytest.warns(UserWarning):
        assert np.isfinite(model.predict(WILD_ROW)).all()


@pytest.mark.parametrize("name", PAPER)
def test_learns_from_thirty_rows_and_survives_three_with_an_empty_column(name):
    X = np.linspace(0, 1, 32)[:, None]
    low, high = fitted(name, X, 10 * X[:, 0]).predict([[0.1], [0.9]])
    assert high - low > 5
    X = np.column_stack([X[:6], [1, *[np.nan] * 5]])
    assert np.isfinite(fitted(name, X, X[:, 0], selector="single_best").predict(X)).all()


def test_ransac_finds_the_slope_when_most_targets_are_equal():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 30)) * np.logspace(-3, 3, 30)
    X[:, 0] = np.where(np.arange(300) < 180, 0, rng.uniform(1, 2, 300))
    y = 5 * X[:, 0]
    model = fitted("ransac", X, y)
    np.testing.assert_allclose(model.predict(X), y, atol=1e-6)


def test_with_nothing_to_learn_catboost_predicts_the_mean():
    X, y = np.ones((10, 2)), np.arange(10.0)
    assert fitted("catboost", X, y, loss="squared").predict(X[:1]) == [4.5]
    assert fitted("catboost", y[:, None], X[:, 0]).predict([[3]]) == [1]


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("catbost", {}, "Did you mean 'catboost'"),
        ("lightgbm", {"num_leafs": 3}, "Did you mean 'num_leaves'"),
        ("lasso", {"alpha": -1}, "'alpha' parameter"),
        ("sklearn.svm.Nothing", {}, "cannot import"),
        ("sklearn.svm.SVC", {}, "is a classifier"),
        ("pathlib.Path", {}, "fit and predict"),
        ("strong_lightgbm", {"leafs": 3}, "Did you mean 'leaves'"),
        ("strong_lightgbm", {"leaves": 2.5}, "leaves must be a whole number above 0"),
        ("strong_lightgbm", {"row_share": 2}, "above 0 and at most 1"),
    ],
)
def test_a_bad_learner_is_refused_with_its_cause(name, params, message):
    with pytest.raises(InputError, match=message):
        fitted(name, *mixed_table(10), params)


class Spread:
    """Has nothing but `fit` and `predict`, and predicts the square of the spread that it saw."""

    def fit(self, X, y):
        self.variance = y.var()

    def predict(self, X):
        return np.full(len(X), self.variance)


class SpreadInUnits(Spread):
    scale_target = False


@pytest.mark.parametrize(
    ("learner", "expected"),
    [
        (Spread, 30),  # a variance of 1, scaled back: 20 + 1 x 10
        ({"name": Spread(), "scale_target": False}, 100),
        (SpreadInUnits(), 100),
        (PoissonRegressor(alpha=1e9), 20),
    ],
)
def test_a_users_learner_gets_a_standardised_target_unless_it_opts_out(learner, expected):
    X, y = np.arange(4.0)[:, None], np.array([10.0, 30, 10, 30])
    assert fitted(learner, X, y).predict(X[:1]) == pytest.approx([expected])


@pytest.mark.parametrize("loss", ["absolute", "log_loss"])
@pytest.mark.parametrize("name", ["catboost", "strong_catboost", "an object"])
def test_catboost_predicts_on_the_threads_it_was_given(name, loss, monkeypatch):
    kind = catboost.CatBoostClassifier if loss == "log_loss" else catboost.CatBoostRegressor
    params = {"catboost": {"iterations": 3}, "strong_catboost": {"most_rounds": 3}}.get(name, {})
    model = name if params else kind(3, verbose=False, allow_writing_files=False)
    X = np.arange(40.0)[:, None]
    seen = []
    real = catboost.Pool.__init__

    def spy(self, *args, thread_count=-1, **options):
        seen.append(thread_count)
        real(self, *args, thread_count=thread_count, **options)

    model = pickle.loads(pickle.dumps(fitted(model, X, X[:, 0] // 20, params, loss=loss)))
    monkeypatch.setattr(catboost.Pool, "__init__", spy)
    model.predict(X)
    assert seen == [1]


class Threads:
    """Predicts the most threads that it could have used."""

    scale_target = False

    def __init__(self, n_jobs=None):
        self.n_jobs = n_jobs

    def fit(self, X, y):
        self.in_fit = max(pool["num_threads"] for pool in threadpool_info())

    def predict(self, X):
        most = max(self.n_jobs, self.in_fit, *(pool["num_threads"] for pool in threadpool_info()))
        return np.full(len(X), most)


@pytest.mark.parametrize("model", [Threads, Threads()])
def test_a_users_learner_keeps_to_its_threads_in_a_process_that_allows_more(model):
    X = np.arange(4.0)[:, None]
    with threadpool_limits(2):
        assert fitted(model, X, X[:, 0]).predict(X[:1]) == [1]
