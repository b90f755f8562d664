"""What a run does where the user gave no flag."""

import json

import pytest
from support.problems import curved_table
from support.running import command, computed, numbers, run_quietly

from sas_openml import InputError


def test_a_folder_may_hold_both_kinds_of_task_each_with_its_own_loss(tmp_path):
    (folder := tmp_path / "tables").mkdir()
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
    flags += ["--folds", 2, "--jobs", 1, "--no-report", "--out", out := tmp_path / "run"]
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
