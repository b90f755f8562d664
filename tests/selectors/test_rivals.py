"""The rival selectors and the plain combiners, on problems with known answers."""

import numpy as np
import pytest

from sas_openml import InputError
from sas_openml.selectors import get_selector


def test_single_best_has_the_lowest_mean_and_not_the_most_wins():
    selector = get_selector("single_best").fit(np.eye(3), [[0, 1], [0, 1], [9, 1]])
    assert selector.predict_scores([[0, 0, 0]]).tolist() == [[3, 1]]


def test_random_is_uniform():
    X = np.arange(4000.0)[:, None]
    choices = get_selector("random", random_state=0).fit(X, np.ones((4000, 4))).predict(X)
    assert np.bincount(choices) / 4000 == pytest.approx([0.25] * 4, abs=0.025)


@pytest.mark.parametrize("name", ["gbm_regression", "knn", "multiclass", "pairwise"])
def test_frequent_narrow_wins_do_not_outweigh_rare_timeouts(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 2))
    costs = np.column_stack([np.where(rng.random(600) < 0.3, 1000, 1), np.full(600, 2)])
    selector = get_selector(name, random_state=0).fit(X[:400], costs[:400])
    assert selector.predict(X[400:]).mean() > 0.95


def test_knn_takes_few_neighbours_for_fine_detail_and_many_for_noise():
    rng = np.random.default_rng(0)
    X = rng.random((800, 1))
    stripes = np.eye(2)[(X[:, 0] * 80).astype(int) % 2]
    noise = rng.random((800, 2)) + np.array([0, 0.2])
    assert get_selector("knn", random_state=0).fit(X, stripes).k_ <= 8
    assert get_selector("knn", random_state=0).fit(X, noise).k_ >= 32


def test_knn_lists_its_neighbours_as_positions_in_the_training_rows():
    X = np.arange(50.0)[:, None]
    selector = get_selector("knn", k=3, random_state=0).fit(X, np.ones((50, 2)))
    assert selector.neighbours([[7.2], [-9]]).tolist() == [[7, 8, 6], [0, 1, 2]]
    assert selector.explain([[7.2]]).neighbours.tolist() == [[7, 8, 6]]
    found = selector.set_params(k=50, max_rows=5).fit(X, np.ones((50, 2))).neighbours([[-9]])
    assert found.tolist() == [sorted(selector.voters_)]


def test_multiclass_scores_are_the_mean_regrets_of_the_rows_alike():
    X = np.repeat([[0.0], [1.0]], 40, axis=0)
    costs = np.vstack([np.tile([[0, 1], [0, 3]], (20, 1)), np.tile([[6, 0], [0, 2]], (20, 1))])
    scores = get_selector("multiclass", random_state=0).fit(X, costs).predict_scores([[0], [1]])
    assert scores * costs.mean() == pytest.approx(np.array([[0, 2], [3, 1]]))


def combiner(name, X, target, predictions):
    costs = np.abs(predictions - target[:, None])
    return get_selector(name, random_state=0).fit(X, costs, target=target, predictions=predictions)


def test_average_is_the_mean():
    fitted = combiner("average", np.eye(2), np.zeros(2), np.ones((2, 3)))
    assert fitted.combine([[0, 0]], [[1, 2, 6]]).tolist() == [3]


@pytest.mark.parametrize("name", ["greedy_ensemble", "stacking"])
def test_blends_find_the_weights_that_cancel_the_errors(name):
    target, error, other = np.random.default_rng(0).normal(size=(3, 100))
    predictions = target[:, None] + np.column_stack([error, -3 * error, 5 * other])
    weights = combiner(name, target[:, None], target, predictions).weights_
    assert weights == pytest.approx([0.75, 0.25, 0], abs=1e-3)


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-8, 0), (1, 1e9)])
def test_stacking_corrects_a_bias_that_all_learners_share(unit, offset):
    rng = np.random.default_rng(0)
    X, target = rng.normal(size=(400, 1)), rng.normal(size=400)
    predictions = target[:, None] + np.sign(X) + rng.normal(0, 0.05, (400, 2))
    target, predictions = offset + unit * target, offset + unit * predictions
    fitted = combiner("stacking", X[:300], target[:300], predictions[:300])
    assert np.abs(fitted.combine(X, predictions) - target)[300:].mean() < 0.2 * unit


@pytest.mark.parametrize("name", ["greedy_ensemble", "stacking"])
def test_blends_need_predictions(name):
    with pytest.raises(InputError, match="For costs alone, use a selector"):
        get_selector(name).fit(np.eye(2), np.eye(2))


def test_neighbours_are_found_in_standard_units_with_the_median_for_a_gap():
    X = np.array([[1, 0], [2, 0], [3, 0], [6, 0], [18, 1e6]])
    X = np.column_stack([X, np.full(5, 5), np.full(5, np.nan)])

    selector = get_selector("knn", k=1, random_state=0).fit(X, np.ones((5, 2)))
    new = [[np.nan, 0, 5, 1], [1, 6e5, 5, 1]]
    assert selector.neighbours(new).tolist() == [[2], [0]]


def test_outliers_stay_apart_and_do_not_flatten_the_other_rows():
    X = np.concatenate([[-np.inf, -1e30], np.arange(100.0), [1e4, 1e9, 1e200]])[:, None]
    selector = get_selector("knn", k=1, random_state=0).fit(X, np.ones((105, 2)))
    assert selector.neighbours(X)[:, 0].tolist() == list(range(105))
