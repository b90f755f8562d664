import numpy as np
import pandas as pd
import pytest
from support.learners import MEAN
from support.plugins import Bisection, Shifted
from support.problems import curved_table
from support.running import run_quietly


def searched(out, params, **tuning):
    x = np.random.default_rng(0).normal(size=40)
    table = pd.DataFrame({"x": x, "target": x, "prediction_a": x + 1, "prediction_b": x - 1})
    table["split"] = ["train", "test"] * 20
    entry = {"name": Shifted, "params": params}
    results = run_quietly(out, predictions=table, selectors=[entry], tuning=tuning)
    return results.table.set_index("method").at["Shifted", "cost"], pd.read_csv(out / "trials.csv")


def test_a_grid_is_even_on_the_parameters_own_scale_and_outlives_a_failed_trial(tmp_path):
    _, trials = searched(tmp_path, {"x": 3.0}, search="grid", budget=5)
    assert trials["config:rate"].tolist() == pytest.approx([0.5, 0.01, 0.1, 1, 10])
    assert trials["status"].tolist() == ["success"] * 4 + ["fail"]
    assert "config:x" not in trials


@pytest.mark.parametrize("search", ["grid", "random", "Optuna"])
def test_a_search_starts_at_the_defaults_and_keeps_the_best_of_its_budget(tmp_path, search):
    cost, trials = searched(tmp_path, {"rate": 1.0}, search=search, budget=6)
    tried = trials["config:x"]
    assert tried[0] == 7 and tried.nunique() == len(tried) == 6 and tried.between(0, 8).all()
    assert cost == pytest.approx((tried - 2).abs().min())


def test_any_amltk_optimizer_is_asked_and_told(tmp_path):
    cost, trials = searched(tmp_path, {"rate": 1.0}, search=Bisection, budget=5)
    assert trials["config:x"].tolist() == [7, 0, 8, 4, 2]
    assert cost == pytest.approx(0)


def test_trials_and_learning_curves_reach_the_run_folder(tmp_path):
    results = run_quietly(
        tmp_path,
        tables={"frame": curved_table(400), "target": "y"},
        portfolio=["lasso", "lightgbm"],
        selectors=["knn"],
        protocol="holdout",
        learner_rows=120,
        tuning={"search": "grid", "budget": 3},
        learning_curve=True,
    )
    assert results.failures.empty
    trials = results.history().df()
    per_fit = trials.groupby(["summary:method", "summary:fold"])
    assert per_fit.size().to_dict() == {
        (method, fold): 3
        for method in ("knn", "lasso", "lightgbm", "single_best_all_rows")
        for fold in (0, 1)
    }
    cost = trials.filter(like="metric:validation_cost").iloc[:, 0]
    lowest = cost.groupby([trials["summary:method"], trials["summary:fold"]]).transform("min")
    assert (cost == lowest)[trials["summary:chosen"]].all()

    curve = pd.read_csv(tmp_path / "learning_curves.csv").query("learner == 'lightgbm'")
    assert curve["rows"].tolist() == [20, 37, 75, 150]
    assert curve["validation_score"].iloc[-1] < curve["validation_score"].iloc[0]
    summary = results.summary()
    assert summary.loc["single_best_all_rows", "mean_improvement"] > 0


def test_a_validation_score_is_that_of_the_runs_loss_on_the_latest_training_rows(tmp_path):
    y = 10.0 * np.arange(80)
    results = run_quietly(
        tmp_path,
        tables={"frame": pd.DataFrame({"x": range(80), "y": y}), "target": "y", "time": "x"},
        portfolio=[MEAN],
        selectors="single_best",
        loss="squared",
        folds=None,
        test_share=0.25,
        learning_curve=True,
    )
    assert set(results.table["n_test"]) == {20}
    last = pd.read_csv(tmp_path / "learning_curves.csv").iloc[-1]
    fitted, held_out = np.split(y[:60], [last["rows"]])
    assert last["validation_score"] ** 2 == pytest.approx(np.mean((held_out - fitted.mean()) ** 2))
