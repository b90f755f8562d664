"""The price weight, on costs whose right choices are known."""

import numpy as np
import pandas as pd
import pytest
from support.running import run_quietly

from sas_openml import InputError
from sas_openml.selectors import PricedSelector, Selector, get_selector
from sas_openml.testing import check_selector

# The dear first algorithm saves 30 on one kind of row and 10 on the other. The last is never best.
X = np.tile([[0.0], [1.0]], (100, 1))
COSTS = np.tile([[10.0, 40, 50], [10, 20, 50]], (100, 1))
PRICES = np.array([3.0, 1, 2])
QUICK = {"knn": {"k": 5}, "sas_plus": {"steps": 20, "n_trees": 2, "k": 5}}
QUICK["sas_fast"] = {"teacher": QUICK["sas_plus"], "n_personas": 8, "steps": 20}


class Rescaled(Selector):
    def fit(self, X, costs):
        return self

    def predict_scores(self, X):
        return 7 + COSTS[X[:, 0].astype(int)] / 1000


@pytest.mark.parametrize("name", ["rf_regression", "rf_tuned", "multiclass", *QUICK])
def test_scores_are_read_in_the_units_of_the_costs(name):
    selector = get_selector(name, random_state=0, **QUICK.get(name, {}))
    rows = np.array([[1, 2, 0], [0, 1, 2]] * 100)  # each kind of row has another winner
    costs = np.take_along_axis(COSTS, rows, axis=1)
    selector.fit(X, costs, target=np.zeros(200), predictions=costs)
    expected = selector.score_unit_ * selector.predict_scores(X[:2])
    assert expected - expected.min(axis=1)[:, None] == pytest.approx(costs[:2] - 10, rel=0.25)


@pytest.mark.parametrize(
    ("weight", "choices", "called"),
    [
        (0, [0, 0], [0]),
        (4, [0, 0], [0]),
        (6, [0, 1], [0, 1]),
        (14, [0, 1], [0, 1]),
        (16, [1, 1], [1]),
    ],
)
def test_a_plugin_pays_only_where_it_saves_more(weight, choices, called):
    selector = PricedSelector(Rescaled(), weight).fit(X, COSTS, prices=PRICES)
    assert selector.predict(X[:2]).tolist() == choices
    assert np.flatnonzero(selector.called_).tolist() == called


def test_what_no_training_row_called_is_never_chosen():
    selector = PricedSelector(Rescaled(), 6).fit(X[::2], COSTS[::2], prices=PRICES)
    assert selector.predict(X[:2]).tolist() == [0, 0]


def log_with(prices):
    calls = pd.DataFrame({"instance": range(200), "kind": X[:, 0]})
    return pd.concat(
        calls.assign(algorithm=name, cost=COSTS[:, at], price=prices[at])
        for at, name in enumerate(["dear", "cheap", "poor"])
    )


def test_a_sweep_runs_from_the_best_to_the_cheapest(tmp_path):
    def curve(prices):
        log = log_with(prices)
        log["split"] = np.where(log["instance"] < 160, "train", "test")
        run_quietly(tmp_path, log={"frame": log}, selectors="rf_regression", folds=None)
        curves = pd.read_parquet(tmp_path / "price_curves.parquet")
        return curves[curves["method"] == "rf_regression"]

    points = curve(PRICES)[["cost", "price"]].drop_duplicates()
    assert points.to_numpy().tolist() == [[10, 3], [15, 2], [30, 1]]
    assert curve(np.ones(3))["weight"].tolist() == [0]


def test_an_experiment_gives_any_selector_a_weight(tmp_path):
    selectors = [
        {"name": "knn", "label": "named", "params": {"price_weight": 6, "k": 3}},
        ("own", PricedSelector(get_selector("knn", k=3), 6)),
    ]
    table = run_quietly(tmp_path, log={"frame": log_with(PRICES)}, selectors=selectors).table
    # Half of the rows go to the dear one, at a price of 3, and half to the cheap one.
    prices = table.groupby("method")["price"].mean()
    assert prices[["named", "own"]].tolist() == pytest.approx([2, 2])


def test_under_a_limit_the_neighbours_are_positions_among_all_training_rows():
    line = np.arange(200.0)[:, None]
    selector = get_selector("knn", k=1, max_price=2, random_state=0)
    nearest = selector.fit(line, COSTS, prices=PRICES).explain(line).neighbours[:, 0]
    # The copy that explains saw four fifths of the rows, and each of those is its own neighbour.
    assert (nearest == np.arange(200)).sum() == 160


def test_a_weight_hides_nothing_that_its_selector_declares():
    priced = {name: get_selector(name, price_weight=1) for name in ("sas_plus", "best_per_segment")}
    for tag in ("uses_torch", "for_runtimes", "keeps_rows", "uses_segments"):
        assert getattr(priced["sas_plus"], tag) == (tag != "uses_segments")
        assert getattr(priced["best_per_segment"], tag) == (tag == "uses_segments")


def test_it_keeps_the_contract():
    check_selector(get_selector("knn", price_weight=0))


@pytest.mark.parametrize(
    ("name", "weight", "prices", "message"),
    [
        ("knn", 1, None, "needs each algorithm's price"),
        ("knn", 1, [1, 2], "one number for each of 3"),
        ("knn", 1, [1, 2, np.nan], "prices holds 1 NaN"),
        ("knn", -1, PRICES, "cannot take price_weight=-1"),
        ("stacking", 1, PRICES, "needs a selector"),
    ],
)
def test_a_weight_that_cannot_work_is_refused(name, weight, prices, message):
    with pytest.raises(InputError, match=message):
        get_selector(name, price_weight=weight).fit(X, COSTS, prices=prices)
