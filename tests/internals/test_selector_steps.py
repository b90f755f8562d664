"""Steps of `sas` and of its personas against plain loops. No choice shows one on its own."""

import math
from itertools import permutations

import numpy as np
import pytest
import torch
from support.personas import better_where, named

from sas_openml._core.scenario import Rows
from sas_openml._core.splits import Splitter
from sas_openml._core.torch_loop import Adam, resolve_device
from sas_openml.selectors import SiameseSelector
from sas_openml.selectors._neighbours import EXACT_UP_TO, NeighbourIndex
from sas_openml.selectors._network import Network, whitening
from sas_openml.selectors._performance import best_algorithms
from sas_openml.selectors._personas import cluster_by_best, describe_personas, find_personas
from sas_openml.selectors._siamese import pair_training as losses
from sas_openml.selectors._siamese import pairs
from sas_openml.selectors._siamese.checkpoints import PAIR_JUDGE, CheckpointScorer
from sas_openml.selectors._siamese.pair_training import PairTrainer
from sas_openml.selectors._siamese.vote import Ballots


@pytest.fixture
def rng():
    return np.random.default_rng(0)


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


def test_second_places_break_a_tie_and_then_the_mean_cost():
    ballots = Ballots(np.array([[1.0, 2, 3], [3, 1, 2], [2, 1, 3], [9, 0, 9]]))
    scores = ballots.scores(np.array([[0, 1], [0, 2]]), np.ones((2, 2)), "most_often")
    assert scores.tolist() == [[1, 0, 2], [1, 0, 2]]


def test_personas_cover_the_rows_by_their_best_algorithm(rng):
    performance = np.array([[0, 0.6], [0.2, 1]] + [[1, 0.5]] * 6)
    groups, best = find_personas(performance, performance.argmax(axis=1), rng)
    assert [members.tolist() for members in groups] == [[2, 3, 4, 5, 6, 7], [0, 1]]
    assert best.tolist() == [0, 1]


def test_the_checkpoint_that_selects_best_is_kept(monkeypatch):
    X, costs = np.random.default_rng(0).random((2, 600, 3))
    seen = []

    def regret(self, encoder, judge):
        seen.append(encoder)
        return abs(len(seen) - 4)

    monkeypatch.setattr(CheckpointScorer, "regret", regret)
    selector = SiameseSelector(steps=10, random_state=0).fit(X, costs)
    assert selector.best_step_ == 6 and selector.encoder_ is seen[3]


def test_held_out_rows_do_not_vote_on_themselves():
    costs = np.eye(2)[np.random.default_rng(0).integers(2, size=2000)]
    scorer = CheckpointScorer(
        np.random.default_rng(1).random((2000, 2)),
        Ballots(costs),
        Splitter(2000),
        np.random.default_rng(0),
    )
    assert sorted([*scorer.held_out, *scorer.kept]) == list(range(2000))
    assert len(scorer.held_out) == 200
    assert scorer.regret(lambda features: features, PAIR_JUDGE) == pytest.approx(1, abs=0.2)


def described(X, costs, groups_of_rows, **dependence):
    """Describe these groups, each of which claims the algorithm that is best on its members."""
    rows = Rows(X, costs, np.arange(len(X)), **dependence)
    members = [np.flatnonzero(group) for group in groups_of_rows]
    best = np.array([costs[group].mean(axis=0).argmin() for group in members])
    return describe_personas(rows, -costs, members, best)


def test_groups_that_were_formed_around_the_luck_of_all_rows_are_seldom_described():
    """Each side of each feature is a group, so the luckiest are among them."""
    n_described = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(200, 10))
        sides = [*(X > 0).T, *(X < 0).T]
        n_described += bool(named(described(X, rng.exponential(size=(200, 3)), sides)))
    assert n_described <= 3


def test_rows_that_are_harder_for_all_algorithms_alike_are_not_described():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 2))
    costs = np.exp(X[:, :1]) * rng.exponential([1, 2], size=(2000, 2))
    assert named(described(X, costs, [X[:, 0] > 0, X[:, 0] < 0])) == set()


@pytest.mark.parametrize("dependence", ["groups", "times"])
def test_what_a_few_groups_or_stretches_of_time_share_is_not_described(dependence):
    rng = np.random.default_rng(0)
    blocks = np.repeat(np.arange(12), 100)
    X = rng.normal(size=(12, 20))[blocks]
    costs = rng.exponential(size=(12, 2))[blocks]
    sides = [*(X > 0).T, *(X < 0).T]
    assert named(described(X, costs, sides))  # if the rows were independent, it would hold
    assert named(described(X, costs, sides, **{dependence: blocks})) == set()


def test_structure_across_many_groups_is_described():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 5)
    X = rng.normal(size=(100, 4))[groups]
    costs = better_where(X[:, 2] > 0, rng)
    assert named(described(X, costs, [X[:, 2] > 0], groups=groups)) == {2}


def test_what_holds_in_only_the_earlier_rows_is_not_described():
    X = np.random.default_rng(0).normal(size=(1000, 1))
    times = np.arange(1000)
    costs = np.where((X > 0) & (times[:, None] < 480), [0, 1], [1, 0])
    costs[480:] = np.where(X[480:] > 0, [1, 0], [1, 1])
    assert named(described(X, costs, [(X[:, 0] > 0) & (times < 480)], times=times)) == set()


def test_features_that_matter_only_together_are_described():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 4))
    costs = better_where(X[:, 0] * X[:, 1] > 0, rng)
    assert named(described(X, costs, [(X[:, :2] > 0).all(axis=1)])) == {0, 1}


def test_a_category_is_described_although_its_code_is_the_mean_one():
    rng = np.random.default_rng(0)
    X = np.resize([0.0, 1.0, 2.0], (300, 1))
    (persona,) = described(X, better_where(X[:, 0] == 1, rng), [X[:, 0] == 1])
    with_names = persona.named(["colour"], {"colour": ["red", "green", "blue"]}, ["a", "b"])
    assert repr(with_names) == "<Persona of a, 100.0% of rows: colour is green in 100%>"


def test_a_trait_has_the_figures_of_all_members_whatever_gaps_there_are():
    X = np.array([[7, 0, np.nan]] * 150 + [[7, 4, np.inf]] * 50)
    costs = np.where(X[:, 1:2] > 0, [1, 0], [0, 1])
    large, small = described(X, costs, [X[:, 1] == 0, X[:, 1] == 4])
    assert (large.best, large.share, small.best, small.size) == (0, 0.75, 1, 50)
    assert small.profile.tolist() == [-1, 0]
    (trait,) = small.features
    figures = [trait.index, trait.shift, trait.mean, trait.overall, trait.mode, trait.mode_share]
    assert figures == pytest.approx([1, math.sqrt(3), 4, 1, 4, 1])


def test_adam_takes_the_same_steps_as_that_of_torch():
    ours = torch.linspace(-1, 1, 6, requires_grad=True)
    theirs = torch.linspace(-1, 1, 6, requires_grad=True)
    optimiser = Adam([ours])
    for _ in range(3):
        ours.grad = ours.detach().sin()
        optimiser.step(0.1)
    reference = torch.optim.Adam([theirs], lr=0.1, fused=True)
    for _ in range(3):
        theirs.grad = theirs.detach().sin()
        reference.step()
    assert torch.equal(ours, theirs)
