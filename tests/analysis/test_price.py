"""Prices, the hull of random mixes, and the margins above it."""

import numpy as np
import pytest
from scipy.optimize import linprog

from sas_openml import Results


@pytest.mark.parametrize("datasets", [1, 3])
def test_the_margin_is_above_the_best_mix_within_the_same_budget(make_run, datasets):
    folder = make_run(datasets, {"knn": 0.5, "sas": 0.1}, learners=tuple("abcde"), has_prices=True)
    found = Results.load(folder).findings()
    learners = found.scores.query("kind == 'learner'")
    members = [learners["dataset"] == name for name in learners["dataset"].unique()]
    money = found.rankings[0].prices[1]
    for price, gain, margin in money.points[["price", "improvement", "margin"]].to_numpy():
        shares = learners["price"] / datasets
        best = linprog(
            -learners["improvement"] / datasets, [shares], [price], members, [1] * datasets
        )
        assert gain - margin == pytest.approx(-best.fun, abs=1e-6)
        assert np.interp(price, *money.hull.T) == pytest.approx(-best.fun, abs=1e-6)


def test_a_method_has_one_price_and_one_gain(make_run):
    results = Results.load(make_run(3, {"knn": 0.5}, folds=2, has_prices=True))
    found, knn = results.findings(), results.table.query("method == 'knn'")
    time, money = found.rankings[0].prices
    board, serving = found.leaderboard.loc["knn"], 1e6 * knn["serve_seconds"].mean() / 60
    assert board["serve_microseconds"] == time.points.loc["knn", "price"] == pytest.approx(serving)
    assert board["price"] == money.points.loc["knn", "price"] == pytest.approx(knn["price"].mean())
    assert board["mean"] == pytest.approx(money.points.loc["knn", "improvement"])
    ends = money.curves.iloc[[0, -1]][["price", "improvement"]].to_numpy()
    expected = money.points.loc[["knn", "catboost"], ["price", "improvement"]].to_numpy()
    assert ends == pytest.approx(expected)


def test_the_pareto_front(make_run):
    folder = make_run(1, {"knn": 0.5, "slow": 0.2}, overheads={"knn": 1, "slow": 99})
    points = Results.load(folder).findings().rankings[0].prices[0].points
    assert points.loc[["catboost", "knn", "slow"], "on_front"].tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("datasets", "skill", "side", "is_unsure"),
    [
        (1, 0.5, "better", False),
        (6, 0.9, "better", False),
        (2, 0.9, "better", True),
        (2, -0.2, "worse", False),
    ],
)
def test_the_verdict_on_price(make_run, datasets, skill, side, is_unsure):
    found = Results.load(make_run(datasets, {"knn": skill})).findings()
    margin = found.rankings[0].prices[0].points.loc["knn", "margin"]
    assert f"{abs(margin):.1f} points {side}" in found.verdict[-1]
    assert ("chance" in found.verdict[-1]) == is_unsure


def test_a_learner_without_a_time_leaves_only_the_price_in_money(make_run):
    table = Results.load(folder := make_run(1, {"knn": 0.5}, folds=2, has_prices=True)).table
    table.loc[table.index[table["method"] == "mlp"][0], "serve_seconds"] = np.nan
    table.to_parquet(folder / "results.parquet")
    assert [p.currency for p in Results.load(folder).findings().rankings[0].prices] == ["price"]


@pytest.mark.parametrize(
    ("skill", "mixed"), [(0.9, "learners and single_best_all_rows"), (-0.9, "learners")]
)
def test_the_hull_is_said_to_mix_what_it_mixes(make_run, skill, mixed):
    found = Results.load(make_run(1, {"knn": 0.5, "single_best_all_rows": skill})).findings()
    assert f"the best random mix of {mixed} at that price" in " ".join(found.verdict)
