"""The search for a row's neighbours, and how ties among them and among algorithms are broken."""

import math

import numpy as np
import pytest

from sas_openml.selectors import NeighbourSelector, SiameseSelector


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def standardised(points):
    """Return columns that a selector's own scaling leaves as they are."""
    return (points - points.mean(axis=0)) / points.std(axis=0)


def knn(points, k):
    return NeighbourSelector(k=k, random_state=0).fit(points, np.ones((len(points), 2)))


# Narrow points are searched in a tree, and wide ones by a scan.
@pytest.mark.parametrize("width", [2, 30])
@pytest.mark.parametrize("k", [1, 4, 99])
def test_neighbours_match_a_loop(rng, width, k):
    points = standardised(rng.normal(size=(12, width)))
    queries = rng.normal(size=(12, width))
    for query, found in zip(queries, knn(points, k).neighbours(queries), strict=True):
        expected = sorted(range(12), key=lambda row: math.dist(query, points[row]))
        assert found.tolist() == expected[:k]


@pytest.mark.parametrize("width", [2, 30])
def test_a_vote_gets_the_distances_in_the_embedding(rng, width):
    seen = []

    def vote(costs, distances):
        seen.extend(distances)
        return costs.mean(axis=1)

    X, costs = rng.random((2, 12, 3))
    selector = SiameseSelector(layers=[width], steps=0, k=4, vote=vote, random_state=0)
    selector.fit(X, costs).predict(X)
    points = selector.snapshots_.last
    for point, distances in zip(points, seen, strict=True):
        expected = sorted(math.dist(point, other) for other in points)
        assert distances == pytest.approx(expected[:4], rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("width", [3, 12])
def test_tied_neighbours_do_not_depend_on_the_batch(rng, width):
    # Each column has as many of one value as of the other, so all are scaled alike.
    points = rng.permuted(np.tile([[0.0], [0.1]], (450, width)), axis=0)
    selector = knn(points, 9)
    alone = np.vstack([selector.neighbours([point]) for point in points[:15]])
    assert np.array_equal(selector.neighbours(points)[:15], alone)


def test_tied_neighbours_come_in_one_order_for_any_k(rng):
    points = rng.permuted(np.tile([[0.0], [0.1]], (450, 12)), axis=0)
    few = knn(points, 9).neighbours(points)
    many = knn(points, 40).neighbours(points)
    assert np.array_equal(many[:, :9], few)


@pytest.mark.parametrize("k", [3, 128])
def test_the_approximate_search_of_a_large_table_has_a_recall_of_95_percent(rng, k):
    points = standardised(rng.normal(size=(25_000, 8)).clip(-3.9, 3.9))
    queries = rng.normal(size=(200, 8)).clip(-3.9, 3.9)  # Scaling would squeeze outliers.
    exact = ((points**2).sum(axis=1) - 2 * queries @ points.T).argpartition(k)[:, :k]
    found = knn(points, k).neighbours(queries)
    assert 0.95 <= np.mean([np.isin(a, b) for a, b in zip(found, exact, strict=True)]) < 1


def test_second_places_break_a_tie_and_then_the_mean_cost():
    costs = [[1, 2, 3], [3, 1, 2], [2, 1, 3], [9, 0, 9]]
    selector = SiameseSelector(layers=[1], steps=0, k=2, random_state=0)  # It keeps the order.
    selector.fit([[0], [-1], [1], [5]], costs)
    assert selector.neighbours([[-0.4], [0.4]]).tolist() == [[0, 1], [0, 2]]
    assert selector.predict_scores([[-0.4], [0.4]]).tolist() == [[1, 0, 2], [1, 0, 2]]
