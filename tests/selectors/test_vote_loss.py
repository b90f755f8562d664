"""sas, when it is trained through a soft vote."""

import math

import numpy as np
import pytest
from scipy.special import softmax

from sas_openml.selectors import SiameseSelector
from sas_openml.testing import check_selector

SOFT = {"loss": "vote", "weighting": "soft", "vote": "mean_cost", "random_state": 0}


def slanted_border(n_rows):
    """The sum of eight features says which of two algorithms is better."""
    X = np.random.default_rng(0).normal(size=(n_rows, 8))
    winner = (X.sum(axis=1) > 0).astype(int)
    return X, 1 - 0.9 * np.eye(2)[winner], winner


def distances(selector, X):
    points = selector.encoder_(selector.scaler_(X))
    return np.array([[math.dist(one, other) for other in points] for one in points])


def test_it_keeps_the_contract():
    assert check_selector(SiameseSelector(steps=30, **SOFT)) is None


def test_scores_are_the_neighbours_regrets_weighted_by_a_softmax():
    X, costs, _ = slanted_border(30)
    selector = SiameseSelector(steps=5, **SOFT).fit(X, costs)
    regrets = (costs - 0.1) / 0.45  # in units of their mean
    expected = softmax(-distances(selector, X), axis=1) @ regrets
    assert selector.predict_scores(X) == pytest.approx(expected, abs=1e-4)


def test_the_loss_is_how_far_the_other_groups_miss_a_rows_point():
    # Sixteen passes over eight rows fill one vote, in which every row is equally often.
    X, _, _ = slanted_border(8)
    signs = np.array([1, -1, -1, 1, 1, 1, -1, -1])
    groups = np.array([0, 0, 1, 2, 3, 3, 4, 5])
    costs = 2 + np.outer(signs, [1, -1])
    selector = SiameseSelector(steps=0, space="error", **SOFT).fit(X, costs, groups=groups)
    apart = np.where(groups[:, None] == groups, np.inf, distances(selector, X))
    misses = np.abs(softmax(-apart, axis=1) @ signs - signs)
    expected = np.where(misses < 0.5, misses**2, misses - 0.25).mean()
    assert selector.history_ == {"step": [0], "loss": [pytest.approx(expected, rel=1e-3)]}


def test_training_finds_a_border_that_an_untrained_network_misses():
    X, costs, winner = slanted_border(1600)

    def misses(steps):
        selector = SiameseSelector(steps=steps, **SOFT).fit(X[:800], costs[:800])
        return (selector.predict(X[800:]) != winner[800:]).mean()

    assert misses(60) < 0.05
    assert misses(0) > 0.15


@pytest.mark.parametrize(
    ("params", "given"),
    [
        ({}, {"groups": np.arange(800) % 2}),
        ({}, {"time": np.arange(800) // 400}),
        ({"space": lambda costs: costs[:, :1] - costs[:, 1:]}, {}),
    ],
)
def test_it_learns_from_two_groups_or_times_and_in_a_space_of_one_column(params, given):
    X, costs, winner = slanted_border(1600)
    selector = SiameseSelector(steps=60, **SOFT, **params).fit(X[:800], costs[:800], **given)
    assert (selector.predict(X[800:]) != winner[800:]).mean() < 0.08
