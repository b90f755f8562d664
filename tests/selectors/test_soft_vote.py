"""sas_plus and sas_fast: their steps against plain loops and known values, and their promises."""

import json
import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy.special import softmax

from sas_openml._core.loss import ABSOLUTE
from sas_openml.selectors import SiameseFastSelector, SiamesePlusSelector, get_selector
from sas_openml.selectors._blending import blend_weights
from sas_openml.selectors._rotated_adam import RotatedAdam
from sas_openml.selectors._soft_vote.calibration import EmbeddedRows, Evidence, narrowest_safe_vote
from sas_openml.selectors._soft_vote.encoder import Encoder
from sas_openml.selectors._soft_vote.inputs import NetworkInputs
from sas_openml.selectors._soft_vote.outcomes import Outcomes, RegressionOutcomes
from sas_openml.selectors._soft_vote.vote_training import Batch, VoteTrainer
from sas_openml.selectors._soft_vote.voters import Voters

SMALL = {"steps": 24, "n_encoders": 2, "width": 16, "embedding_size": 8, "random_state": 0}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def regression(rng, rows, scales):
    target = rng.normal(size=rows)
    predictions = target[:, None] + rng.normal(size=(rows, np.shape(scales)[-1])) * scales
    return np.abs(predictions - target[:, None]), {"target": target, "predictions": predictions}


def halves(rows):
    """The second feature says which of two algorithms is better."""
    X = np.random.default_rng(0).normal(size=(rows, 3))
    return X, np.where(X[:, 1:2] > 0, [0.1, 1.0], [1.0, 0.1])


@pytest.fixture(scope="module")
def plus():
    return SiamesePlusSelector(k=9, **SMALL).fit(*halves(300))


@pytest.fixture(scope="module")
def fast():
    return SiameseFastSelector(n_personas=10, **SMALL).fit(*halves(600))


def shares_by_loop(selector, row):
    """Each voter's share of the vote on one row."""
    inputs = selector.inputs_(selector.scaler_(row[None]))
    shares = []
    for encoder, voters in zip(selector.encoders_, selector.voters_, strict=True):
        distances = np.array([math.dist(encoder(inputs)[0], point) for point in voters.points])
        shares.append(softmax(np.log(voters.sizes) - distances / voters.temperature))
    return np.mean(shares, axis=0)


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


def test_a_vote_on_worked_values():
    # Two rows at 1 and 3 merge into a persona at 2, which is ln(2) farther than the row at -1.3.
    points = np.array([[1.0], [3.0], [math.log(2) - 2]])
    voters = Voters.of_rows(points, np.array([[0.0], [2], [5]]), 1.0, np.array([7, 7, 9]))
    assert voters.weights(np.zeros((1, 1)))[0] == pytest.approx([0.5, 0.5])
    assert voters.vote(np.zeros((1, 1)))[0] == pytest.approx([3])


def test_the_loss_is_how_far_the_other_groups_miss_a_rows_profile(rng):
    inputs = rng.normal(size=(6, 3)).astype(np.float32)
    groups = np.array([0, 0, 1, 2, 3, 3])
    outcomes = Outcomes(rng.exponential(size=(6, 3)))
    encoder = Encoder.untrained(3, 4, 2, rng)
    points = encoder(inputs)
    expected = 0
    for row in range(6):
        others = np.flatnonzero(groups != groups[row])
        weights = softmax([-math.dist(points[row], points[other]) for other in others])
        for miss in np.abs(weights @ outcomes.profiles[others] - outcomes.profiles[row]):
            expected += (miss**2 / 2 if miss < 1 else miss - 0.5) / 6
    rows = np.arange(6)[None]
    trainer = VoteTrainer([encoder], inputs, outcomes, groups, "cpu")
    assert trainer.loss(Batch(rows, rows)).item() == pytest.approx(expected, rel=1e-4)


def test_denoised_regrets_do_not_depend_on_which_side_the_target_fell():
    # The learners say -1, 0 and 1, and the target is 5 or -5. Its luck decides the observed best.
    target = np.tile([5.0, -5.0], 50)
    predictions = np.tile([-1.0, 0, 1], (100, 1))
    costs = np.abs(predictions - target[:, None])
    outcomes = RegressionOutcomes(costs, target, predictions, ABSOLUTE)
    assert outcomes.regrets[:2].tolist() == [[2, 1, 0], [0, 1, 2]]
    denoised = outcomes.denoised(np.arange(100), foretell=np.zeros_like)
    assert denoised == pytest.approx(np.zeros((100, 3)), abs=1e-6)


def test_signs_are_used_only_if_the_costs_follow_from_the_errors(rng):
    costs, given = regression(rng, 50, [1, 2])
    X = rng.normal(size=(50, 2))
    selector = SiamesePlusSelector(steps=0)
    assert selector.fit(X, costs, **given).inputs_used_ == ["target", "predictions"]
    assert selector.fit(X, costs**2, **given).inputs_used_ == []


def test_the_blend_cancels_opposite_errors(rng):
    miss = rng.normal(size=500)
    errors = np.column_stack([miss, -3 * miss, rng.normal(size=500)])
    assert blend_weights(errors, ABSOLUTE) == pytest.approx([0.75, 0.25, 0], abs=0.01)


def embedded_line(n_rows):
    rows = np.arange(n_rows)
    folds = [(rows[::2], rows[1::2]), (rows[1::2], rows[::2])]
    return EmbeddedRows(np.tile(rows[:, None] * 0.5, (2, 1, 1)), folds, units=rows)


def test_a_row_has_no_say_in_its_unseen_vote():
    shares = embedded_line(8).unseen_votes(np.eye(8))
    same_fold = np.add.outer(range(8), range(8)) % 2 == 0
    assert not shares[same_fold].any()
    assert shares.sum(axis=1) == pytest.approx(1)


def test_a_vote_on_clean_costs_stays_narrow_and_one_on_noisy_costs_widens(rng):
    # The second algorithm is a little better on a quarter of the line, and worse elsewhere.
    clean = np.where(np.arange(3000)[:, None] < 750, [0.2, 0], [0, 0.2])
    noisy = clean + rng.exponential(2, size=clean.shape)

    def temperature(regrets):
        evidence = Evidence(regrets, None, regrets.mean(axis=0))
        return narrowest_safe_vote(embedded_line(3000), evidence).embedded.temperature

    assert temperature(clean) == 1
    assert temperature(noisy) >= 4


def test_scores_are_the_ballots_weighted_by_nearness(plus, fast):
    for selector in (plus, fast):
        for row in np.random.default_rng(1).normal(size=(3, 3)):
            expected = shares_by_loop(selector, row) @ selector.voters_[0].ballots
            assert selector.predict_scores([row])[0] == pytest.approx(expected, abs=1e-4)


def test_the_explanation_names_the_voters_with_the_most_say(plus, fast):
    X = np.random.default_rng(1).normal(size=(3, 3))
    for row, neighbours in zip(X, plus.explain(X).neighbours, strict=True):
        assert neighbours.tolist() == np.argsort(-shares_by_loop(plus, row))[:9].tolist()
    for row, persona in zip(X, fast.explain(X).personas, strict=True):
        assert persona == shares_by_loop(fast, row).argmax()


def test_neighbours_are_alike_in_costs(plus):
    X, costs = halves(300)
    assert (costs[plus.neighbours(X), 0] == costs[:, :1]).mean() > 0.95


def test_of_a_large_table_a_sample_votes():
    X, costs = halves(1000)
    selector = SiamesePlusSelector(max_rows=200, k=5, **SMALL).fit(X, costs)
    assert len(selector.voters_[0].points) == 200
    assert (costs[selector.neighbours(X), 0] == costs[:, :1]).mean() > 0.9


def test_the_inputs_of_a_wide_table_are_bounded(rng):
    wide = rng.normal(size=(30, 900)).astype(np.float32)
    assert NetworkInputs(wide, waves=12)(wide).shape[1] <= 256


@pytest.mark.parametrize("name", ["sas_plus", "sas_fast"])
def test_on_pure_noise_it_stays_with_the_single_best(rng, name):
    X = rng.normal(size=(1600, 5))
    costs, given = regression(rng, 800, [1.3, 1, 1.3, 1.5])
    selector = get_selector(name, **SMALL).fit(X[:800], costs, **given)
    assert (selector.predict(X[800:]) == 1).mean() > 0.95


def test_training_finds_a_slanted_border_that_the_forest_only_approaches(rng):
    X = rng.normal(size=(2500, 8))
    winner = (X.sum(axis=1) > 0).astype(int)
    costs, given = regression(rng, 1500, np.where(np.eye(2)[winner[:1500]], 0.1, 1))

    def misses(name, **params):
        selector = get_selector(name, random_state=0, **params).fit(X[:1500], costs, **given)
        return (selector.predict(X[1500:]) != winner[1500:]).mean()

    assert misses("sas_plus") < 0.8 * min(misses("rf_tuned"), misses("sas_plus", steps=0))


def test_an_encoder_is_kept_as_it_was_before_it_learnt_noise(rng):
    X = rng.normal(size=(200, 10))
    selector = SiamesePlusSelector(random_state=0, n_encoders=2).fit(X, rng.normal(size=(200, 3)))
    history = selector.history_
    assert history["loss"][-1] < history["loss"][0] / 2
    assert history["held_out_loss"][-1] > 1.1 * min(history["held_out_loss"])
    stopped_early = SiamesePlusSelector(random_state=0, n_encoders=2, steps=0).fit(X, X[:, :3])
    moved = selector.encoders_[0].shortcut - stopped_early.encoders_[0].shortcut
    assert np.abs(moved).mean() < 0.1


def test_personas_say_who_lies_near_them_and_why(fast):
    X, _ = halves(600)
    sizes = [persona.size for persona in fast.personas_]
    assert sum(sizes) == 600 and sizes == sorted(sizes, reverse=True)
    largest = fast.personas_[0]
    assert (fast.nearest_persona(X[largest.members]) == 0).mean() > 0.9
    assert largest.features[0].index == 1
    assert largest.best == (largest.features[0].mean < 0)
    json.dumps(fast.diagnostics(X), allow_nan=False)


def test_the_size_of_sas_fast_does_not_grow_with_the_rows(fast):
    larger = SiameseFastSelector(n_personas=10, **SMALL).fit(*halves(3000))
    assert len(pickle.dumps(larger)) < 1.1 * len(pickle.dumps(fast))


def test_they_choose_without_torch(plus, fast):
    code = (
        "import pickle, sys; selectors = pickle.load(sys.stdin.buffer);"
        "choices = [one.predict([[0, 2, 0], [0, -2, 0]]) for one in selectors];"
        "print(*choices, 'torch' in sys.modules)"
    )
    pickled = pickle.dumps([plus, fast])
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickled)
    assert printed == b"[0 1] [0 1] False\n"


@pytest.mark.filterwarnings("error")
def test_a_learner_with_astronomical_errors_is_never_chosen(rng):
    costs, given = regression(rng, 60, [1, 1, 1e45])
    X = rng.normal(size=(60, 2))
    assert SiamesePlusSelector(**SMALL).fit(X, costs, **given).predict(X).max() < 2
