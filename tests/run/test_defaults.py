"""What a run does where the user gave no flag."""

import json

import pytest
from support.logs import log_of, prompts
from support.problems import curved_table
from support.running import command, computed, numbers, run_quietly

from sas_openml import Experiment, InputError


def test_a_folder_may_hold_both_kinds_of_task_each_with_its_own_loss(tmp_path):
    folder = tmp_path / "tables"
    folder.mkdir()
    frame = curved_table()
    frame.to_csv(folder / "numbers.csv", index=False)
    frame.assign(y=frame["y"] > 1).to_csv(folder / "classes.csv", index=False)
    settings = {"tables": {"path": folder, "target": "y"}, "portfolio": "lasso,sgd"}
    results = run_quietly(tmp_path / "run", selectors="knn", **settings)
    assert results.failures.empty
    table = results.table.set_index("dataset")
    assert table.loc["numbers", "cost"].tolist() == table.loc["numbers", "mae"].tolist()
    assert table.loc["classes", "cost"].tolist() == table.loc["classes", "log_loss"].tolist()
    assert results.summary()["datasets"].to_dict() == {
        (measure, method): 1
        for measure in ("MAE", "log loss")
        for method in ("knn", "single_best", "oracle")
    }
    assert command("verify", tmp_path / "run", "--jobs", 1) == 0


def test_a_stored_run_resumes_with_the_portfolio_that_it_recorded(tmp_path):
    curved_table().to_csv(tmp_path / "t.csv", index=False)
    flags = ["run", "--table", tmp_path / "t.csv", "--target", "y", "--selectors", "random"]
    out = tmp_path / "run"
    flags += ["--folds", 2, "--jobs", 1, "--no-report", "--out", out]
    assert command(*flags, "--portfolio", "lasso,sgd") == 0
    before = numbers(out), computed(out)
    assert command(*flags) == 0
    assert (numbers(out), computed(out)) == before
    assert command(*flags, "--portfolio", "lasso") == 0
    assert list(json.loads((out / "run.json").read_text())["learners"]) == ["lasso"]


@pytest.mark.parametrize("name", ["run.json", "price_curves.csv", "run.log", "store/mine.txt"])
def test_a_run_overwrites_no_file_of_the_users(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="no run folder"):
        run_quietly(tmp_path, tables={"frame": curved_table(), "target": "y"}, portfolio="lasso")
    assert (tmp_path / name).read_text() == "mine"


def test_nothing_of_an_earlier_command_stays_beside_new_tables(tmp_path):
    settings = {"tables": {"frame": curved_table(), "target": "y"}, "portfolio": "lasso"}
    run_quietly(tmp_path, folds=3, selectors="random", report=True, **settings)
    run_quietly(tmp_path, folds=3, selectors="random", **settings)
    assert (tmp_path / "report/index.html").exists()
    run_quietly(tmp_path, folds=2, selectors="random", **settings)
    assert len(list(tmp_path.glob("choices/*/*"))) == 2
    assert not (tmp_path / "report/index.html").exists()


def test_the_default_refits_and_lists_the_single_best_once(tmp_path):
    assert (Experiment().protocol, Experiment().inner_folds) == ("refit", 3)
    assert Experiment(protocol="crossfit").inner_folds == 5
    settings = {"tables": {"frame": curved_table(), "target": "y"}, "portfolio": "lasso"}
    settings["selectors"] = "single_best_all_rows"
    refit = run_quietly(tmp_path / "refit", **settings).table
    bagged = run_quietly(tmp_path / "bagged", protocol="crossfit", **settings).table
    assert "single_best_all_rows" not in {*refit["method"]}
    on_all_rows = bagged.query("method == 'single_best_all_rows'")["cost"].tolist()
    assert refit.query("method == 'single_best'")["cost"].tolist() == pytest.approx(on_all_rows)


def test_a_stored_run_resumes_with_the_protocol_that_it_recorded(tmp_path):
    curved_table().to_csv(tmp_path / "t.csv", index=False)
    flags = ["run", "--table", tmp_path / "t.csv", "--target", "y", "--selectors", "random"]
    flags += ["--portfolio", "lasso", "--folds", 2, "--jobs", 1, "--no-report"]
    out = tmp_path / "run"
    flags += ["--out", out]
    assert command(*flags, "--protocol", "crossfit") == 0
    before = numbers(out), computed(out)
    assert command(*flags) == 0
    assert command("run", out / "experiment.yaml") == 0
    assert (numbers(out), computed(out)) == before
    assert command(*flags, "--protocol", "refit") == 0
    assert numbers(out) != before[0]


def test_a_log_that_ran_under_another_default_protocol_resumes_without_its_file(tmp_path):
    log_of(prompts()).drop(columns="level").to_csv(tmp_path / "log.csv", index=False)
    out = tmp_path / "run"
    flags = ["run", "--log", tmp_path / "log.csv", "--selectors", "random", "--folds", 2]
    flags += ["--jobs", 1, "--no-report", "--out", out]
    assert command(*flags, "--protocol", "crossfit") == 0
    before = numbers(out)
    (tmp_path / "log.csv").unlink()
    assert command(*flags) == 0
    assert numbers(out) == before
