import pickle

import numpy as np
import pandas as pd
import pytest
from amltk import Component, Sequential
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from sas_openml import InputError, SelectorRegressor
from sas_openml.selectors import get_selector

CONSTANTS = [(name, DummyRegressor(strategy="constant", constant=value))
             for name, value in (("low", 0.0), ("high", 10.0))]  # fmt: skip


def step(rows=200, seed=0):
    """The target is 0 left of zero and 10 right of it, so each constant is exact on one side."""
    random = np.random.default_rng(seed)
    x = random.uniform(1, 2, rows) * random.choice([-1, 1], rows)
    return pd.DataFrame({"x": x}), np.where(x > 0, 10.0, 0.0)


class Counting(RegressorMixin, BaseEstimator):
    rows_seen = []  # noqa: RUF012  (shared by the clones on purpose)

    def __init__(self, value=0.0):
        self.value = value

    def fit(self, X, y):
        self.value_ = self.value
        return self

    def predict(self, X):
        self.rows_seen.append((self.value, len(X)))
        return np.full(len(X), self.value_)


def test_passes_scikit_learns_checks():
    check_estimator(SelectorRegressor("knn", ["lasso", "sgd"], inner_folds=2, random_state=0))


@pytest.mark.parametrize("protocol", ["crossfit", "holdout"])
def test_each_row_gets_its_own_best_learner_also_after_pickling(protocol):
    model = SelectorRegressor("knn", CONSTANTS, protocol=protocol, random_state=0).fit(*step())
    model = pickle.loads(pickle.dumps(model))
    X, y = step(seed=1)
    assert list(model.predict(X)) == list(y)
    assert list(model.choose(X)) == ["high" if value else "low" for value in y]


def test_only_the_chosen_learner_runs():
    portfolio = [("low", Counting(0.0)), ("high", Counting(10.0))]
    model = SelectorRegressor("knn", portfolio, inner_folds=2).fit(*step())
    Counting.rows_seen.clear()
    model.predict(pd.DataFrame({"x": [1.5, 1.6, 1.7]}))
    assert Counting.rows_seen == [(10.0, 3)]


def test_neighbours_are_positions_in_the_training_rows_even_under_holdout():
    X, y = step()
    selector = get_selector("sas", k=5, steps=100)
    model = SelectorRegressor(selector, CONSTANTS, protocol="holdout", random_state=0).fit(X, y)
    explained = model.explain(pd.DataFrame({"x": [-1.5, 1.5]}, index=["left", "right"]))
    assert explained["learner"].to_dict() == {"left": "low", "right": "high"}
    assert list(explained["prediction"]) == [0, 10]
    assert [list(y[rows]) for rows in explained["neighbours"]] == [[0] * 5, [10] * 5]
    assert list(explained["runner_up"]) == ["high", "low"]
    nearest = explained.at["left", "neighbours"][0]
    assert explained.at["left", "similar_rows"].startswith(f"row {nearest} (target 0, best low); ")
    assert "x about -1." in explained.at["left", "persona"]


@pytest.mark.parametrize("name", ["sas", "sas_fast"])
def test_on_noise_the_explanation_says_that_no_persona_holds(name):
    X, y = step()
    y = np.random.default_rng(0).permutation(y)
    model = SelectorRegressor(get_selector(name, steps=20), CONSTANTS, random_state=0).fit(X, y)
    assert set(model.explain(X)["persona"]) == {"no description holds on held-out rows"}


def test_under_a_price_limit_similar_rows_are_still_the_nearest():
    """The selector inside then sees only four fifths of the rows."""
    X, y = step()
    selector = get_selector("sas", k=5, steps=20, max_price=1.0)
    model = SelectorRegressor(selector, CONSTANTS, random_state=0).fit(X, y)
    explained = model.explain(pd.DataFrame({"x": [-1.5, 1.5]}))
    assert [list(y[rows]) for rows in explained["neighbours"]] == [[0] * 5, [10] * 5]


def test_expected_losses_are_in_the_losss_units():
    model = SelectorRegressor(get_selector("knn", k=5), CONSTANTS, loss="squared").fit(*step())
    explained = model.explain(pd.DataFrame({"x": [-1.5, 1.5]}))
    found = explained[["expected_low", "expected_high", "margin"]]
    np.testing.assert_allclose(found, [[0, 100, 100], [100, 0, 100]], atol=1e-3)


@pytest.mark.parametrize(("method", "error"), [("average", 5), ("stacking", 0)])
def test_a_combiner_is_deployed_too(method, error):
    model = SelectorRegressor(method, CONSTANTS, random_state=0).fit(*step())
    (X, y) = step(seed=1)
    assert np.abs(model.predict(X) - y).mean() == pytest.approx(error, abs=1)


def test_stacking_names_its_heaviest_learner_and_an_average_none():
    X, y = step()
    model = SelectorRegressor("stacking", CONSTANTS, loss="squared", clip=False)
    model.fit(X, 9 + y / 99)
    assert set(model.choose(X)) == {"high"}
    assert model.explain(X)["weight_high"].to_numpy() == pytest.approx(0.9, abs=0.02)
    model = SelectorRegressor("average", CONSTANTS).fit(X, y)
    assert list(model.explain(X)) == ["prediction", "expected_low", "expected_high"]
    with pytest.raises(InputError, match="chooses none"):
        model.choose(X)


@pytest.mark.parametrize(
    ("method", "protocol", "models"),
    [
        ("single_best", "refit", 1),
        ("single_best", "crossfit", 5),
        ("single_best_all_rows", "crossfit", 1),
    ],
)
def test_a_deployed_single_best_holds_only_its_learner(method, protocol, models):
    X = step(2000)[0]
    noise = np.random.default_rng(1).normal(size=2000)
    portfolio = [KNeighborsRegressor(1), ("mean", Counting(0.0))]
    model = SelectorRegressor(method, portfolio, protocol=protocol, random_state=0).fit(X, noise)
    assert (model.learners_, model.called_) == (["KNeighborsRegressor", "mean"], ["mean"])
    assert len(pickle.dumps(model)) < 50_000  # the other learner alone takes five times that
    Counting.rows_seen.clear()
    model.predict(X[:1])
    assert len(Counting.rows_seen) == models


def test_columns_go_by_name_and_a_few_rows_are_read_as_many_are():
    rows = np.arange(60)
    X = pd.DataFrame(
        {"n": rows, "gappy": np.where(rows % 3, rows / 7, np.nan), "yes": rows % 2 > 0}
    ).assign(town=np.array(["Ulm", "Jena", "Bonn", "Ulm "])[rows % 4])
    y = rows + 10 * X["yes"] + 20 * (X["town"] == "Jena")
    model = SelectorRegressor("single_best", [LinearRegression()], inner_folds=2).fit(X, y)
    shuffled = X[X.columns[::-1]].assign(extra="a")
    together = model.predict(X)
    np.testing.assert_allclose(together[1:-9], y[1:-9])
    alone = [model.predict(shuffled[n : n + 1])[0] for n in rows]
    np.testing.assert_allclose(alone, together, atol=1e-9)
    with pytest.raises(InputError, match="'town' is missing"):
        model.predict(X.drop(columns="town"))
    for changed, told in [
        ({"n": np.nan}, "'n' is empty"),
        ({"town": 3}, "'town' has unknown labels"),
    ]:
        with pytest.warns(UserWarning, match=told):
            model.predict(X[1:2].assign(**changed))


def test_takes_text_gaps_dates_and_unseen_labels():
    rows = np.arange(90)
    X = pd.DataFrame(
        {
            "kind": np.array(["a", "b", None])[rows % 3],
            "size [m]": np.where(rows % 7, rows, np.nan),
            "day": pd.date_range("2020-01-01", periods=90),
            "id": [f"row-{row:x}-z" for row in rows],
        }
    )
    y = np.array([1.0, 5.0, 9.0])[rows % 3]
    model = SelectorRegressor("knn", [LinearRegression(), "lightgbm"], random_state=0).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y, atol=0.01)
    with pytest.warns(UserWarning, match="'kind' has unknown labels in 90 of 90 rows"):
        assert np.isfinite(model.predict(X.assign(kind="new"))).all()
    assert any("'id' was dropped" in note for note in model.notes_)


def test_groups_keep_a_memorising_learner_from_looking_perfect():
    groups = np.repeat(np.arange(40), 5)
    X = groups[:, None] * 1.0
    y = (groups % 2) * 1.0
    portfolio = [KNeighborsRegressor(1), DummyRegressor()]
    model = SelectorRegressor("single_best", portfolio, random_state=0)
    assert model.fit(X, y).choose(X[:1]) == ["DummyRegressor"]  # identical rows are a group
    X += np.linspace(0, 0.01, len(X))[:, None]
    assert model.fit(X, y).choose(X[:1]) == ["KNeighborsRegressor"]
    assert model.fit(X, y, groups=groups).choose(X[:1]) == ["DummyRegressor"]


def test_works_in_a_pipeline_under_a_grid_search():
    model = SelectorRegressor(get_selector("knn"), CONSTANTS, inner_folds=2, random_state=0)
    grid = {"selectorregressor__selector": ["single_best", get_selector("knn", k=3)]}
    search = GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=2).fit(*step())
    assert search.best_score_ == 1
    assert search.best_params_["selectorregressor__selector"].k == 3


def test_works_in_an_amltk_pipeline_with_its_config_space():
    fixed = {"portfolio": CONSTANTS, "random_state": 0}
    component = Component(SelectorRegressor, config=fixed, space=SelectorRegressor.config_space())
    pipeline = Sequential(component, name="pipeline")
    space = pipeline.search_space("configspace")
    space.seed(0)
    key = "pipeline:SelectorRegressor:selector"
    config = next(c for c in space.sample_configuration(50) if c[key] == "rf_tuned")
    model = pipeline.configure(config).build("sklearn").fit(*step())
    assert model[-1].selector == "rf_tuned"
    assert model.score(*step(seed=1)) == 1


def test_a_failing_learner_is_left_out_with_a_warning():
    portfolio = [("broken", DummyRegressor(strategy="constant")), "lasso"]
    with pytest.warns(FitFailedWarning, match="broken"):
        assert SelectorRegressor("knn", portfolio).fit(*step()).learners_ == ["lasso"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"selector": "sas_pluss"}, "Did you mean 'sas_plus'"),
        ({"selector": DummyRegressor()}, "no selector or combiner"),
        ({"selector": "oracle"}, "needs the test rows"),
        ({"portfolio": ["laso"]}, "Did you mean 'lasso'"),
        ({"portfolio": ["lasso", "lasso"]}, "'lasso' is listed twice"),
        ({"portfolio": []}, "empty"),
        ({"protocol": "crossfitt"}, "crossfit"),
        ({"portfolio": [DummyRegressor(strategy="constant")]}, "every learner failed"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        SelectorRegressor(**{"selector": "knn"} | settings).fit(*step())


class Busy(LinearRegression):
    additions = 0

    def predict(self, X):
        sum(range(self.additions))
        return super().predict(X)


def test_a_mix_repeats_though_the_learners_times_do_not(monkeypatch):
    X, y = step()
    mix = {"name": "sas_mix", "params": {"budget": 0.9}}
    model = SelectorRegressor(mix, [Busy(), *CONSTANTS], inner_folds=2, random_state=0)
    answers = model.fit(X, y).explain(X)
    monkeypatch.setattr(Busy, "additions", 10**6)
    pd.testing.assert_frame_equal(model.fit(X, y).explain(X), answers)
