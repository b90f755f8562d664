"""A persona is described only by what holds on held-out rows."""

import math

import numpy as np
import pandas as pd
import pytest
from support.personas import better_where, named
from support.running import run_quietly

from sas_openml.selectors import get_selector, riip_mpre

SMALL = {"steps": 20, "n_encoders": 2, "width": 32}
QUICK = {"sas": {"steps": 20}, "sas_plus": SMALL, "sas_fast": {"teacher": SMALL, "n_personas": 12}}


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


def personas_of(X, costs, **dependence):
    """Those of `sas` rest on the costs, so its network can stay untrained."""
    return get_selector("sas", steps=0, random_state=0).fit(X, costs, **dependence).personas_


def test_personas_cover_the_rows_by_their_best_algorithm():
    costs = [[1, 0.4], [0.8, 0]] + [[0, 0.5]] * 6
    personas = personas_of(np.arange(8)[:, None], costs)
    assert [persona.members.tolist() for persona in personas] == [[2, 3, 4, 5, 6, 7], [0, 1]]
    assert [persona.best for persona in personas] == [0, 1]


def test_a_tied_row_goes_to_the_algorithm_that_is_better_overall():
    personas = personas_of(np.arange(3)[:, None], [[1, 1], [9, 2], [0, 1]])
    assert {persona.best: persona.members.tolist() for persona in personas} == {1: [0, 1], 0: [2]}


def test_rows_that_are_harder_for_all_algorithms_alike_are_not_described():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 2))
    costs = np.exp(X[:, :1]) * rng.exponential([1, 2], size=(2000, 2))
    assert named(personas_of(X, costs)) == set()


@pytest.mark.parametrize("dependence", ["groups", "time"])
def test_what_a_few_groups_or_stretches_of_time_share_is_not_described(dependence):
    rng = np.random.default_rng(0)
    blocks = np.repeat(np.arange(12), 100)
    X = rng.normal(size=(12, 20))[blocks]
    costs = rng.exponential(size=(12, 2))[blocks]
    assert named(personas_of(X, costs))  # if the rows were independent, it would hold
    assert named(personas_of(X, costs, **{dependence: blocks})) == set()


def test_structure_across_many_groups_is_described():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 5)
    X = rng.normal(size=(100, 4))[groups]
    costs = better_where(X[:, 2] > 0, rng)
    assert named(personas_of(X, costs, groups=groups)) == {2}


def test_what_holds_in_only_the_earlier_rows_is_not_described():
    X = np.random.default_rng(0).normal(size=(1000, 1))
    costs = np.where(X > 0, [0, 1], [1, 0])
    costs[480:] = [1, 0]
    assert named(personas_of(X, costs))  # if the order meant nothing, it would hold
    assert named(personas_of(X, costs, time=np.arange(1000))) == set()


def test_features_that_matter_only_together_are_described():
    """Each quarter of the plane has costs of its own, and so becomes a persona."""
    X = np.random.default_rng(0).normal(size=(600, 4))
    quarter = 2 * (X[:, 0] > 0) + (X[:, 1] > 0)
    costs = np.array([[1, 2], [2, 1], [9, 1], [1, 9]])[quarter]
    assert named(personas_of(X, costs)) == {0, 1}


def test_a_category_is_described_although_its_code_is_the_mean_one(tmp_path):
    colours = np.resize(["blue", "green", "red"], 300)
    is_green = colours == "green"
    frame = pd.DataFrame({"colour": colours, "cost_a": 2 - is_green, "cost_b": 1 + is_green})
    frame["noise"] = np.random.default_rng(0).random(300)
    frame["split"] = ["train"] * 240 + ["test"] * 60
    untrained = {"name": "sas", "params": {"steps": 0}}
    results = run_quietly(tmp_path, costs={"frame": frame, "name": "t"}, selectors=[untrained])
    assert results.matrix("t").scenarios()[0].categories["colour"][1] == "green"
    described = [repr(persona) for persona in results.personas("t", "sas")]
    assert "<Persona of a, 33.3% of rows: colour is green in 100%>" in described


def test_a_trait_has_the_figures_of_all_members_whatever_gaps_there_are():
    X = np.array([[7, 0, np.nan]] * 150 + [[7, 4, np.inf]] * 50)
    costs = np.where(X[:, 1:2] > 0, [2, 1], [1, 4])
    large, small = personas_of(X, costs)
    assert (large.best, large.share, small.best, small.size) == (0, 0.75, 1, 50)
    assert small.profile == pytest.approx(riip_mpre(costs)[-1])
    (trait,) = small.features
    figures = [trait.index, trait.shift, trait.mean, trait.overall, trait.mode, trait.mode_share]
    assert figures == pytest.approx([1, math.sqrt(3), 4, 1, 4, 1])
