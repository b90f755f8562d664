"""The combiners that keep to a budget."""

import numpy as np
import pytest

from sas_openml import InputError
from sas_openml._core.loss import ABSOLUTE, LOG_LOSS, SQUARED, pinball
from sas_openml.selectors import get_selector
from sas_openml.selectors._calls import TrainingData, decide, train

MIXES = ["fixed_mix", "sas_mix"]


def independent(rows, sizes, prices, seed=0):
    """Each learner has noise of its own, and the features tell nothing."""
    rng = np.random.default_rng(seed)
    X, target = rng.normal(size=(rows, 2)), 30 * rng.normal(size=rows)
    errors = rng.normal(size=(rows, len(sizes))) * sizes
    prices = None if prices is None else np.array(prices, float)
    return TrainingData(X, abs(errors), target, target[:, None] + errors, ABSOLUTE, prices)


def specialists(rows, seed=0):
    """Learners 0 and 1 are each exact on half of the rows. A quarter pays for one of them."""
    data = independent(rows, [1, 1, 3], [2, 2, 6], seed)
    errors = data.predictions - data.target[:, None]
    errors[np.arange(rows), (data.X[:, 0] > 0).astype(int)] *= 0.05
    predictions = data.target[:, None] + errors
    return TrainingData(data.X, abs(errors), data.target, predictions, ABSOLUTE, data.prices)


def answer(name, data, test, **params):
    train(method := get_selector(name, random_state=0, **params), data)
    return method, decide(method, test.X, test.predictions)


@pytest.mark.parametrize(
    ("sizes", "prices", "budget", "ran"),
    [
        ([1, 1.1, 1.1, 2], [7, 1, 1, 1], 0.25, [0, 1, 1, 0]),
        ([1, 1.1, 1.1, 2], [7, 1, 1, 1], 0.95, [1, 1, 1, 0]),
        ([1, 1.1, 1.1, 2], [7, 1, 1, 1], 0, [1, 0, 0, 0]),
        ([2, 2, 1, 2], [1, 1, 7, 1], 0.25, [0, 0, 1, 0]),  # nothing affordable is as good
        ([1, 3, 1, 3], None, 0.6, [1, 0, 1, 0]),
    ],
)
def test_fixed_mix_calls_the_best_subset_that_it_can_afford(sizes, prices, budget, ran):
    data = independent(600, sizes, prices)
    assert (answer("fixed_mix", data, data, budget=budget)[1].ran == ran).all()


def test_its_own_time_counts():
    prices = np.array([1, 1, 6.1])  # a quarter is just above what the first two take
    slow, quick = (independent(600, [1, 1, 3], unit * prices) for unit in (1e-3, 1e-7))
    assert [answer("fixed_mix", one, one)[1].ran[0].sum() for one in (slow, quick)] == [2, 1]


def test_sas_mix_gives_each_row_its_specialist_within_the_budget():
    data, test = specialists(600), specialists(400, seed=1)
    (_, fixed), (method, found) = (answer(name, data, test) for name in MIXES)
    spent = decide(method, data.X, data.predictions).ran @ data.prices
    assert spent.mean() <= 0.252 * data.prices.sum()  # rounding may tip the row on the border
    assert found.ran[np.arange(400), (test.X[:, 0] > 0).astype(int)].mean() > 0.95
    errors = [abs(one.predictions - test.target).mean() for one in (found, fixed)]
    assert errors[0] < 0.25 * errors[1]


@pytest.mark.parametrize("name", MIXES)
def test_an_answer_depends_on_no_prediction_that_is_not_paid_for(name):
    test = specialists(200, seed=1)
    method, found = answer(name, specialists(600), test)
    assert not found.ran.all()
    unpaid = decide(method, test.X, np.where(found.ran, test.predictions, 1e6))
    assert np.array_equal(unpaid.predictions, found.predictions)
    assert np.array_equal(unpaid.ran, found.ran)
    paid = decide(method, test.X, test.predictions + found.ran)
    assert (paid.predictions != found.predictions).all()


def test_sas_mix_calls_classifiers_by_row():
    rng = np.random.default_rng(0)
    X, target = rng.normal(size=(900, 2)), rng.integers(3, size=900)
    predictions = rng.dirichlet([9, 9, 9], size=(900, 3))
    predictions[np.arange(900), (X[:, 0] > 0).astype(int)] = 0.05 + 0.85 * np.eye(3)[target]
    costs = LOG_LOSS.costs(target, predictions)
    data = TrainingData(X, costs, target, predictions, LOG_LOSS, np.array([2.0, 2, 6]))
    test = data.take(slice(600, None))
    found = answer("sas_mix", data.take(slice(600)), test)[1]
    assert (found.ran @ data.prices).mean() < 0.27 * data.prices.sum()
    assert LOG_LOSS.costs(test.target, found.predictions).mean() < 0.2  # each alone has 0.6


@pytest.mark.parametrize("name", MIXES)
@pytest.mark.parametrize("told", ["groups", "time"])
def test_what_only_tells_the_group_is_not_learnt(name, told):
    def grouped(count, rows, seed):
        data, groups = independent(count, [1, 3], None, seed), np.arange(count).repeat(rows)
        return TrainingData(**vars(data.take(groups)) | {told: groups})

    test = grouped(2000, 1, seed=1)
    found = answer(name, grouped(24, 25, seed=0), test)[1]
    assert np.ptp(found.predictions - test.predictions[:, 0]) < 1e-9


@pytest.mark.parametrize(("loss", "above"), [(SQUARED, np.exp(-1)), (pinball(0.9), 0.1)])
def test_sas_mix_fits_the_loss_of_the_run(loss, above):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1500, 1))
    target, predictions = (2 + X[:, 0]) * rng.exponential(size=1500), np.zeros((1500, 1))
    data = TrainingData(X, loss.costs(target, predictions), target, predictions, loss)
    found = answer("sas_mix", data, data)[1]
    assert (target > found.predictions).mean() == pytest.approx(above, abs=0.03)


@pytest.mark.parametrize("prices", [[1, 2], [1, -1, 2], [1, np.nan, 2]])
def test_bad_prices_are_refused(prices):
    data = independent(20, [1, 1, 1], prices)
    with pytest.raises(InputError, match="prices"):
        answer("fixed_mix", data, data)
