import json
import math
from copy import copy

import numpy as np
import pytest
import torch

from sas_openml import InputError
from sas_openml.selectors import SiameseSelector

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (600, 4))
WINNER = np.digitize(X[:, 0], [-1 / 3, 1 / 3])
COSTS = RNG.uniform(1, 2, (600, 3)) * np.where(WINNER[:, None] == np.arange(3), 0.1, 1)
TARGET = 10 * X[:, 1]
TRAIN, TEST = slice(450), slice(450, None)


def fit(**params):
    selector = SiameseSelector(**{"steps": 100, "batch_size": 128, "random_state": 0, **params})
    predictions = TARGET[:, None] + COSTS
    return selector.fit(
        X[TRAIN], COSTS[TRAIN], target=TARGET[TRAIN], predictions=predictions[TRAIN]
    )


@pytest.fixture(scope="module")
def fitted():
    return fit()


@pytest.mark.parametrize(
    "params",
    [
        {"space": "error"},
        {"space": "rank"},
        {"metric": "cosine"},
        {"mpre_from": "prediction"},
        {"bounds": (-50, 50)},
        {"close_quantile": 0.2, "far_quantile": 0.5},
        {"feature_quantile": 0.2},
        {"positive_share": 0.3},
        {"hard_positive_share": 1, "hard_negative_share": 0},
        {"pairing": "cluster"},
        {"pairing": "cluster", "cluster_positive": "same_best", "n_clusters": 2},
        {"loss": "triplet"},
        {"margin": 2},
        {"layers": [16, 1]},
        {"whiten": False},
    ],
    ids=str,
)
def test_each_variant_trains_differently_and_finds_the_winner(fitted, params):
    variant = fit(**params)
    assert variant.history_["loss"] != fitted.history_["loss"]
    # 128 neighbours would be nearly all of a winner's 150 rows.
    assert (variant.set_params(k=16).predict(X[TEST]) == WINNER[TEST]).mean() > 0.85


@pytest.mark.parametrize(
    "params", [{"k": 3, "vote": "mean_rank", "weighting": "distance"}, {"within_margin": True}]
)
def test_changing_the_vote_after_fitting_equals_fitting_with_it(fitted, params):
    assert set(params) <= set(fitted.predict_params)
    changed = copy(fitted).set_params(**params).predict_scores(X[TEST])
    assert np.array_equal(changed, fit(**params).predict_scores(X[TEST]))


def test_the_listed_neighbours_are_the_ones_that_vote(fitted):
    nearest = copy(fitted).set_params(k=1)
    assert fitted.neighbours(X[TEST]).shape == (150, 128)
    assert nearest.neighbours(X[TRAIN])[:, 0].tolist() == list(range(450))
    assert np.array_equal(nearest.predict(X[TEST]), WINNER[nearest.neighbours(X[TEST])[:, 0]])


def test_the_margin_keeps_distant_rows_from_voting(fitted):
    everyone = copy(fitted).set_params(k=1000)
    assert len(set(everyone.predict(X[TEST]))) == 1
    assert len(set(everyone.set_params(within_margin=True).predict(X[TEST]))) == 3


def test_diagnostics_are_plain_json_and_show_the_planted_structure(fitted):
    report = fitted.diagnostics(X[TEST])
    assert json.loads(json.dumps(report, allow_nan=False)) == report
    assert sum(persona.size for persona in fitted.personas_) == 450
    described = [persona for persona in fitted.personas_ if persona.features]
    assert {0, 2} <= {persona.best for persona in described}
    for persona, shown in zip(described, report["personas"], strict=True):
        assert set(WINNER[persona.members]) == {shown["best"]} == {np.argmax(shown["profile"])}
        assert shown["best"] == 1 or shown["features"][0]["index"] == 0
    history = report["history"]
    assert (history["step"][0], history["step"][-1]) == (0, 100)
    assert history["loss"][-1] < history["loss"][0] / 5 and history["pair_accuracy"][-1] > 0.9
    assert (
        np.shape(report["embedding"]["first"]) == np.shape(report["embedding"]["last"]) == (450, 2)
    )
    assert report["embedding"]["best"] == WINNER[TRAIN].tolist()
    for k, shares in report["shares_by_k"].items():
        choices = copy(fitted).set_params(k=int(k)).predict(X[TEST])
        assert shares == pytest.approx(np.bincount(choices) / 150)


def test_the_budget_follows_the_rows():
    assert fit(steps=None, steps_per_row=0.4).history_["step"][-1] == 180


def test_without_any_example_the_untrained_network_is_used():
    selector = SiameseSelector(loss="triplet", random_state=0).fit(X[:5], np.ones((5, 2)))
    assert selector.diagnostics(X)["history"] == {"step": [], "loss": [], "pair_accuracy": []}
    assert not selector.predict(X).any()


def test_fitting_leaves_global_state_alone():
    before = torch.get_rng_state()
    with torch.no_grad():
        fit(steps=2)
    assert torch.equal(torch.get_rng_state(), before)
    assert np.float32(1e-40) * np.float32(0.5) > 0


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"pairing": "clustr"}, "Did you mean 'cluster'"),
        ({"k": 0}, "k=0. Input should be greater than or equal to 1"),
        ({"k": 2.5}, "k=2.5"),
        ({"k": "3"}, "k='3'"),
        ({"steps": True}, "steps=True"),
        ({"margin": float("nan")}, "margin=nan"),
        ({"layers": []}, "layers="),
        ({"layers": "8-0"}, "layers="),
        ({"bounds": (1, 1)}, "lower < upper"),
        ({"close_quantile": 0.8}, "must be below far_quantile"),
        ({"device": "gpu"}, "device='gpu'"),
        ({"device": "cuda:99"}, "Cannot use device='cuda:99'"),
    ],
)
def test_bad_settings_are_refused_before_fitting(params, message):
    with pytest.raises(InputError, match=message):
        SiameseSelector(**params).fit(X, COSTS)


def test_numpy_values_are_valid_settings():
    selector = fit(k=np.int64(3), layers=np.array([4, 2]), vote=np.str_("mean_cost"), steps=2)
    assert selector.neighbours(X[:1]).shape == (1, 3)


def points_to_pair(costs, given=(), **params):
    """Return the points of the performance space that a user's own `pairing` is handed."""
    seen = []

    def pairing(points, features, rng):
        seen.append(points)
        return [0], [1], [True]

    selector = SiameseSelector(pairing=pairing, steps=1, random_state=0, **params)
    selector.fit(X[: len(costs)], costs, **dict(given))
    return seen[0]


def test_other_spaces():
    costs = np.array([[3.0, 4, 0], [1, 1, 9]])
    ranks = points_to_pair(costs, space="rank")
    assert sorted(ranks.tolist()) == [[1.5, 1.5, 3], [2, 3, 1]]
    errors = points_to_pair(costs, space="error")
    assert sorted(errors.tolist(), reverse=True) == pytest.approx(costs / 3)
    cosine = 7 / (5 * math.sqrt(83))
    distance = math.dist(*points_to_pair(costs, space="error", metric="cosine"))
    assert distance**2 / 2 == pytest.approx(1 - cosine)


@pytest.mark.parametrize("told", ["groups", "time"])
def test_checkpoints_are_judged_on_whole_groups_or_the_latest_rows(told):
    """Each row's point is its position, so the rows that are not paired are those held out."""
    ids = np.random.default_rng(0).integers(60, size=600)
    points = points_to_pair(COSTS, {told: ids}, space=lambda costs: np.arange(600)[:, None])
    paired = points[:, 0].astype(int)
    kept = ids[paired]
    held_out = np.delete(ids, paired)
    assert 30 < len(held_out) < 100 and not np.isin(held_out, kept).any()
    assert told == "groups" or held_out.min() > kept.max()


@pytest.mark.parametrize("weighting", ["plain", "distance"])
@pytest.mark.parametrize("vote", ["most_often", "mean_rank", "mean_cost"])
def test_votes_match_a_loop(vote, weighting):
    ballots = []

    def own_vote(costs, distances):
        ballots.extend(zip(costs, distances, strict=True))
        return costs.mean(axis=1)

    tied_costs = np.random.default_rng(0).integers(5, size=(30, 4)) * 1.0
    selector = SiameseSelector(steps=1, k=3, vote=own_vote, random_state=0).fit(X[:30], tied_costs)
    selector.predict(X[-50:])
    # About half of the second and third neighbours lie outside this margin.
    margin = float(np.median([distances[1:] for _, distances in ballots]))
    selector.set_params(vote=vote, weighting=weighting, within_margin=True, margin=margin)

    for choice, (costs, distances) in zip(selector.predict(X[-50:]), ballots, strict=True):
        voters = [
            (costs[at], 1 if weighting == "plain" else 1 / (distance + 1e-6))
            for at, distance in enumerate(distances.tolist())
            if at == 0 or distance <= margin
        ]

        def standing(a, voters=voters):
            if vote == "most_often":
                return [-sum(w for c, w in voters if (c < c[a]).sum() == p) for p in range(4)]
            if vote == "mean_rank":
                return sum(w * ((c < c[a]).sum() + (c == c[a]).sum() / 2) for c, w in voters)
            return sum(w * c[a] for c, w in voters)

        assert standing(choice) == pytest.approx(min(map(standing, range(4))))
