"""sas_plus's steps against plain loops and known values, and what it promises as a whole."""

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from sklearn.ensemble import ExtraTreesRegressor

from sas_openml._core.loss import ABSOLUTE
from sas_openml.selectors import get_selector
from sas_openml.selectors._blending import blend_weights
from sas_openml.selectors._plus import selector as selector_module
from sas_openml.selectors._plus.inputs import NetworkInputs
from sas_openml.selectors._plus.outcomes import (
    CostOutcomes,
    SignedErrors,
    describe_outcomes,
)
from sas_openml.selectors._plus.voting import SharedLeaves, mixing_weights, vote
from sas_openml.selectors._training import RotatedAdam
from sas_openml.selectors._validation import cross_folds


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def regression(rng, rows, scales):
    target = rng.normal(size=rows)
    predictions = target[:, None] + rng.normal(size=(rows, np.shape(scales)[-1])) * scales
    return np.abs(predictions - target[:, None]), {"target": target, "predictions": predictions}


def test_the_optimiser_solves_least_squares_on_nearly_equal_columns(rng):
    common = rng.normal(size=(200, 1))
    X = torch.tensor(common + 0.02 * rng.normal(size=(200, 2)), dtype=torch.float32)
    weights = torch.zeros(1, 2, 1, requires_grad=True)
    optimiser = RotatedAdam([weights], weight_decay=0)
    for rate in np.linspace(0.1, 0, 200):
        loss = (X @ weights[0] - X @ torch.tensor([[3.0], [-2.0]])).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.param_groups[0]["lr"] = rate
        optimiser.step()
    assert weights.ravel().tolist() == pytest.approx([3, -2], abs=0.05)


def test_each_ballot_on_worked_values():
    # Two learners miss by +1 and -1 around a blend whose residual is 3, then -3.
    outcomes = SignedErrors(np.zeros(2), np.array([[-2.0, -4], [4, 2]]))
    outcomes.spread = np.ones(2)
    still, moved = np.zeros((1, 5)), np.array([[0, 0, -1.25, 0, 0]])
    observed, adjusted = (3 * costs[0] for costs in outcomes.read([0], still, moved))
    assert observed == pytest.approx([2, 4])
    assert adjusted == pytest.approx([1, 1])


def test_a_vote_is_the_weighted_mean_of_each_ballot(rng):
    outcomes = CostOutcomes(rng.uniform(size=(6, 3)))
    at_training, at_queries = rng.normal(size=(6, 3)), rng.normal(size=(70, 3))
    weights = rng.dirichlet(np.ones(6), 70)
    observed, adjusted = vote(csr_array(weights), outcomes, at_training, at_queries)
    assert observed == pytest.approx(weights @ outcomes.regrets)
    assert adjusted == pytest.approx(observed + 0.8 * (at_queries - weights @ at_training))


def test_signs_are_used_only_if_the_costs_are_absolute_errors(rng):
    costs, given = regression(rng, 50, [1, 2])
    assert isinstance(describe_outcomes(costs, **given), SignedErrors)
    assert isinstance(describe_outcomes(costs**2, **given), CostOutcomes)
    assert isinstance(describe_outcomes(costs, None, None), CostOutcomes)


def test_the_blend_cancels_opposite_errors(rng):
    miss = rng.normal(size=500)
    errors = np.column_stack([miss, -3 * miss, rng.normal(size=500)])
    assert blend_weights(errors, ABSOLUTE) == pytest.approx([0.75, 0.25, 0], abs=0.01)


def test_the_mix_trusts_the_vote_that_chooses_well(rng):
    regrets = np.eye(2)[rng.integers(2, size=2000)]
    votes = np.stack([0.05 * regrets, rng.uniform(size=(2000, 2)), np.tile([0, 0.1], (2000, 1))])
    weights = mixing_weights(votes, regrets)
    assert weights[0] > 0.9
    assert weights.sum() == pytest.approx(1)


def test_the_mix_never_chooses_worse_than_a_narrowly_best_single_algorithm(rng):
    regrets = rng.exponential(size=(4000, 1)) + np.array([0, 0.01, 0.3])
    regrets -= regrets.min(axis=1, keepdims=True)
    noise = rng.normal(size=(4000, 3)) + np.array([0, 0, 9])
    votes = np.stack([noise, np.tile([0, 0.001, 0.002], (4000, 1))])
    assert not np.tensordot(mixing_weights(votes, regrets), votes, 1).argmin(axis=1).any()


def test_neighbours_are_alike_in_costs(rng):
    X = rng.normal(size=(300, 6))
    costs = np.where(X[:, :1] > 0, [0.1, 1.0], [1.0, 0.1])
    selector = get_selector("sas_plus", k=9, n_trees=2, random_state=0)
    found = selector.fit(X, costs).neighbours(X)
    assert (costs[found, 0] == costs[:, :1]).mean() > 0.95


def test_a_held_out_row_never_votes_for_itself(rng):
    points = rng.normal(size=(103, 2)).astype(np.float32)
    folds = cross_folds(103, 4, rng)
    assert len({row for fold in folds for row in fold.held_out}) == 100
    for kept, held_out in folds:
        leaves = SharedLeaves(ExtraTreesRegressor(3, min_samples_leaf=3), points, points, kept)
        weights = leaves(points[held_out]).toarray()
        assert weights.sum(axis=1) == pytest.approx(1)
        assert not weights[:, held_out].any()


def test_the_inputs_of_a_wide_table_are_bounded(rng):
    wide = rng.normal(size=(30, 900)).astype(np.float32)
    assert NetworkInputs(wide, waves=12)(wide).shape[1] <= 256


def test_on_pure_noise_it_stays_with_the_single_best(rng):
    X = rng.normal(size=(1600, 5))
    costs, given = regression(rng, 800, [1.3, 1, 1.3, 1.5])
    selector = get_selector("sas_plus", random_state=0).fit(X[:800], costs, **given)
    assert (selector.predict(X[800:]) == 1).mean() > 0.9


def test_it_finds_a_slanted_border_that_the_forest_only_approaches(rng):
    X = rng.normal(size=(2500, 8))
    winner = (X.sum(axis=1) > 0).astype(int)
    costs, given = regression(rng, 1500, np.where(np.eye(2)[winner[:1500]], 0.1, 1))
    plus, forest = (
        get_selector(name, random_state=0).fit(X[:1500], costs, **given).predict(X[1500:])
        for name in ("sas_plus", "rf_tuned")
    )
    assert (plus != winner[1500:]).mean() < 0.8 * (forest != winner[1500:]).mean()


@pytest.mark.parametrize(("noise", "last_step"), [(0, 100), (1, 20)])
def test_a_second_cycle_is_kept_only_if_held_out_rows_gain(rng, monkeypatch, noise, last_step):
    monkeypatch.setattr(selector_module, "_MANY_ROWS", 100)
    monkeypatch.setattr(selector_module, "_VERY_MANY_ROWS", 200)
    X = rng.normal(size=(600, 3))
    signal = rng.normal(size=600) if noise else np.sin(2 * X[:, 0]) * X[:, 1]
    selector = get_selector("sas_plus", random_state=0, steps=20, n_encoders=2, n_trees=2)
    selector.fit(X, np.column_stack([signal, -signal]))
    assert selector.history_["step"][-1] == last_step
