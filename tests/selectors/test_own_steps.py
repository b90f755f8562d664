"""A user's own steps in `sas`, and algorithms added after training."""

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from sas_openml import InputError
from sas_openml.selectors import SiameseSelector, get_selector

X = np.random.default_rng(0).normal(size=(120, 2))
COSTS = np.where(X[:, :1] > 0, [0.1, 1.0], [1.0, 0.1])
SIDES = [[2, 0], [-2, 0]]


def dearest(costs, distances):
    return -costs.mean(axis=1)


def fit(**steps):
    return SiameseSelector(steps=10, k=5, random_state=0, **steps).fit(X, COSTS)


def test_each_step_gets_what_the_one_before_made():
    seen = {}

    def pairing(points, features, rng):
        seen["points"] = points
        return [0, 1, 2], [3, 4, 5], [True, True, True]

    def loss(left, right, alike):
        seen["loss"] = (tuple(left.shape), alike.tolist())
        return 0 * left.sum() + 7

    selector = fit(space=lambda costs: np.full((len(costs), 1), 3), pairing=pairing, loss=loss)
    assert seen["points"].tolist() == [[3]] * len(X)
    assert seen["loss"] == ((3, 8), [True] * 3)
    assert set(selector.history_["loss"]) == {7}


def test_a_vote_by_import_path_gets_the_real_costs_and_can_be_swapped_after_fitting():
    selector = fit().set_params(vote=f"{__name__}:dearest")
    assert selector.predict_scores(SIDES) == pytest.approx(-np.array([[0.1, 1], [1, 0.1]]))


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ({"loss": "triplets"}, "Did you mean 'triplet'"),
        ({"loss": "absent:loss"}, "loss='absent:loss' cannot be loaded"),
        ({"vote": "math:pi"}, "must be a function"),
        ({"space": lambda costs: costs[:3]}, "`space` returned has shape"),
        ({"pairing": lambda *_: None}, r"must return \(left, right, alike\)"),
        ({"pairing": lambda *_: ([0.5], [1], [True])}, r"must return \(left, right, alike\)"),
        ({"pairing": lambda *_: ([0], [1], [-1])}, r"must return \(left, right, alike\)"),
        ({"pairing": lambda *_: ([0], [120], [True])}, "rows from 0 to 119"),
        ({"loss": lambda left, right, alike: left - right}, "`loss` must return one number"),
        ({"loss": lambda left, *_: left.detach().sum()}, "`loss` must return one number"),
        ({"vote": lambda costs, distances: distances}, "`vote` returned has shape"),
    ],
)
def test_a_step_that_cannot_work_is_named(steps, message):
    with pytest.raises(InputError, match=message):
        fit(**steps).predict(SIDES)


@pytest.mark.parametrize(("name", "signed"), [("sas", 0), ("sas_plus", 0), ("sas_plus", 1)])
def test_added_algorithms_are_chosen_where_they_win(name, signed):
    given = {"target": np.zeros(len(X)), "predictions": COSTS} if signed else {}
    selector = get_selector(name, steps=20, k=5, random_state=0).fit(X, COSTS, **given)
    wider = np.column_stack([COSTS, COSTS[:, 0] + np.where(X[:, 0] > 0, -0.09, 0.1)])
    assert selector.add_algorithms(wider).predict(SIDES).tolist() == [2, 1]
    widest = np.column_stack([wider, COSTS[:, 1] - 0.05])
    assert selector.add_algorithms(widest).predict(SIDES).tolist() == [2, 3]
    if name == "sas":
        assert len(selector.diagnostics(X)["shares_by_k"]["3"]) == 4


def test_added_costs_must_be_those_of_the_training_rows():
    selector, wider = fit(), np.column_stack([COSTS, COSTS[:, 0]])
    for wrong in (wider[::-1], wider[:, [1, 0, 2]], COSTS, COSTS[:, :1]):
        with pytest.raises(InputError, match="the 2 columns that the selector knows"):
            selector.add_algorithms(wrong)
    with pytest.raises(InputError, match="must be 120 rows"):
        selector.add_algorithms(wider[:5])
    with pytest.raises(NotFittedError):
        SiameseSelector().add_algorithms(wider)
