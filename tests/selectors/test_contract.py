"""What every built-in method must do."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from sas_openml import InputError
from sas_openml.selectors import Selector, checked, get_selector
from sas_openml.testing import check_selector

SMALL_PLUS = {"steps": 20, "n_encoders": 2, "width": 32, "n_trees": 6}
QUICK = {
    "sas": {"steps": 40, "batch_size": 128},
    "sas_plus": SMALL_PLUS,
    "sas_fast": {"n_personas": 20, "steps": 15, "teacher": SMALL_PLUS},
    "rf_regression": {},
    "rf_tuned": {"n_estimators": 10},
    "gbm_regression": {"n_estimators": 10},
    "knn": {},
    "ridge": {},
    "kernel_ridge": {},
    "multiclass": {"n_estimators": 10},
    "pairwise": {"n_estimators": 10},
}
LEARNING = list(QUICK)
SELECTORS = [*LEARNING, "single_best", "best_per_segment", "random"]
COMBINERS = ["knora_u", "meta_des", "average", "greedy_ensemble", "stacking"]
METHODS = [*SELECTORS, "ola", *COMBINERS, "fixed_mix", "sas_mix"]


def quick(name, seed=0):
    return get_selector(name, random_state=seed, **QUICK.get(name, {}))


def problem(rows, algorithms=3):
    """The first algorithm wins where the first feature is positive, and the second elsewhere."""
    rng = np.random.default_rng(0)
    X, costs = rng.normal(size=(rows, 3)), rng.uniform(1, 2, (rows, algorithms))
    costs[np.arange(rows), np.where(X[:, 0] > 0, 0, min(1, algorithms - 1))] *= 0.1
    return X, costs


@pytest.mark.parametrize("name", METHODS)
def test_passes_check_selector(name):
    method = get_selector(name)
    # No line finds the planted winner.
    blind = "single_best", "best_per_segment", "random", "ridge"
    check_selector(method, learns=name not in blind)


@pytest.mark.parametrize("name", [*LEARNING, "single_best"])
@pytest.mark.parametrize(("rows", "algorithms"), [(1, 3), (2, 2), (20, 2), (60, 4)])
def test_an_algorithm_that_always_wins_is_always_chosen(name, rows, algorithms):
    X, costs = problem(rows, algorithms)
    costs[:, 1] = 0
    assert quick(name).fit(X, costs, target=X[:, 0]).predict(X + 0.1).tolist() == [1] * rows


@pytest.mark.parametrize("name", [*LEARNING, "single_best"])
def test_equal_costs_give_finite_scores(name):
    X, _ = problem(30)
    selector = quick(name).fit(X, np.full((30, 3), 2.0), target=np.ones(30))
    assert np.isfinite(selector.predict_scores(X)).all()
    assert not selector.predict(X).any()


@pytest.mark.parametrize("name", [*LEARNING, "single_best"])
def test_constant_features_leave_the_single_best(name):
    costs = np.tile([[3.0, 1, 2], [3, 1, 2], [3, 2, 1]], (12, 1))
    assert quick(name).fit(np.ones((36, 2)), costs).predict([[1, 1], [5, 0]]).tolist() == [1, 1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", LEARNING)
def test_wild_features_and_negative_costs_do_not_hide_the_winner(name):
    X, costs = problem(500)
    winner = costs.argmin(axis=1)
    X[:, 0] = 1e12 + X[:, 0]
    X[:4, 0] = [np.inf, -np.inf, 1e308, np.nan]
    X[:, 1] *= 1e200
    X[::2, 2] = np.nan
    choices = quick(name).fit(X[:400], costs[:400] - 5).predict(X)
    assert (choices == winner)[400:].mean() > 0.85


@pytest.mark.parametrize("name", SELECTORS)
def test_units_change_no_choice(name):
    X, costs = problem(150)
    costs[:, 2] -= 0.9
    choices = [
        quick(name).fit(X[:100], unit * costs[:100], target=unit * 9 * X[:100, 1]).predict(X[100:])
        for unit in (1, 1e-9, 3e9)
    ]
    assert choices[0].tolist() == choices[1].tolist() == choices[2].tolist()


@pytest.mark.parametrize("name", ["sas", "sas_plus", "rf_regression", "pairwise", "random"])
def test_another_seed_gives_other_scores(name):
    X, costs = problem(300)
    first, second = (quick(name, seed).fit(X, costs).predict_scores(X) for seed in (0, 1))
    assert not np.array_equal(first, second)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"costs": [[1, np.nan], [1, 2]]},
            "costs holds 1 NaN or infinite values, the first in row 0",
        ),
        ({"costs": [[1, 2]]}, r"costs has shape \(1, 2\), but must be 2 rows x algorithms"),
        ({"costs": [1, 2]}, "costs has shape"),
        ({"costs": [["a", "b"], ["c", "d"]]}, "costs must hold numbers"),
        ({"target": [1, 2, 3]}, "target has shape .* must be 2 rows"),
        ({"target": [1, np.inf]}, "target holds 1 NaN"),
        ({"predictions": np.ones((2, 3))}, "must be 2 rows x 2 algorithms"),
        ({"X": [["a"], ["b"]]}, "X must be a numeric matrix"),
        ({"X": [1, 2]}, "X must be a numeric matrix"),
    ],
)
def test_bad_training_data_is_named(change, message):
    for name in METHODS:
        with pytest.raises(InputError, match=message):
            quick(name).fit(**{"X": [[0], [1]], "costs": [[1, 2], [2, 1]], **change})


def test_predicting_needs_a_fit_on_the_same_columns():
    with pytest.raises(NotFittedError):
        quick("knn").predict([[0]])
    with pytest.raises(InputError, match=r"X has 1 features, but .* fitted on 3"):
        quick("knn").fit(*problem(10)).predict([[0]])


def test_a_frame_must_keep_its_column_order():
    X, costs = problem(60)
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    selector = quick("knn").fit(frame, pd.DataFrame(costs))
    assert selector.predict(frame).tolist() == selector.predict(X).tolist()
    with pytest.raises(InputError, match="column 'c' where fit had 'b'"):
        selector.predict(frame[["a", "c", "b"]])


class Answers(Selector):
    def __init__(self, scores):
        self.scores = scores

    @checked
    def fit(self, X, costs):
        return self

    def predict_scores(self, X):
        return self.scores


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ([[0, 1, 2], [1, np.nan, 0]], "returned NaN in 1 rows"),
        ([0, 1], r"returned shape \(2,\)"),
        ([[0, 1, 2]], r"returned shape \(1, 3\). It must return 2 rows"),
        ([[0, 1], [1, 0]], r"returned shape \(2, 2\)"),
    ],
)
def test_predict_refuses_scores_that_name_no_choice(scores, message):
    X, costs = problem(2)
    with pytest.raises(ValueError, match=f"Answers.predict_scores {message}"):
        Answers(scores).fit(X, costs).predict(X)


def test_an_infinite_score_rules_an_algorithm_out():
    X, costs = problem(2)
    assert Answers([[np.inf, 2, 1], [np.inf, 0, 0]]).fit(X, costs).predict(X).tolist() == [2, 1]


@pytest.mark.parametrize(
    "name", [name for name in METHODS if hasattr(get_selector(name), "config_space")]
)
def test_the_config_space_gives_the_defaults_and_only_valid_settings(name):
    space = get_selector(name).config_space()
    assert (
        dict(space.get_default_configuration()).items() <= get_selector(name).get_params().items()
    )
    space.seed(0)
    for configuration in space.sample_configuration(30):
        with pytest.raises(InputError, match="X must be"):  # the settings are checked first
            get_selector(name, **configuration).fit("no rows", [[1, 2]])


def test_listing_the_methods_finds_none_broken_and_loads_neither_torch_nor_lightgbm():
    line = [sys.executable, "-X", "importtime", "-m", "sas_openml", "list"]
    said = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in said.splitlines()}
    assert loaded & {"sklearn", "torch", "lightgbm"} == {"sklearn"} and "Skipped" not in said
