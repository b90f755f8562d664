"""Each step of the method against the papers' values or a plain loop."""

import math
from itertools import permutations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sas_openml import InputError
from sas_openml._core.splits import Splitter
from sas_openml.selectors import SiameseSelector, riip_mpre
from sas_openml.selectors._neighbours import EXACT_UP_TO, NeighbourIndex
from sas_openml.selectors._network import Network, whitening
from sas_openml.selectors._performance import best_algorithms
from sas_openml.selectors._personas import cluster_by_best, find_personas
from sas_openml.selectors._siamese import pair_training as losses
from sas_openml.selectors._siamese import pairs
from sas_openml.selectors._siamese.checkpoints import CheckpointScorer
from sas_openml.selectors._siamese.pair_training import PairTrainer
from sas_openml.selectors._siamese.vote import Ballots, neighbour_weights
from sas_openml.selectors._torch_loop import resolve_device


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("target", "errors", "expected"),
    [
        (10, [9, 1], [0.0111, 0.9]),
        (10, [8.5, 1.5], [0.0265, 0.85]),
        (10, [4.5, 5], [0.55, 0.45]),
        (10, [0.9, 0.1], [0.1011, 0.99]),
        (5, [0.9, 0.1], [0.0911, 0.98]),
        (5, [0, 2], [1, 0]),
        (5, [0, 0], [1, 1]),
        (5, [4, 70], [0.2, 0]),
    ],
)
def test_riip_mpre_worked_values(target, errors, expected):
    assert riip_mpre([errors], [target], bounds=(0, 10))[0] == pytest.approx(expected, abs=5e-5)


def test_riip_mpre_other_forms():
    assert riip_mpre([[1, 2], [1, 1]], [0, 4]) == pytest.approx(
        np.array([[0.75, 0.25], [0.75] * 2])
    )
    assert riip_mpre([[1, 2], [8, 10]]) == pytest.approx(np.array([[0.9, 0.4], [0.2, 0]]))
    proposal = riip_mpre([[1, 3]], [5], bounds=(0, 10), predictions=[[6, 2]])
    assert proposal[0] == pytest.approx([5 / 6, 5 / 8 / 3])


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=5), st.floats(-20, 20))
def test_riip_mpre_is_bounded_and_keeps_the_order(errors, target):
    values = riip_mpre([sorted(errors)], [target], bounds=(0, 10))[0]
    assert values.min() >= 0 and values.max() <= 1 and (np.diff(values) <= 0).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[-1, 1]], [0]), "negative"),
        (([[1, 1]], [0], (3, 1)), "lower < upper"),
        (([[1, 1]], [0, 1]), "target has shape"),
        (([[1, 1]], None, (0, 1)), "need a target"),
    ],
)
def test_riip_mpre_refuses_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        riip_mpre(*arguments)


def test_other_spaces():
    costs = np.array([[3.0, 4, 0], [1, 1, 9]])
    assert SiameseSelector(space="rank", metric="euclidean")._points(costs, None).tolist() == [
        [2, 3, 1],
        [1.5, 1.5, 3],
    ]
    assert SiameseSelector(space="error", metric="euclidean")._points(costs, None) == pytest.approx(
        costs / 3
    )
    cosine = 7 / (5 * math.sqrt(83))
    distance = math.dist(*SiameseSelector(space="error", metric="cosine")._points(costs, None))
    assert distance**2 / 2 == pytest.approx(1 - cosine)


def test_a_tied_row_goes_to_the_algorithm_that_is_better_overall():
    assert best_algorithms(np.array([[1, 1], [9, 2], [0, 1]])).tolist() == [1, 1, 0]


POINTS, FEATURES = np.random.default_rng(0).random((2, 40, 2))
BEST = POINTS.argmax(axis=1)


@pytest.fixture
def rule(rng):
    return pairs.distance_rule(POINTS, FEATURES, BEST, [0.1, 0.7, 0.5], rng)


def test_distance_pairs_match_a_loop(rule):
    every = list(permutations(range(40), 2))
    close, far = np.quantile([math.dist(POINTS[a], POINTS[b]) for a, b in every], [0.1, 0.7])
    median = np.median([math.dist(FEATURES[a], FEATURES[b]) for a, b in every])

    def kind(a, b):
        distance = math.dist(POINTS[a], POINTS[b])
        near = math.dist(FEATURES[a], FEATURES[b]) <= median
        if distance <= close and BEST[a] == BEST[b]:
            return pairs.EASY_POSITIVE if near else pairs.HARD_POSITIVE
        if distance >= far:
            return pairs.HARD_NEGATIVE if near else pairs.EASY_NEGATIVE
        return pairs.NO_PAIR

    # The rule takes its quantiles from a sample of pairs.
    kinds = rule(*np.transpose(every))
    assert np.mean(kinds == [kind(a, b) for a, b in every]) > 0.99 and len(set(kinds)) == 5


def test_pairs_come_in_the_asked_mix(rule, rng):
    drawn = pairs.draw_pairs(rule, 40, [0.1, 0.2, 0.3, 0.4], 1000, rng)
    kinds = rule(*drawn.rows)
    assert np.bincount(kinds).tolist() == [100, 200, 300, 400]
    assert (drawn.positive == (kinds <= pairs.HARD_POSITIVE)).all()
    assert (drawn.rows[0] != drawn.rows[1]).all()


def test_the_search_ends_when_no_positive_pair_exists(rng):
    rule = pairs.label_rule(np.arange(3), np.arange(3))
    drawn = pairs.draw_pairs(rule, 3, [0.5, 0, 0.5, 0], 100, rng)
    assert drawn.positive.tolist() == [False] * 50
    assert pairs.as_triplets(drawn, rng).rows.shape == (3, 0)


@pytest.mark.parametrize(
    ("positive", "negative", "same_best_only"),
    [
        ("same_cluster", "different_cluster", pairs.EASY_NEGATIVE),
        ("same_cluster", "different_best", pairs.NO_PAIR),
        ("same_best", "different_cluster", pairs.EASY_POSITIVE),
        ("same_best", "different_best", pairs.EASY_POSITIVE),
    ],
)
def test_cluster_pairs(positive, negative, same_best_only):
    labels = {"cluster": np.array([0, 0, 1, 2]), "best": np.array([0, 0, 0, 1])}
    rule = pairs.label_rule(*(labels[name.split("_")[1]] for name in (positive, negative)))
    kinds = rule(np.array([0, 0, 0]), np.array([1, 2, 3]))
    assert kinds.tolist() == [pairs.EASY_POSITIVE, same_best_only, pairs.EASY_NEGATIVE]


def test_clusters_never_span_two_best_algorithms(rng):
    points = np.array([[0.0], [0.1], [5], [5.1], [0.05]])
    a, b, c, d, e = cluster_by_best(points, np.array([0, 0, 0, 0, 1]), lambda _: 2, rng)
    assert a == b and c == d and len({a, c, e}) == 3


def test_a_triplet_is_a_positive_and_a_negative_pair_with_one_anchor(rule, rng):
    anchor, alike, unlike = pairs.as_triplets(
        pairs.draw_pairs(rule, 40, [0.25] * 4, 400, rng), rng
    ).rows
    assert len(anchor) > 100
    assert set(rule(anchor, alike)) == {pairs.EASY_POSITIVE, pairs.HARD_POSITIVE}
    assert set(rule(anchor, unlike)) == {pairs.EASY_NEGATIVE, pairs.HARD_NEGATIVE}


def test_losses_and_accuracy_match_loops(rng):
    points, positive = rng.random((3, 12, 2)), np.arange(12) % 2 == 0
    near = [math.dist(a, b) for a, b in zip(points[0], points[1], strict=True)]
    far = [math.dist(a, b) for a, b in zip(points[0], points[2], strict=True)]
    labelled, both = list(zip(near, positive, strict=True)), list(zip(near, far, strict=True))
    as_pairs = (torch.tensor(points[:2]), torch.tensor(positive), 0.6)
    as_triplets = (torch.tensor(points), torch.ones(12, dtype=bool), 0.2)
    for value, terms in [
        (losses.contrastive(*as_pairs), [(d if p else max(0, 0.6 - d)) ** 2 for d, p in labelled]),
        (losses.accuracy(*as_pairs), [(d < 0.3) == p for d, p in labelled]),
        (losses.triplet(*as_triplets), [max(0, a - b + 0.2) for a, b in both]),
        (losses.accuracy(*as_triplets), [a < b for a, b in both]),
    ]:
        assert float(value) == pytest.approx(np.mean(terms))


def test_coinciding_rows_have_a_finite_gradient():
    points = torch.zeros(2, 2, 3, requires_grad=True)
    losses.contrastive(points, torch.tensor([True, False]), 1.0).backward()
    assert points.grad.isfinite().all()


def test_the_encoder_is_a_relu_network_and_training_sees_the_same_one(rng):
    encoder = Network([np.float32(a) for a in ([[1, -1]], [0, 1], [[2], [3]], [-9])])
    features = np.float32([[2], [-1]])
    assert encoder(features).tolist() == [[-5], [-3]]
    assert encoder.after(np.float32([[-2]]))(features).tolist() == [[6], [-5]]
    examples = pairs.Pairs(np.array([[0], [1]]), np.array([True]))
    trainer = PairTrainer(encoder, features, examples, losses.contrastive, 1, "cpu")
    assert trainer.loss(slice(None)) == 4


def test_whitening_decorrelates(rng):
    features = rng.multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], 50_000)
    assert np.cov((features @ whitening(features)).T) == pytest.approx(np.eye(2), abs=0.03)


@pytest.mark.parametrize(("has_gpu", "expected"), [(True, "cuda"), (False, "cpu")])
def test_auto_takes_a_gpu_when_there_is_one(monkeypatch, has_gpu, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_gpu)
    assert resolve_device("auto").type == expected


def test_an_absent_device_is_named():
    with pytest.raises(InputError, match="Cannot use device='cuda:99'"):
        resolve_device("cuda:99")


@pytest.mark.parametrize("width", [2, 30])
@pytest.mark.parametrize("k", [1, 4, 99])
def test_neighbours_match_a_loop(rng, width, k):
    points, queries = rng.normal(size=(2, 12, width))
    distances, found = NeighbourIndex(points).query(queries, k)
    for query, row_distances, row in zip(queries, distances, found, strict=True):
        expected = sorted((math.dist(query, point), at) for at, point in enumerate(points))[:k]
        assert row.tolist() == [at for _, at in expected]
        assert row_distances == pytest.approx([distance for distance, _ in expected], rel=1e-4)


@pytest.mark.parametrize("width", [3, 12])
def test_tied_neighbours_do_not_depend_on_the_batch(rng, width):
    points = rng.integers(2, size=(900, width)) * 0.1
    index = NeighbourIndex(points)
    alone = np.vstack([index.query(point[None], 9)[1] for point in points[:15]])
    assert np.array_equal(index.query(points, 9)[1][:15], alone)


@pytest.mark.parametrize("k", [3, 128])
def test_approximate_search_has_a_recall_of_95_percent(rng, k):
    points, queries = rng.normal(size=(EXACT_UP_TO + 5000, 8)), rng.normal(size=(200, 8))
    exact = ((points**2).sum(axis=1) - 2 * queries @ points.T).argpartition(k)[:, :k]
    found = NeighbourIndex(points).query(queries, k)[1]
    assert 0.95 <= np.mean([np.isin(a, b) for a, b in zip(found, exact, strict=True)]) < 1


@pytest.mark.parametrize("weighting", ["plain", "distance"])
@pytest.mark.parametrize("vote", ["most_often", "mean_rank", "mean_cost"])
def test_votes_match_a_loop(rng, vote, weighting):
    costs = rng.integers(5, size=(30, 4)) * 1.0
    neighbours, distances = rng.integers(30, size=(50, 3)), np.sort(rng.random((50, 3)))
    weights = neighbour_weights(distances, weighting, radius=0.6)
    choices = Ballots(costs).scores(neighbours, weights, vote).argmin(axis=1)
    for choice, rows, row_distances in zip(choices, neighbours, distances, strict=True):
        voters = [
            (costs[row], 1 if weighting == "plain" else 1 / (distance + 1e-6))
            for at, (row, distance) in enumerate(zip(rows, row_distances, strict=True))
            if at == 0 or distance <= 0.6
        ]

        def standing(a, voters=voters):
            if vote == "most_often":
                return [-sum(w for c, w in voters if (c < c[a]).sum() == p) for p in range(4)]
            if vote == "mean_rank":
                return sum(w * ((c < c[a]).sum() + (c == c[a]).sum() / 2) for c, w in voters)
            return sum(w * c[a] for c, w in voters)

        assert standing(choice) == pytest.approx(min(map(standing, range(4))))


def test_second_places_break_a_tie_and_then_the_mean_cost():
    ballots = Ballots(np.array([[1.0, 2, 3], [3, 1, 2], [2, 1, 3], [9, 0, 9]]))
    scores = ballots.scores(np.array([[0, 1], [0, 2]]), np.ones((2, 2)), "most_often")
    assert scores.tolist() == [[1, 0, 2], [1, 0, 2]]


def test_personas_cover_the_rows_by_their_best_algorithm(rng):
    performance = np.array([[0, 0.6], [0.2, 1]] + [[1, 0.5]] * 6)
    groups, best = find_personas(performance, performance.argmax(axis=1), rng)
    assert [members.tolist() for members in groups] == [[2, 3, 4, 5, 6, 7], [0, 1]]
    assert best.tolist() == [0, 1]


X, COSTS = np.random.default_rng(0).random((2, 600, 3))


def test_the_checkpoint_that_selects_best_is_kept(monkeypatch):
    seen = []

    def regret(self, encoder):
        seen.append(encoder)
        return abs(len(seen) - 4)

    monkeypatch.setattr(CheckpointScorer, "regret", regret)
    selector = SiameseSelector(steps=10, random_state=0).fit(X, COSTS)
    assert selector.best_step_ == 6 and selector.encoder_ is seen[3]


def test_held_out_rows_do_not_vote_on_themselves():
    costs = np.eye(2)[np.random.default_rng(0).integers(2, size=2000)]
    judge = CheckpointScorer(
        np.random.default_rng(1).random((2000, 2)),
        Ballots(costs),
        Splitter(2000),
        np.random.default_rng(0),
    )
    assert sorted([*judge.held_out, *judge.kept]) == list(range(2000))
    assert len(judge.held_out) == 200
    assert judge.regret(lambda features: features) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("told", ["groups", "time"])
def test_checkpoints_are_judged_on_whole_groups_or_the_latest_rows(monkeypatch, told):
    seen, ids = [], np.random.default_rng(0).integers(60, size=600)
    monkeypatch.setattr(CheckpointScorer, "regret", lambda self, _: seen.append(self) or 0)
    SiameseSelector(steps=1).fit(X, COSTS, **{told: ids})
    held_out, kept = ids[seen[0].held_out], ids[seen[0].kept]
    assert 30 < len(held_out) < 100 and not np.isin(held_out, kept).any()
    assert told == "groups" or held_out.min() > kept.max()
