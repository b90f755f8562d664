import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from sas_openml import Results
from sas_openml._analysis import findings_of
from sas_openml._analysis.statistics.frontier import best_mix, hull_corners, mean_hull, on_front

POINTS = st.lists(st.tuples(st.integers(0, 9), st.integers(-9, 9)), min_size=1, max_size=6)


def test_the_front_holds_what_the_hull_passes_over():
    price, gain = np.array([(1, 0), (2, 1), (4, 9), (4, 9), (4, 8), (7, 9)], float).T
    assert on_front(price, gain).tolist() == [True, True, True, True, False, False]
    assert hull_corners(price, gain).tolist() == [0, 2]
    assert best_mix(price[[0, 2]], 2) == pytest.approx([2 / 3, 1 / 3])


@given(st.lists(POINTS, min_size=1, max_size=3), st.integers(0, 9))
def test_the_hull_is_the_best_mix_within_a_budget(datasets, spare):
    datasets = [np.array(points, float) for points in datasets]
    hull = mean_hull([points[hull_corners(*points.T)] for points in datasets])
    price, gain = np.vstack(datasets).T / len(datasets)
    members = np.eye(len(datasets)).repeat([*map(len, datasets)], axis=1)
    budget = hull[0, 0] + spare
    best = linprog(-gain, [price], [budget], members, np.ones(len(datasets)))
    assert np.interp(budget, *hull.T) == pytest.approx(-best.fun)


def test_price_and_margin_come_from_the_results(make_run):
    run = make_run(1, {"knn": 0.5}, learners=("good", "quick"), folds=2, has_prices=True)
    rows = Results.load(run).table.groupby("method")[["cost", "price", "serve_seconds"]].mean()
    time, money = (prices.overall for prices in findings_of([run]).prices)
    assert time.points.loc["knn", "price"] == pytest.approx(
        1e6 * rows.loc["knn", "serve_seconds"] / 60
    )
    mix = np.interp(
        rows.loc["knn", "price"], *rows.loc[["quick", "good"], ["price", "cost"]].T.to_numpy()
    )
    margin = 100 * (mix - rows.loc["knn", "cost"]) / rows.loc["single_best", "cost"]
    assert money.points.loc["knn", "margin"] == pytest.approx(margin)
    ends = money.curves.iloc[[0, -1]][["price", "improvement"]].to_numpy()
    assert ends == pytest.approx(
        money.points.loc[["knn", "quick"], ["price", "improvement"]].to_numpy()
    )


@pytest.mark.parametrize(
    ("datasets", "skill", "overhead", "hull", "combiner"),
    [
        (1, 0.5, 1, "knn lies beyond the hull", "cheaper but no better than"),
        (6, 0.9, 1, "learners by more than chance", "both cheaper and better than"),
        (2, 0.9, 99, "on average, though the datasets are too few", "better but no cheaper than"),
        (1, 0.03, 99, "no selector lies beyond the hull", "neither cheaper nor better than"),
        (2, -0.2, 1, "a mix that ignores the row does as well", "cheaper but no better than"),
    ],
)
def test_the_verdict_on_price(make_run, datasets, skill, overhead, hull, combiner):
    run = make_run(datasets, {"knn": skill, "stacking": 0.7}, overheads={"knn": overhead})
    (said,) = (text for text in findings_of([run]).verdict if "hull" in text)
    assert said.startswith("In time to serve") and hull in said
    assert f"knn is {combiner} the best combiner, stacking" in said


def test_a_learner_without_a_time_gives_no_verdict_on_price(make_run):
    table = Results.load(run := make_run(1, {"knn": 0.5}, folds=2, has_prices=True)).table
    table.loc[table.index[table["method"] == "mlp"][0], "serve_seconds"] = np.nan
    table.to_parquet(run / "results.parquet")
    (said,) = (text for text in findings_of([run]).verdict if "hull" in text)
    assert said.startswith("In money")


def test_a_selector_beyond_the_hull_can_still_lose_to_one_learner_with_all_rows(make_run):
    run = make_run(1, {"knn": 0.5, "single_best_all_rows": 0.9}, overheads={"knn": 99})
    assert "But single_best_all_rows is both cheaper and better than knn." in repr(
        findings_of([run])
    )
