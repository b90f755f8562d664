import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from sas_openml import InputError
from sas_openml._config.entry import Entry
from sas_openml._core.loss import SQUARED
from sas_openml._core.splits import Splitter
from sas_openml._portfolio import Protocol, Training, learner_of, resolve_learner, selector_rows
from sas_openml.selectors import get_selector

MEAN = resolve_learner(Entry(name="sklearn.dummy.DummyRegressor", label="mean"))
LINE = resolve_learner(Entry(name="sklearn.linear_model.LinearRegression", label="line"))
X, Y = np.arange(6.0)[:, None], np.array([0.0, 10, 20, 30, 40, 50])


def test_crossfit_predicts_each_row_without_it_and_test_rows_by_the_mean_of_the_models():
    parts = Protocol("crossfit", 6).parts(Splitter(6), seed=0)
    found = Training(X, Y, [], Splitter(6)).predictions(MEAN, parts, X[:1], seed=0)
    np.testing.assert_allclose(found.train, [30, 28, 26, 24, 22, 20])
    np.testing.assert_allclose(found.test, [25])


@pytest.mark.parametrize("size", [2, 1 / 3])
def test_holdout_gives_the_selectors_the_rows_that_learners_did_not_see(size):
    parts = Protocol("holdout", size).parts(Splitter(6, times=np.arange(6)), seed=0)
    found = Training(X, Y, [], Splitter(6)).predictions(MEAN, parts, X[:1], seed=0)
    assert list(selector_rows(parts)) == [2, 3, 4, 5]
    np.testing.assert_allclose(found.train, [5] * 4)
    np.testing.assert_allclose(found.test, [5])


def test_holdout_must_leave_rows_for_the_selectors():
    with pytest.raises(InputError, match="asks for 50 of 6"):
        Protocol("holdout", 50).parts(Splitter(6), seed=0)


@pytest.mark.parametrize(("clip", "expected"), [(True, 50), (False, 1000)])
def test_predictions_are_clipped_to_the_training_targets(clip, expected):
    parts = Protocol("all_rows").parts(Splitter(6), seed=0)
    found = Training(X, Y, [], Splitter(6), clip=clip).predictions(
        LINE, parts, np.array([[100.0]]), seed=0
    )
    assert found.test == pytest.approx([expected])


def test_in_time_order_test_rows_get_one_model_of_all_training_rows():
    splitter = Splitter(6, times=np.arange(6))
    training = Training(X, Y, [], splitter)
    found = training.predictions(MEAN, Protocol("crossfit", 2).parts(splitter, 0), X[:1], seed=0)
    np.testing.assert_allclose(found.train, [5, 5, 15, 15])
    np.testing.assert_allclose(found.test, [25])

    forest = resolve_learner(Entry(name="random_forest", label="forest"))
    crossfit, all_rows = (
        training.predictions(forest, protocol.parts(splitter, 0), X, seed=3).test
        for protocol in (Protocol("crossfit", 2), Protocol("all_rows"))
    )
    np.testing.assert_array_equal(crossfit, all_rows)


def test_the_validation_cost_is_the_mean_of_the_runs_loss():
    training = Training(X, Y, [], Splitter(6), SQUARED)
    model = training.fit(MEAN, np.arange(3), seed=0)
    assert training.validation_cost(model, np.array([3, 4])) == pytest.approx((400 + 900) / 2)


def test_on_a_drifting_table_a_selector_gains_nothing_over_a_learner_of_all_rows():
    rng, day = np.random.default_rng(0), np.arange(600)
    X = np.column_stack([day / 600, rng.uniform(-1, 1, 600)])
    y = 30 * X[:, 0] + X[:, 1] + rng.normal(0, 0.1, 600)
    past, splitter = slice(580), Splitter(580, times=day[:580])
    training, parts = (
        Training(X[past], y[past], [], splitter),
        Protocol("crossfit", 5).parts(splitter, 0),
    )
    trees = [learner_of(DecisionTreeRegressor(max_depth=depth), "tree") for depth in (3, 12)]

    def costs(found):
        return np.abs(np.column_stack(found) - y[580:, None])

    columns = [training.predictions(tree, parts, X[580:], seed=0) for tree in trees]
    rows = selector_rows(parts)
    train_costs = np.abs(np.column_stack([c.train for c in columns]) - y[rows, None])
    selector = get_selector("rf_regression", random_state=0).fit(X[rows], train_costs)
    test_costs, best = costs([column.test for column in columns]), train_costs.mean(0).argmin()
    refitted = costs([training.fit(trees[best], day[past], 0).predict(X[580:])]).mean()
    starved = costs([training.fit(trees[best], parts[-1][0], 0).predict(X[580:])]).mean()

    assert test_costs[:, best].mean() == refitted < starved / 3
    assert test_costs[np.arange(20), selector.predict(X[580:])].mean() > 0.99 * refitted
