"""A learner's price follows from its fitted size, and its seed from what it is."""

import time

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from support.learners import STRONG, Dear
from support.running import matrix_of

from sas_openml import InputError

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 3)), columns=["a", "b", "y"])
FRAME["y"] += 3 * FRAME["a"]
QUICK = {"tabular_network": {"epochs": 2, "width": 8}, "extra_trees": {"trees": 5}}


@pytest.fixture
def fold_of(tmp_path_factory):
    def fold_of(*portfolio, frame=FRAME, **settings):
        settings = {"folds": 1, "protocol": "refit", "inner_folds": 2} | settings
        tables = {"frame": frame, "target": "y"}
        folder = tmp_path_factory.mktemp("run")
        return matrix_of(folder, tables=tables, portfolio=list(portfolio), **settings).folds[0]

    return fold_of


def prices(fold):
    return {label: record.row_seconds for label, record in fold.learners.items()}


def sized(name, **params):
    return {"name": name, "label": f"{name} {params}", "params": params}


@pytest.mark.parametrize("target", [FRAME["y"], np.where(FRAME["y"] > 0, "up", "down")])
def test_a_stopped_clock_changes_no_price(fold_of, monkeypatch, target):
    portfolio = [{"name": name, "params": QUICK.get(name, {})} for name in (*STRONG, "lasso")]
    before = prices(fold_of(*portfolio, frame=FRAME.assign(y=target)))
    monkeypatch.setattr(time, "process_time", lambda: 0.0)
    assert prices(fold_of(*portfolio, frame=FRAME.assign(y=target))) == before
    assert all(1e-8 < price < 1e-3 for price in before.values())


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("extra_trees", "trees"),
        ("lightgbm", "n_estimators"),
        ("random_forest", "n_estimators"),
        ("sklearn.ensemble.BaggingRegressor", "n_estimators"),
        ("sklearn.ensemble.HistGradientBoostingRegressor", "max_iter"),
    ],
)
def test_more_trees_cost_more(fold_of, name, key):
    few, many = prices(fold_of(sized(name, **{key: 5}), sized(name, **{key: 150}))).values()
    assert 1.5 * few < many < 30 * few


def test_crossfit_pays_for_each_of_its_models(fold_of):
    (one,) = prices(fold_of(Ridge())).values()
    (three,) = prices(fold_of(Ridge(), protocol="crossfit", inner_folds=3)).values()
    assert three == pytest.approx(3 * one)


def test_an_entry_or_a_class_may_state_its_price(fold_of):
    entries = [{"name": "splines", "price": 2}, {"name": Dear, "label": "other", "price": 0.5}]
    assert prices(fold_of(*entries, Dear)) == {"splines": 2, "other": 0.5, "Dear": 0.25}


def test_a_price_must_be_above_zero(fold_of):
    free = Dear()
    free.price = 0
    with pytest.raises(InputError, match="has the price 0"):
        fold_of(free)


def test_neither_label_nor_spelling_changes_a_learners_seed(fold_of):
    params = {"n_estimators": 3}
    spellings = [
        {"name": "sklearn.ensemble.RandomForestRegressor", "params": params},
        {"name": "sklearn.ensemble._forest:RandomForestRegressor", "params": params},
        ("mine", RandomForestRegressor(**params)),
        {"name": "extra_trees", "params": {"trees": 3}},
        {"name": "Extra_Trees", "label": "trees", "params": {"trees": 3}},
    ]
    found = fold_of(*spellings).scenario.test.predictions.T
    np.testing.assert_array_equal(found[[0, 0, 3]], found[[1, 2, 4]])
