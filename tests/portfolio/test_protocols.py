import numpy as np
import pytest

from sas_openml import InputError
from sas_openml._config.entry import Entry
from sas_openml._core.loss import SQUARED
from sas_openml._core.splits import Splitter
from sas_openml._portfolio import Protocol, Training, resolve_learner, selector_rows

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
