"""The combiners that keep to a budget."""

from typing import NamedTuple

import numpy as np
import pytest
from support.losses import ABSOLUTE, LOG_LOSS, SQUARED, pinball

from sas_openml import InputError
from sas_openml.selectors import get_selector

MIXES = ["fixed_mix", "sas_mix"]
SPECIALISTS_PRICES = np.array([2.0, 2, 6])


class Problem(NamedTuple):
    X: np.ndarray
    target: np.ndarray
    predictions: np.ndarray

    def take(self, rows):
        return Problem(*(array[rows] for array in self))


def independent(rows, sizes, seed=0):
    """Each learner has noise of its own, and the features tell nothing."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    target = 30 * rng.normal(size=rows)
    errors = rng.normal(size=(rows, len(sizes))) * sizes
    return Problem(X, target, target[:, None] + errors)


def specialists(rows, seed=0):
    """Learners 0 and 1 are each exact on half of the rows. A quarter pays for one of them."""
    X, target, predictions = independent(rows, [1, 1, 3], seed)
    errors = predictions - target[:, None]
    errors[np.arange(rows), (X[:, 0] > 0).astype(int)] *= 0.05
    return Problem(X, target, target[:, None] + errors)


def fitted(name, problem, loss=ABSOLUTE, budget=0.25, **told):
    X, target, predictions = problem
    method = get_selector(name, budget=budget, random_state=0)
    costs = loss.costs(target, predictions)
    return method.fit(X, costs, target=target, predictions=predictions, loss=loss, **told)


def calls(method, problem):
    """Return the cells that the method asks for, as rows x learners."""
    asked = np.zeros(problem.predictions.shape[:2], bool)

    def run(cells):
        asked[...] |= cells
        return problem.predictions

    method.call_and_combine(problem.X, run)
    return asked


@pytest.fixture(scope="module")
def of_specialists():
    return {name: fitted(name, specialists(600), prices=SPECIALISTS_PRICES) for name in MIXES}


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
    problem = independent(600, sizes)
    method = fitted("fixed_mix", problem, budget=budget, prices=prices)
    assert (calls(method, problem) == ran).all()


@pytest.mark.parametrize(("unit", "n_called"), [(1e-3, 2), (1e-7, 1)])
def test_its_own_time_counts(unit, n_called):
    prices = unit * np.array([1, 1, 6.1])  # a quarter is just above what the first two take
    method = fitted("fixed_mix", independent(600, [1, 1, 3]), prices=prices)
    assert method.called_.sum() == n_called


def test_sas_mix_gives_each_row_its_specialist_within_the_budget(of_specialists):
    spent = calls(of_specialists["sas_mix"], specialists(600)) @ SPECIALISTS_PRICES
    assert spent.mean() <= 0.252 * SPECIALISTS_PRICES.sum()  # rounding may tip a row on the border

    test = specialists(400, seed=1)
    ran = calls(of_specialists["sas_mix"], test)
    assert ran[np.arange(400), (test.X[:, 0] > 0).astype(int)].mean() > 0.95
    errors = {
        name: abs(method.combine(test.X, test.predictions) - test.target).mean()
        for name, method in of_specialists.items()
    }
    assert errors["sas_mix"] < 0.25 * errors["fixed_mix"]


@pytest.mark.parametrize("name", MIXES)
def test_an_answer_depends_on_no_prediction_that_is_not_paid_for(name, of_specialists):
    method = of_specialists[name]
    test = specialists(200, seed=1)
    ran = calls(method, test)
    assert not ran.all()
    answers = method.combine(test.X, test.predictions)

    spoilt = test._replace(predictions=np.where(ran, test.predictions, 1e6))
    assert np.array_equal(method.combine(test.X, spoilt.predictions), answers)
    assert np.array_equal(calls(method, spoilt), ran)
    assert (method.combine(test.X, test.predictions + ran) != answers).all()


@pytest.mark.parametrize("name", MIXES)
def test_the_explanation_names_the_learners_that_run(name, of_specialists):
    test = specialists(200, seed=1)
    why = of_specialists[name].explain(test.X)
    assert np.array_equal(why.learners, calls(of_specialists[name], test))
    assert (why.weights * why.learners).sum(axis=1) == pytest.approx(1)
    assert (why.personas is not None) == (name == "sas_mix")


def test_sas_mix_calls_classifiers_by_row():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 2))
    target = rng.integers(3, size=900)
    predictions = rng.dirichlet([9, 9, 9], size=(900, 3))
    predictions[np.arange(900), (X[:, 0] > 0).astype(int)] = 0.05 + 0.85 * np.eye(3)[target]
    problem = Problem(X, target, predictions)
    method = fitted("sas_mix", problem.take(slice(600)), LOG_LOSS, prices=SPECIALISTS_PRICES)

    test = problem.take(slice(600, None))
    assert (calls(method, test) @ SPECIALISTS_PRICES).mean() < 0.27 * SPECIALISTS_PRICES.sum()
    chances = method.combine(test.X, test.predictions)
    assert LOG_LOSS.costs(test.target, chances).mean() < 0.2  # each alone has 0.6


@pytest.mark.parametrize("name", MIXES)
@pytest.mark.parametrize("told", ["groups", "time"])
def test_what_only_tells_the_group_is_not_learnt(name, told):
    groups = np.arange(24).repeat(25)
    method = fitted(name, independent(24, [1, 3]).take(groups), **{told: groups})
    test = independent(2000, [1, 3], seed=1)
    assert np.ptp(method.combine(test.X, test.predictions) - test.predictions[:, 0]) < 1e-9


@pytest.mark.parametrize(("loss", "above"), [(SQUARED, np.exp(-1)), (pinball(0.9), 0.1)])
def test_sas_mix_fits_the_loss_of_the_run(loss, above):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1500, 1))
    target = (2 + X[:, 0]) * rng.exponential(size=1500)
    predictions = np.zeros((1500, 1))
    method = fitted("sas_mix", Problem(X, target, predictions), loss)
    assert (target > method.combine(X, predictions)).mean() == pytest.approx(above, abs=0.03)


@pytest.mark.parametrize("prices", [[1, 2], [1, -1, 2], [1, np.nan, 2]])
def test_bad_prices_are_refused(prices):
    with pytest.raises(InputError, match="prices"):
        fitted("fixed_mix", independent(20, [1, 1, 1]), prices=prices)


def test_the_blend_cancels_opposite_errors():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 1))
    target, miss, noise = rng.normal(size=(3, 500))
    errors = np.column_stack([miss, -3 * miss, noise])
    stacking = get_selector("stacking", n_estimators=1, random_state=0)
    stacking.fit(X, abs(errors), target=target, predictions=target[:, None] + errors)
    assert stacking.weights_ == pytest.approx([0.75, 0.25, 0], abs=0.01)
