"""The pairs, the losses and the network of `sas`, against plain loops.

A user's own `pairing` and `loss` show what training gets, and `snapshots_` each row's embedding.
"""

import math
from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from sas_openml.selectors import SiameseSelector

POINTS, FEATURES = np.random.default_rng(0).random((2, 40, 2))
FEATURES = (FEATURES - FEATURES.mean(axis=0)) / FEATURES.std(axis=0)  # as `sas` scales them
BEST = np.arange(40) % 2  # so that close points may differ in it
THRESHOLDS = {"close_quantile": 0.1, "far_quantile": 0.7, "feature_quantile": 0.5}
N_PAIRS = 4096


def drawn_pairs(points, best, **params):
    """Return the rows of each pair that the first step trains on, and whether they are alike."""
    batches = []

    def loss(left, right, alike):
        batches.append((left.detach(), right.detach(), alike.tolist()))
        return left.sum()

    selector = SiameseSelector(
        space=lambda costs: points, loss=loss, steps=1, batch_size=N_PAIRS, random_state=0, **params
    )
    selector.fit(FEATURES[: len(points)], 1 - np.eye(3)[best])
    *sides, alike = batches[1]  # The one before is for the history.
    left, right = (cdist(side, selector.snapshots_.first).argmin(axis=1).tolist() for side in sides)
    return list(zip(left, right, alike, strict=True))


@pytest.fixture(scope="module")
def kinds():
    """Ask for each kind of pair alone, which draws all of that kind. Return each pair's kind."""
    shares = {
        "easy positive": {"positive_share": 1, "hard_positive_share": 0},
        "hard positive": {"positive_share": 1, "hard_positive_share": 1},
        "easy negative": {"positive_share": 0, "hard_negative_share": 0},
        "hard negative": {"positive_share": 0, "hard_negative_share": 1},
    }
    return {
        (left, right): kind
        for kind, asked in shares.items()
        for left, right, _ in drawn_pairs(POINTS, BEST, **THRESHOLDS, **asked)
    }


def test_distance_pairs_match_a_loop(kinds):
    every = list(permutations(range(40), 2))
    close, far = np.quantile([math.dist(POINTS[a], POINTS[b]) for a, b in every], [0.1, 0.7])
    median = np.median([math.dist(FEATURES[a], FEATURES[b]) for a, b in every])

    def kind(a, b):
        distance = math.dist(POINTS[a], POINTS[b])
        is_near = math.dist(FEATURES[a], FEATURES[b]) <= median
        if distance <= close and BEST[a] == BEST[b]:
            return "easy positive" if is_near else "hard positive"
        if distance >= far:
            return "hard negative" if is_near else "easy negative"
        return None

    # The selector takes its quantiles from a sample of pairs.
    assert np.mean([kinds.get(pair) == kind(*pair) for pair in every]) > 0.99
    assert len(set(kinds.values())) == 4


def test_pairs_come_in_the_asked_mix(kinds):
    shares = {"positive_share": 3 / 8, "hard_positive_share": 2 / 3, "hard_negative_share": 0.1}
    drawn = drawn_pairs(POINTS, BEST, **THRESHOLDS, **shares)
    assert Counter((kinds[left, right], alike) for left, right, alike in drawn) == {
        ("easy positive", True): 512,
        ("hard positive", True): 1024,
        ("easy negative", False): 2304,
        ("hard negative", False): 256,
    }
    assert all(left != right for left, right, _ in drawn)


def test_the_search_ends_when_no_positive_pair_exists():
    drawn = drawn_pairs(POINTS[:3], [0, 1, 2], pairing="cluster")
    assert [alike for *_, alike in drawn] == [False] * (N_PAIRS // 2)
    selector = SiameseSelector(pairing="cluster", loss="triplet", random_state=0)
    assert selector.fit(FEATURES[:3], 1 - np.eye(3)).history_["step"] == []


@pytest.mark.parametrize(
    ("positive", "negative", "with_the_same_best_only"),
    [
        ("same_cluster", "different_cluster", False),
        ("same_cluster", "different_best", None),
        ("same_best", "different_cluster", True),
        ("same_best", "different_best", True),
    ],
)
def test_cluster_pairs_and_no_cluster_spans_two_best_algorithms(
    positive, negative, with_the_same_best_only
):
    points = np.array([[0.0], [0.1], [5], [5.1], [0.05]])
    rules = {"cluster_positive": positive, "cluster_negative": negative}
    drawn = drawn_pairs(points, [0, 0, 0, 0, 1], pairing="cluster", n_clusters=2, **rules)
    expected = {(0, 1, True), (2, 3, True)} | {(row, 4, False) for row in range(4)}
    if with_the_same_best_only is not None:
        expected |= {(a, b, with_the_same_best_only) for a in (0, 1) for b in (2, 3)}
    assert {(min(a, b), max(a, b), alike) for a, b, alike in drawn} == expected


def trained_on(pairs, X=FEATURES, **params):
    """Fit on just these pairs. Each row's point is its number, as `pairing` gets them shuffled."""
    left, right, alike = np.transpose(pairs)

    def pairing(points, features, rng):
        position = points[:, 0].argsort()
        return position[left], position[right], alike

    numbers = np.arange(len(X))[:, None]
    selector = SiameseSelector(space=lambda costs: numbers, pairing=pairing, random_state=0)
    return selector.set_params(**params).fit(X, np.abs(X[:, :2]))


# Both also show that training and choosing compute one network. Only the last has biases.
BEFORE_AND_AFTER = pytest.mark.parametrize(("snapshot", "step"), [("first", 0), ("last", -1)])


@BEFORE_AND_AFTER
def test_the_contrastive_loss_and_its_accuracy_match_a_loop(snapshot, step):
    pairs = [(a, b, (a + b) % 2 == 0) for a, b in combinations(range(12), 2)]
    selector = trained_on(pairs, margin=0.6, steps=3)
    points = getattr(selector.snapshots_, snapshot)
    labelled = [(math.dist(points[a], points[b]), alike) for a, b, alike in pairs]
    losses = [(distance if alike else max(0, 0.6 - distance)) ** 2 for distance, alike in labelled]
    hits = [(distance < 0.3) == alike for distance, alike in labelled]
    assert selector.history_["loss"][step] == pytest.approx(np.mean(losses), rel=1e-5)
    assert selector.history_["pair_accuracy"][step] == pytest.approx(np.mean(hits))


@BEFORE_AND_AFTER
def test_a_triplet_joins_a_positive_and_a_negative_pair_of_one_anchor(snapshot, step):
    triplets = [(anchor, anchor + 12, anchor + 24) for anchor in range(12)]
    pairs = [(anchor, alike, True) for anchor, alike, _ in triplets]
    pairs += [(anchor, unlike, False) for anchor, _, unlike in triplets]
    pairs += [(36, 37, True), (38, 39, False)]  # These find no partner.
    selector = trained_on(pairs, loss="triplet", margin=0.2, steps=3)
    points = getattr(selector.snapshots_, snapshot)
    distances = cdist(points, points)
    both = [(distances[a, b], distances[a, c]) for a, b, c in triplets]
    losses = [max(0, near - far + 0.2) for near, far in both]
    hits = [near < far for near, far in both]
    assert selector.history_["loss"][step] == pytest.approx(np.mean(losses), rel=1e-5)
    assert selector.history_["pair_accuracy"][step] == pytest.approx(np.mean(hits))


def test_coinciding_rows_have_a_finite_gradient():
    selector = trained_on([(0, 0, True), (1, 1, False)], steps=2)
    assert np.isfinite(selector.snapshots_.last).all()


def test_the_encoder_is_a_relu_network():
    """Before training there are no biases, so it bends only at 0."""
    X = np.outer([1, 2, -1, -2], [1, 3])
    one, two, minus_one, _ = trained_on([(0, 1, True)], X, steps=0).snapshots_.first
    assert two == pytest.approx(2 * one, abs=1e-5)
    assert minus_one != pytest.approx(-one, abs=0.01)


def test_whitening_decorrelates():
    X = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], 50_000)

    def first_layer(whiten):
        snapshots = trained_on([(0, 1, True)], X, layers=[2], steps=0, whiten=whiten).snapshots_
        with_constant = np.column_stack([X[snapshots.rows], np.ones(len(snapshots.rows))])
        return np.linalg.lstsq(with_constant, snapshots.first)[0][:2]

    # One seed gives both the same weights, so they differ by the whitening alone.
    basis = first_layer(whiten=True) @ np.linalg.inv(first_layer(whiten=False))
    assert np.cov((X @ basis).T) == pytest.approx(np.eye(2), abs=0.03)


def test_the_checkpoint_that_selects_best_is_kept():
    X = np.random.default_rng(0).normal(size=(900, 12))
    winner = (X[:, 0] > 0).astype(int)
    steps_taken = []

    def spoilt_half_way(left, right, alike):
        if left.requires_grad:
            steps_taken.append(1)
        distance = torch.linalg.vector_norm(left - right, dim=1)
        is_pulled = alike if len(steps_taken) <= 60 else ~alike
        return torch.where(is_pulled, distance, (1 - distance).relu()).square().mean()

    selector = SiameseSelector(
        loss=spoilt_half_way, layers=[1], steps=150, learning_rate=0.05, k=64, random_state=0
    )
    selector.fit(X[:600], 1 - np.eye(2)[winner[:600]])
    assert (selector.predict(X[600:]) == winner[600:]).mean() > 0.9
