"""The steps of `sas_plus`, against plain loops and known values.

Each is given the networks' outputs, the votes or the folds, which no parameter can set.
"""

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from sas_openml._core.loss import ABSOLUTE
from sas_openml.selectors._plus.mixing import mixed, mixing_weights
from sas_openml.selectors._plus.outcomes import CostOutcomes, SignedErrors
from sas_openml.selectors._plus.voting import Forest, SharedLeaves, _vote
from sas_openml.selectors._rotated_adam import RotatedAdam


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_optimiser_solves_least_squares_on_nearly_equal_columns(rng):
    common = rng.normal(size=(200, 1))
    X = torch.tensor(common + 0.02 * rng.normal(size=(200, 2)), dtype=torch.float32)
    weights = torch.zeros(1, 2, 1, requires_grad=True)
    optimiser = RotatedAdam([weights], weight_decay=0)
    for rate in np.linspace(0.1, 0, 200):
        loss = (X @ weights[0] - X @ torch.tensor([[3.0], [-2.0]])).square().mean()
        weights.grad = None
        loss.backward()
        optimiser.step(rate)
    assert weights.ravel().tolist() == pytest.approx([3, -2], abs=0.05)


def test_each_ballot_on_worked_values():
    # Two learners miss by +1 and -1 around a blend whose residual is 3, then -3.
    outcomes = SignedErrors(np.zeros(2), np.array([[-2.0, -4], [4, 2]]), ABSOLUTE)
    outcomes.spread = np.ones(2)
    at_voter = np.zeros((1, 5))
    at_query = np.array([[0, 0, -1.25, 0, 0]])
    observed, adjusted = outcomes.read([0], at_voter, at_query)
    assert outcomes.unit * observed[0] == pytest.approx([2, 4])
    assert outcomes.unit * adjusted[0] == pytest.approx([1, 1])


def test_a_vote_is_the_weighted_mean_of_each_ballot(rng):
    outcomes = CostOutcomes(rng.uniform(size=(6, 3)))
    at_training = rng.normal(size=(6, 3))
    at_queries = rng.normal(size=(70, 3))
    shares = rng.dirichlet(np.ones(6), 70)
    observed, adjusted = _vote(csr_array(shares), outcomes, at_queries, at_training)
    assert observed == pytest.approx(shares @ outcomes.regrets)
    assert adjusted == pytest.approx(observed + 0.8 * (at_queries - shares @ at_training))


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
    assert not mixed(mixing_weights(votes, regrets), votes).argmin(axis=1).any()


def test_a_held_out_row_never_votes(rng):
    points = rng.normal(size=(100, 2)).astype(np.float32)
    kept, held_out = np.split(rng.permutation(100), [75])
    leaves = SharedLeaves(Forest(3, leaf_rows=3, tried_share=1, seed=0), points, points, kept)
    shares = leaves(points[held_out]).toarray()
    assert shares.sum(axis=1) == pytest.approx(1)
    assert not shares[:, held_out].any()
