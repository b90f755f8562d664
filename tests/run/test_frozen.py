"""A run is frozen, moved, judged again and verified."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_squared_error
from support.problems import QUICK_TREE, curved_table, planted_predictions
from support.running import command, computed, numbers, run_quietly

from sas_openml import InputError, Matrix, Results

METHODS = {"selectors": ["rf_regression", "stacking"], "seed": 3}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Its table is gone, and it is not where it was written."""
    folder = tmp_path_factory.mktemp("frozen")
    curved_table().to_csv(folder / "curved.csv", index=False)
    table = {"path": folder / "curved.csv", "target": "y"}
    portfolio = ["lasso", QUICK_TREE, "sgd"]
    settings = {"portfolio": portfolio, "protocol": "holdout", "learning_curve": True}
    run_quietly(folder / "a", tables=table, **settings, **METHODS)
    (folder / "curved.csv").unlink()
    assert (
        command("export", str(folder / "a"), "--format", "matrix", "--to", str(folder / "m")) == 0
    )
    return (folder / "a").rename(folder / "moved")


@pytest.fixture
def copy(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def test_a_frozen_matrix_gives_its_runs_numbers_and_fits_no_learner(original, tmp_path):
    run_quietly(tmp_path, matrix=original.parent / "m", **METHODS)
    assert numbers(tmp_path) == numbers(original)
    assert {unit.split(", ")[1] for unit in computed(tmp_path)} == {"rf_regression", "stacking"}
    ids = {Results.load(run).matrix("curved").id for run in (original, tmp_path)}
    assert ids == {Matrix.load(original.parent / "m/curved").id}
    assert command("run", str(tmp_path / "experiment.yaml")) == 0
    assert len(computed(tmp_path)) == 4


def test_a_subset_of_a_matrix_is_judged_under_another_loss(original, tmp_path):
    matrix = original.parent / "m/curved"
    results = run_quietly(
        tmp_path, matrix=matrix, portfolio="sgd,tree", loss="squared", selectors="average"
    )
    table = results.table.query("fold == 0").set_index("method")
    assert table.query("kind == 'learner'").index.tolist() == ["tree", "sgd"]
    test = Matrix.load(matrix).folds[0].scenario.test
    mse = mean_squared_error(test.target, test.predictions[:, 1:].mean(axis=1))
    average = table.loc["average"]
    assert [average["cost"], average["score"] ** 2, average["rmse"] ** 2] == pytest.approx(
        [mse] * 3
    )
    assert average["measure"] == "RMSE" and average["mae"] < average["rmse"]
    with pytest.raises(InputError, match=r"no 'laso'\. Did you mean 'lasso'"):
        run_quietly(tmp_path, matrix=matrix, portfolio="laso")


def test_a_refit_that_suits_some_folds_only_is_left_out_of_all(original, tmp_path):
    matrix = Matrix.load(original.parent / "m/curved")
    first, second = matrix.folds
    other = replace(second, refit=replace(second.refit, learner="another"))
    replace(matrix, folds=(first, other)).save(tmp_path / "m")
    results = run_quietly(tmp_path / "run", matrix=tmp_path / "m", selectors="oracle")
    assert set(results.summary().index) == {"single_best", "oracle"}
    assert command("verify", tmp_path / "run", "--jobs", 1) == 0  # although it has no gains


def test_a_method_pays_for_the_learners_that_it_calls(original):
    results = Results.load(original)
    seconds = results.table.query("fold == 0").set_index("method")["serve_seconds"]
    chosen = results.choices("curved").query("fold == 0").groupby("method", observed=True)["choice"]

    def learners_share(method):
        return seconds[chosen.get_group(method).astype(str)].mean()

    assert seconds["single_best"] == pytest.approx(learners_share("single_best"))
    assert seconds["oracle"] == pytest.approx(learners_share("oracle"))
    assert seconds["rf_regression"] > learners_share("rf_regression") > 0
    assert seconds["stacking"] > seconds["single_best"]


def test_a_moved_run_resumes_without_its_table(original, copy):
    assert command("run", str(copy / "experiment.yaml")) == 0
    assert (numbers(copy), computed(copy)) == (numbers(original), computed(original))
    assert command("run", str(copy / "experiment.yaml"), "--folds", "3") == 2


def test_verify_passes_a_moved_run_and_names_a_changed_version(copy, capsys):
    manifest = json.loads((copy / "run.json").read_text())
    manifest["versions"]["scipy"] = "0.1"
    (copy / "run.json").write_text(json.dumps(manifest))
    assert command("verify", copy, "--jobs", "1") == 0
    said = capsys.readouterr().out
    assert "scipy was 0.1" in said and "all 16 results" in said


def test_verify_names_each_edit(copy, capsys):
    results = pd.read_parquet(copy / "results.parquet")
    results.loc[results["method"] == "stacking", "cost"] *= 1 - 1e-7
    results.drop(results.query("method == 'lasso'").index[0]).to_parquet(copy / "results.parquet")
    path = copy / "choices/curved/repeat0-fold1.parquet"
    choices = pd.read_parquet(path)
    choices.loc[(choices["method"] == "rf_regression").idxmax(), "prediction"] = np.pi
    choices.to_parquet(path)
    assert command("verify", copy, "--jobs", "1") == 1
    said = capsys.readouterr().out
    for part in (
        "stacking: its cost is",
        "lasso: results.parquet lacks",
        "rf_regression: its prediction is 3.14",
        "results.csv",
    ):
        assert part in said
    assert "processor" not in said and "oracle" not in said


@pytest.mark.parametrize(
    ("name", "edit", "said"),
    [
        ("price_curves", lambda t: t.assign(cost=t["cost"] * 0.99), "cost is .* in price_curves"),
        ("price_curves", lambda t: t.assign(serve_seconds=0.0), "serve_seconds is 0.0 in price"),
        ("price_curves", lambda t: t[:-1], "price_curves lacks a row"),
        ("gains", lambda t: t[t["method"] != "stacking"], "stacking: gains lacks a row"),
        ("gains", lambda t: t.assign(p_holm=0.0), "p_holm is 0.0 in gains"),
        ("results", lambda t: t.assign(serve_seconds=0.0), "serve_seconds is 0.0 in results"),
        ("results", lambda t: pd.concat([t, t[:1]]), "has a row that does not come out"),
        ("learning_curves", lambda t: t.assign(train_score=0.0), "train_score is 0.0"),
    ],
)
def test_verify_checks_every_table_that_a_report_reads(copy, capsys, name, edit, said):
    table = edit(pd.read_parquet(copy / f"{name}.parquet"))
    table.to_parquet(copy / f"{name}.parquet")
    table.to_csv(copy / f"{name}.csv")
    assert command("verify", copy, "--jobs", 1) == 1
    assert re.search(said, capsys.readouterr().out)


def test_verify_tells_when_only_a_network_differs_on_another_processor(tmp_path, capsys):
    network = {"name": "sas", "params": {"steps_per_row": 0.05}}
    results = run_quietly(tmp_path, predictions=planted_predictions(100), selectors=[network]).table
    results.loc[results["method"] == "sas", "cost"] += 0.01
    results.to_parquet(tmp_path / "results.parquet")
    manifest = json.loads((tmp_path / "run.json").read_text()) | {"processors": ["another"]}
    (tmp_path / "run.json").write_text(json.dumps(manifest))
    assert command("verify", tmp_path, "--jobs", 1) == 1
    assert "the run's was another" in capsys.readouterr().out
