"""What the verdict claims and advises, on runs whose outcome is planned."""

import re

import numpy as np
import pandas as pd
import pytest

from sas_openml import Experiment, Results, run

SURE, UNSURE = "more than chance can explain", "could be chance"


def findings(folder, **options):
    return Results.load(folder).findings(**options)


def advice(found):
    return found.verdict[0].removeprefix("Use ")


def test_a_clear_winner(make_run):
    folder = make_run(9, {"knn": 0.5, "sas": -0.5, "stacking": 0.95})
    costs = Results.load(folder).table.pivot(index="dataset", columns="method", values="cost")
    gain = (100 * (1 - costs["knn"] / costs["single_best"])).mean()
    found = findings(folder)
    for part in (f"knn, is {gain:.1f}% better", "9 of 9", SURE, f"p = {2 * 2 / 2**9:.3f}"):
        assert part in found.headline
    assert re.fullmatch("stacking .* otherwise knn.", advice(found))
    assert len(found.verdict) <= 4


@pytest.mark.parametrize(
    ("datasets", "skills", "failures", "used"),
    [
        (8, {"knn": -0.3}, set(), "the single best"),
        (1, {"knn": 0.03}, set(), "the single best learner (lasso)"),
        (1, {"knn": 0.6, "random": 0.03}, set(), "knn"),
        (3, {"knn": 0.8}, set(), "knn"),
        (3, {"knn": 0.03}, set(), "the single best"),
        (7, {"knn": 0.3, "single_best_all_rows": 0.9}, set(), "one learner fitted on all"),
        (12, {"knn": 0.5, "sas": 0.9}, {("table_2", "sas")}, "knn"),
    ],
)
def test_only_a_sure_gain_is_advised(make_run, datasets, skills, failures, used):
    assert advice(findings(make_run(datasets, skills, failures=failures))).startswith(used)


@pytest.mark.parametrize(("datasets", "is_enough"), [(5, False), (6, False), (7, True)])
def test_a_verdict_needs_enough_datasets_to_pass_holm(make_run, datasets, is_enough):
    # Two tests need p < 0.025, and winning everywhere gives p = 2 / 2 ** datasets.
    found = findings(make_run(datasets, {"knn": 0.6, "pairwise": 0.3}))
    assert (SURE in found.headline) == is_enough != ("about 7 datasets" in repr(found))


def test_the_rows_that_it_asks_for_settle_an_unsure_gain(make_run):
    found = findings(make_run(1, {"knn": 0.03}, rows=100))
    assert UNSURE in found.headline
    (asked,) = re.findall(r"about ([\d,]+) rows, not 200", repr(found))
    enough = int(asked.replace(",", "")) // 2  # half of them are test rows
    assert enough > 100 and SURE in findings(make_run(1, {"knn": 0.03}, rows=enough)).headline


def test_a_users_own_method_leads(make_run):
    found = findings(make_run(2, {"knn": 0.9, "m": 0.1}, records={"m": {"name": "my:Selector"}}))
    assert found.headline.startswith("Your method m is")
    assert advice(found).startswith("knn")


def test_a_failure_is_counted_and_loses(make_run):
    found = findings(make_run(7, {"knn": 0.5}, failures={("table_2", "knn")}))
    assert "6 of 7 datasets" in found.headline and "1 of 42 fits failed" in repr(found)


def test_a_partial_run_says_so(make_run):
    folder = make_run(3, {"knn": 0.5}, folds=2, finished={"table_1": 1, "table_2": 0})
    said = repr(findings(folder))
    assert "3 of 6 folds" in said and "1 of 3 datasets" in said


def test_nothing_to_gain(make_run):
    found = findings(make_run(2, {"knn": 0.5}, learners=("lasso",)))
    assert "level with" in found.headline and "No selector can gain" in repr(found)
    assert list(found.leaderboard["gap_closed"]) == [0, 0, 0]


def test_a_single_best_without_error(make_run):
    path = (folder := make_run(2, {"knn": -0.5})) / "results.parquet"
    table = pd.read_parquet(path)
    table.loc[(table["dataset"] == "table_0") & (table["method"] != "knn"), "cost"] = 0.0
    table.to_parquet(path)
    found = findings(folder)
    assert list(found.leaderboard.loc["knn", ["losses", "datasets"]]) == [2, 2]
    assert "zero on table_0" in repr(found)


def test_a_run_without_selectors_still_advises(make_run):
    assert advice(findings(make_run(2, {"average": 0.9}))).startswith("average")


def test_a_squared_loss_is_scored_as_its_root(make_run):
    results = Results.load(make_run(1, {"knn": 0.5}, loss="squared", folds=2))
    rows = results.choices("table_0").query("method == 'knn'")
    rmse = ((rows["prediction"] - rows["truth"]) ** 2).mean() ** 0.5
    assert results.findings().leaderboard.loc["knn", "score"] == pytest.approx(rmse)


def test_the_verdict_is_about_the_focus(make_run):
    folder = make_run(8, {"knn": 0.9, "mine": 0.5, "random": -0.5})
    assert re.search(
        f"mine is .* better than the .*{SURE}", findings(folder, focus="mine").headline
    )
    found = findings(folder, focus="mine", baseline="knn", methods=[])
    assert "worse than knn" in found.headline and advice(found).startswith("knn")
    assert found.notes[0].endswith(": random.")


def test_adding_a_constant_to_measured_costs_changes_nothing(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=240)
    is_right = rng.random((2, 240)) < np.where([x > 0, x < 0], 0.9, 0.4)

    def judged(constant):
        table = pd.DataFrame({"x": x, "split": ["train", "test"] * 120})
        table[["cost_a", "cost_b"]] = constant - is_right.T.astype(float)
        table[["price_a", "price_b"]] = 1.0, 2.0
        table.to_csv(tmp_path / "log.csv", index=False)
        settings = {"selectors": "knn", "jobs": 1, "report": False, "out": tmp_path / str(constant)}
        return run(Experiment(costs=tmp_path / "log.csv", **settings), progress=False)

    first = judged(0)
    costs, found = first.table.set_index("method")["cost"], first.findings()
    gain = costs["single_best"] - costs["knn"]
    assert found.leaderboard.loc["knn", "mean"] == pytest.approx(gain)
    assert f"{gain:.3f} better in cost" in found.headline and SURE in found.headline
    for constant in (1, -costs["single_best"], 1e6):
        other = judged(constant)
        assert repr(other.findings()) == repr(found)
        assert list(other.table["improvement"]) == pytest.approx(list(first.table["improvement"]))
        columns = ["mean", "mean_low", "mean_high", "p_holm", "gap_closed"]
        pd.testing.assert_frame_equal(
            other.findings().leaderboard[columns], found.leaderboard[columns]
        )
