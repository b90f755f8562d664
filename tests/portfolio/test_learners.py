import pickle

import catboost
import numpy as np
import pytest
from sklearn.linear_model import PoissonRegressor
from threadpoolctl import threadpool_info, threadpool_limits

from sas_openml import InputError
from sas_openml._config.entry import Entry
from sas_openml._config.spaces import load_space, plain
from sas_openml._core.splits import Splitter
from sas_openml._core.task import Classification, Regression
from sas_openml._portfolio import PORTFOLIOS, Training, resolve_learner

PAPER = PORTFOLIOS["paper"]


def fit_learner(spec, X, y, categorical, seed):
    training = Training(X, y, categorical, Splitter(len(y)), clip=False)
    return training.fit(spec, np.arange(len(y)), seed)


def learner(name, scale_target=None, **params):
    return resolve_learner(Entry(name=name, params=params, scale_target=scale_target), Regression())


def mixed_table(rows, seed):
    """y = 3 x + 4 for label 1, where a fifth of the labels and one whole column are missing."""
    rng = np.random.default_rng(seed)
    x, label = rng.uniform(-1, 1, rows), rng.integers(3, size=rows).astype(float)
    label[rng.random(rows) < 0.2] = np.nan
    gappy = np.where(rng.random(rows) < 0.3, np.nan, rng.normal(size=rows))
    return np.column_stack([x, label, gappy, np.full(rows, np.nan)]), 3 * x + 4 * (label == 1)


@pytest.mark.parametrize("name", [*PAPER, "sklearn.linear_model.Ridge"])
def test_learns_from_numbers_labels_and_gaps_on_a_huge_target(name):
    (X, y), (X_new, y_new) = mixed_table(400, 0), mixed_table(100, 1)
    model = fit_learner(learner(name), X, y + 1e9, categorical=[1], seed=0)
    assert np.abs(model.predict(X_new) - 1e9 - y_new).mean() < 0.5  # the mean alone is off by 2
    assert np.isfinite(model.predict(np.array([[1e300, 7, -1e300, 2.0]]))).all()


@pytest.mark.parametrize("name", PAPER)
def test_learns_from_thirty_rows_and_survives_three(name):
    X = np.linspace(0, 1, 30)[:, None]
    model = fit_learner(learner(name), X, 10 * X[:, 0], categorical=[], seed=0)
    low, high = model.predict(np.array([[0.1], [0.9]]))
    assert high - low > 5
    tiny = fit_learner(learner(name), X[:3], X[:3, 0], categorical=[], seed=0)
    assert np.isfinite(tiny.predict(X)).all()


@pytest.mark.parametrize("name", PAPER)
def test_a_sampled_configuration_reaches_the_regressor(name):
    space = load_space(name)
    space.seed(1)
    params = plain(dict(space.sample_configuration()))
    model = fit_learner(learner(name, **params), *mixed_table(40, 0), categorical=[1], seed=0)
    assert params.items() <= model.models[0].pipeline.regressor_[-1].get_params().items()


def test_ransac_finds_the_slope_when_most_targets_are_equal():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 30)) * np.logspace(-3, 3, 30)
    X[:, 0] = np.where(np.arange(300) < 180, 0, rng.uniform(1, 2, 300))
    y = 5 * X[:, 0]
    model = fit_learner(learner("ransac"), X, y, categorical=[], seed=0)
    np.testing.assert_allclose(model.predict(X), y, atol=1e-6)


def test_with_nothing_to_learn_catboost_predicts_the_mean():
    X, y = np.ones((10, 2)), np.arange(10.0)
    assert fit_learner(learner("catboost"), X, y, [], seed=0).predict(X[:1]) == [4.5]
    assert fit_learner(learner("catboost"), y[:, None], X[:, 0], [], 0).predict([[3]]) == [1]


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("catbost", {}, "Did you mean 'catboost'"),
        ("lightgbm", {"num_leafs": 3}, "Did you mean 'num_leaves'"),
        ("lasso", {"alpha": -1}, "'alpha' parameter"),
        ("sklearn.svm.Nothing", {}, "cannot import"),
        ("sklearn.svm.SVC", {}, "is a classifier"),
        ("pathlib.Path", {}, "fit and predict"),
    ],
)
def test_a_bad_learner_is_refused_with_its_cause(name, params, message):
    with pytest.raises(InputError, match=message):
        learner(name, **params)


class Spread:
    """Has nothing but `fit` and `predict`, and predicts the square of the spread that it saw."""

    def fit(self, X, y):
        self.variance = y.var()

    def predict(self, X):
        return np.full(len(X), self.variance)


class SpreadInUnits(Spread):
    scale_target = False


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (learner(Spread), 30),  # a variance of 1, scaled back: 20 + 1 x 10
        (learner(Spread(), scale_target=False), 100),
        (learner(SpreadInUnits()), 100),
        (learner(PoissonRegressor(alpha=1e9)), 20),
    ],
    ids=lambda value: getattr(value, "label", ""),
)
def test_a_users_learner_gets_a_standardised_target_unless_it_opts_out(spec, expected):
    X, y = np.arange(4.0)[:, None], np.array([10.0, 30, 10, 30])
    assert fit_learner(spec, X, y, [], seed=0).predict(X[:1]) == pytest.approx([expected])


@pytest.mark.parametrize("task", [Regression(), Classification(("a", "b"))])
@pytest.mark.parametrize("name", ["catboost", "strong_catboost", "an object"])
def test_catboost_predicts_on_the_threads_it_was_given(name, task, monkeypatch):
    kind = catboost.CatBoostClassifier if task.classes else catboost.CatBoostRegressor
    params = {"catboost": {"iterations": 3}, "strong_catboost": {"most_rounds": 3}}.get(name, {})
    model = name if params else kind(3, verbose=False, allow_writing_files=False)
    spec, X = resolve_learner(Entry(name=model, params=params), task), np.arange(30.0)[:, None]
    training = Training(X, X[:, 0] // 15, [], Splitter(30), task=task)
    seen, real = [], catboost.Pool.__init__

    def spy(self, *args, thread_count=-1, **options):
        seen.append(thread_count)
        real(self, *args, thread_count=thread_count, **options)

    bag = pickle.loads(pickle.dumps(training.fit(spec, np.arange(30), 0)))
    monkeypatch.setattr(catboost.Pool, "__init__", spy)
    bag.predict(X)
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
        assert fit_learner(learner(model), X, X[:, 0], [], seed=0).predict(X[:1]) == [1]
