import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from support.openml_server import OpenMLServer
from support.problems import curved_table, planted_predictions
from support.running import command, computed

from sas_openml import Experiment

BUILT_IN = Path(__file__).parents[2] / "benchmarks/experiments"
PROMISED_COLUMNS = (
    "dataset,repeat,fold,seed,method,kind,status,n_test,cost,mae,rmse,r2,selection_accuracy,"
    "improvement,gap_closed,fit_seconds,predict_seconds,error"
)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Work beside a table, t.csv, and some predictions, p.csv."""
    monkeypatch.chdir(tmp_path)
    curved_table(40).to_csv("t.csv", index=False)
    planted_predictions(40).to_csv("p.csv", index=False)


@pytest.fixture
def fetch(here, capsys):
    def fetch(line):
        assert command("fetch", *line.split()) == 0
        return capsys.readouterr().out

    return fetch


def recorded(line):
    """Run the command, and return the settings that its folder records."""
    assert command("run", *line.split(), "--out", "run", "--jobs", 1, "--no-report") == 0
    return Experiment.from_yaml("run/experiment.yaml")


def ready(shown):
    return [line.removesuffix(": ready") for line in shown.splitlines() if line.endswith(": ready")]


def test_help_loads_no_numerical_library():
    line = [sys.executable, "-X", "importtime", "-m", "sas_openml", "--help"]
    imports = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"numpy", "pandas", "sklearn", "torch", "openml", "amltk", "pydantic"}


def test_list_names_methods_learners_and_experiments(capsys):
    assert command("list") == 0
    assert {"sas_plus", "oracle", "stacking", "ransac", "ctr23"} <= {
        *capsys.readouterr().out.split()
    }


@pytest.mark.parametrize("name", ["cc18", "ctr23", "demo", "ladder", "r24", "thesis"])
def test_built_in_experiments_name_only_what_exists(name, capsys):
    assert command("list") == 0
    listed = {line.split()[0] for line in capsys.readouterr().out.splitlines() if line}
    chosen = Experiment.from_yaml(BUILT_IN / f"{name}.yaml")
    assert {name, *(entry.name for entry in (*chosen.portfolio, *chosen.selectors))} <= listed


def test_each_flag_sets_its_key_and_no_other(here):
    line = "--predictions p.csv --selectors ridge,random"
    plain = recorded(f"{line} --feature-costs").model_dump()
    flags = """--no-feature-costs --presolve --no-clip --inner-folds 4 --tune grid --budget 2
        --keep-failures --memory-gb 1.5"""
    flagged = recorded(f"{line} {flags}").model_dump()
    assert {key: value for key, value in flagged.items() if value != plain[key]} == {
        "feature_costs": False,
        "presolve": True,
        "clip": False,
        "inner_folds": 4,
        "tuning": {"search": "grid", "budget": 2, "learners": True, "selectors": True},
        "retry_failures": False,
        "memory_gb": 1.5,
    }
    assert not plain["report"]

    n_before = len(computed(Path("run")))
    assert recorded(f"{line} --fresh ridge,random").feature_costs
    assert computed(Path("run"))[n_before:] == ["p fold 0, ridge", "p fold 0, random"]


def test_ids_are_listed_with_commas_or_by_repeating_their_flag(fetch, tmp_path, monkeypatch):
    monkeypatch.setenv("SAS_OPENML_CACHE", str(tmp_path))
    with OpenMLServer() as server:
        for task in (1, 2, 3, 4):
            server.add_task(task)
        server.add_suite(7, [4])
        shown = fetch(f"--task 1,2 --task 3 --suite 7 --server {server.url}")
    assert ready(shown) == ["data1", "data2", "data3", "data4"]


@pytest.mark.parametrize("name", ["ctr23", "cc18"])
def test_a_suite_leaves_the_portfolio_and_the_loss_to_a_stored_run(name):
    assert (
        not {"portfolio", "loss"} & yaml.safe_load((BUILT_IN / f"{name}.yaml").read_text()).keys()
    )


def test_a_file_and_its_flags_leave_the_portfolio_to_a_stored_run(here):
    Path("e.yaml").write_text("tables: {path: t.csv, target: y}\nselectors: oracle\ncontrol: null")
    recorded("e.yaml --folds 2 --portfolio lasso")
    assert [entry.label for entry in recorded("e.yaml --folds 2").portfolio] == ["lasso"]


@pytest.mark.parametrize("name", ["run", "fetch", "fit", "predict"])
def test_help_has_the_flags_that_come_from_keys(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        command(name, "--help")
    flags = capsys.readouterr().out.split()
    assert ("--date-order" in flags, "--loss" in flags) == (True, name != "predict")


def test_flags_override_the_file_and_data_flags_replace_its_data(fetch):
    shown = fetch("demo --table t.csv --target y --folds 7")
    assert ready(shown) == ["t"]
    assert "folds: 7\n  target 'y'" in shown


def test_the_target_flag_describes_predictions_only_when_there_is_no_table(fetch):
    planted_predictions(40).rename(columns={"target": "y"}).to_csv("y.csv", index=False)
    assert ready(fetch("--predictions y.csv --target y")) == ["y"]

    # Only --decimal tells what `x` means, and the file has no 'y'.
    unclear = pd.DataFrame({"x": [f"1,{250 + n}" for n in range(40)], "target": range(40)})
    unclear = unclear.assign(split=["train", "test"] * 20, prediction_a=3, prediction_b=9)
    unclear.to_csv("p.csv", sep=";", index=False)
    curved_table(40).to_csv("t.csv", sep=";", decimal=",", index=False)
    both = "--predictions p.csv --table t.csv --target y"
    assert command("fetch", *both.split()) == 2
    assert ready(fetch(f"{both} --decimal ,"))[-2:] == ["t", "p"]


def test_one_unusable_table_fails_alone_and_the_run_says_where_everything_is(tmp_path, capsys):
    (tmp_path / "tables").mkdir()
    curved_table().to_csv(tmp_path / "tables" / "=good.csv", index=False)
    curved_table().assign(y=1).to_csv(tmp_path / "tables" / "flat.csv", index=False)
    out = tmp_path / "run"
    flags = "--target y --portfolio lasso,ransac --selectors knn --folds 2 --jobs 1 --no-report"
    assert command("run", "--table", tmp_path / "tables", "--out", out, *flags.split()) == 1
    printed = capsys.readouterr()
    assert "8 done, 1 failed, 0 left" in printed.err
    assert str(out) in printed.out

    assert (out / "results.csv").read_text().startswith(PROMISED_COLUMNS)
    statuses = pd.read_csv(out / "results.csv").groupby("dataset")["status"].agg(set)
    assert statuses.to_dict() == {"'=good": {"ok"}, "flat": {"failed"}}
    assert (
        yaml.safe_load((out / "experiment.yaml").read_text())["versions"]["pandas"]
        == pd.__version__
    )
    assert command("status", out) == 1
    assert "Failed: flat" in capsys.readouterr().out


def test_a_flag_picks_a_sweep_by_its_label(here):
    Path("e.yaml").write_text("selectors: [random, {name: knn, sweep: {k: [1, 2]}}]")
    chosen = recorded("e.yaml --predictions p.csv --selectors knn").selectors
    assert [entry.label for entry in chosen] == ["knn k=1", "knn k=2"]


def test_a_learner_may_be_named_beside_its_preset(fetch):
    assert ready(fetch("--table t.csv --target y --portfolio strong,splines,lasso")) == ["t"]
    chosen = Experiment(portfolio="strong,splines,lasso").portfolio
    assert [entry.label for entry in chosen][-3:] == ["gaussian_process", "splines", "lasso"]
