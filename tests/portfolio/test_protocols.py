import numpy as np
import pytest

from sas_openml import InputError
from sas_openml._config.entry import Entry
from sas_openml._core.loss import SQUARED
from sas_openml._core.splits import Splitter
from sas_openml._core.task import Regression
from sas_openml._portfolio import Training, TrainingProtocol, resolve_learner, selector_rows

MEAN = resolve_learner(Entry(name="sklearn.dummy.DummyRegressor", label="mean"), Regression())
LINE = resolve_learner(
    Entry(name="sklearn.linear_model.LinearRegression", label="line"), Regression()
)
X, Y = np.arange(6.0)[:, None], np.array([0.0, 10, 20, 30, 40, 50])


def test_crossfit_predicts_each_row_without_it_and_test_rows_by_the_mean_of_the_models():
    parts = TrainingProtocol("crossfit", 6).parts(Splitter(6), seed=0)
    bag, unseen = Training(X, Y, [], Splitter(6)).bag(MEAN, parts, seed=0)
    np.testing.assert_allclose(unseen, [30, 28, 26, 24, 22, 20])
    np.testing.assert_allclose(bag.predict(X[:1]), [25])


@pytest.mark.parametrize("size", [2, 1 / 3])
def test_holdout_gives_the_selectors_the_rows_that_learners_did_not_see(size):
    parts = TrainingProtocol("holdout", size).parts(Splitter(6, times=np.arange(6)), seed=0)
    bag, unseen = Training(X, Y, [], Splitter(6)).bag(MEAN, parts, seed=0)
    assert list(selector_rows(parts)) == [2, 3, 4, 5]
    np.testing.assert_allclose(unseen, [5] * 4)
    np.testing.assert_allclose(bag.predict(X[:1]), [5])


def test_holdout_must_leave_rows_for_the_selectors():
    with pytest.raises(InputError, match="asks for 50 of 6"):
        TrainingProtocol("holdout", 50).parts(Splitter(6), seed=0)


@pytest.mark.parametrize(("clip", "expected"), [(True, 50), (False, 1000)])
def test_predictions_are_clipped_to_the_training_targets(clip, expected):
    parts = TrainingProtocol("all_rows").parts(Splitter(6), seed=0)
    bag, _ = Training(X, Y, [], Splitter(6), clip=clip).bag(LINE, parts, seed=0)
    assert bag.predict(np.array([[100.0]])) == pytest.approx([expected])


def test_in_time_order_test_rows_get_one_model_of_all_training_rows():
    splitter = Splitter(6, times=np.arange(6))
    training = Training(X, Y, [], splitter)
    bag, unseen = training.bag(MEAN, TrainingProtocol("crossfit", 2).parts(splitter, 0), seed=0)
    np.testing.assert_allclose(unseen, [5, 5, 15, 15])
    np.testing.assert_allclose(bag.predict(X[:1]), [25])

    forest = resolve_learner(Entry(name="random_forest", label="forest"), Regression())
    crossfit, all_rows = (
        training.bag(forest, protocol.parts(splitter, 0), seed=3)[0].predict(X)
        for protocol in (TrainingProtocol("crossfit", 2), TrainingProtocol("all_rows"))
    )
    np.testing.assert_array_equal(crossfit, all_rows)


def test_the_validation_cost_is_the_mean_of_the_runs_loss():
    training = Training(X, Y, [], Splitter(6), SQUARED)
    model = training.fit(MEAN, np.arange(3), seed=0)
    assert training.validation_cost(model, np.array([3, 4])) == pytest.approx((400 + 900) / 2)


def test_on_a_drifting_table_test_rows_do_not_get_a_model_that_lacks_the_latest_rows():
    day = np.arange(600)
    X, y = day[:, None] * 1.0, day / 20 + np.random.default_rng(0).normal(0, 0.1, 600)
    splitter = Splitter(580, times=day[:580])
    training = Training(X[:580], y[:580], [], splitter)
    parts = TrainingProtocol("crossfit", 5).parts(splitter, 0)
    tree = resolve_learner(Entry(name="sklearn.tree.DecisionTreeRegressor"), Regression())
    bags = training.bag(tree, parts, 0)[0], training.fit(tree, parts[-1][0], 0)
    answering, starved = (np.abs(bag.predict(X[580:]) - y[580:]).mean() for bag in bags)
    assert answering < 0.7 and starved > 5  # the drift over 10 days, and over 106
