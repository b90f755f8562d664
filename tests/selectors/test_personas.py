"""A persona is described only by what holds on held-out rows."""

import math

import numpy as np
import pytest

from sas_openml._core.scenario import Rows
from sas_openml.selectors import get_selector
from sas_openml.selectors._personas import describe_personas

SMALL = {"steps": 20, "n_encoders": 2, "width": 32}
QUICK = {"sas": {"steps": 20}, "sas_plus": SMALL, "sas_fast": SMALL | {"n_personas": 12}}


def described(X, costs, groups_of_rows, **dependence):
    """Describe these groups, each of which claims the algorithm that is best on its members."""
    rows = Rows(X, costs, np.arange(len(X)), **dependence)
    members = [np.flatnonzero(group) for group in groups_of_rows]
    best = np.array([costs[group].mean(axis=0).argmin() for group in members])
    return describe_personas(rows, -costs, members, best)


def named(personas):
    return {trait.index for persona in personas for trait in persona.features}


def better_where(inside, rng):
    """The first of two algorithms is usually the better one inside, and the second outside."""
    return np.where(inside[:, None], [0, 1], [1, 0]) + rng.exponential(size=(len(inside), 2))


@pytest.mark.parametrize("name", QUICK)
def test_a_selector_describes_planted_structure_and_no_noise(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 5))
    selector = get_selector(name, random_state=0, **QUICK[name])

    selector.fit(X, rng.exponential(size=(400, 3)))
    assert named(selector.personas_) == set()
    assert selector.diagnostics(X)["personas"] == []
    assert repr(selector.personas_) == "<Personas: no description holds on held-out rows>"

    selector.fit(X, better_where(X[:, 3] > 0, rng))
    assert named(selector.personas_) == {3}
    for persona in selector.diagnostics(X)["personas"]:
        assert persona["best"] == (persona["features"][0]["mean"] < 0)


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
