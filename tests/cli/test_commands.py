import subprocess
import sys

import pandas as pd
import pytest
import yaml
from support.problems import curved_table
from support.running import command

from sas_openml import Experiment
from sas_openml._cli.parser import build_parser
from sas_openml._cli.settings import experiment_from

PROMISED_COLUMNS = (
    "dataset,repeat,fold,seed,method,kind,status,n_test,cost,mae,rmse,r2,selection_accuracy,"
    "improvement,gap_closed,fit_seconds,predict_seconds,error"
)


def experiment(line):
    return experiment_from(build_parser().parse_args(line.split()))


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
    chosen = experiment(f"run {name}")
    assert {name, *(entry.name for entry in (*chosen.portfolio, *chosen.selectors))} <= listed


def test_each_flag_sets_its_key_and_no_other():
    flags = """--task 1,2 --task 3 --suite 4 --no-feature-costs --presolve --no-clip --inner-folds 3
        --tune grid --budget 2 --keep-failures --no-report --fresh a,b --memory-gb 1.5"""
    assert experiment(f"run {flags}") == Experiment(
        tasks=[1, 2, 3],
        suites=4,
        feature_costs=False,
        presolve=True,
        clip=False,
        inner_folds=3,
        tuning={"search": "grid", "budget": 2},
        retry_failures=False,
        report=False,
        fresh=["a", "b"],
        memory_gb=1.5,
    )
    assert experiment("run --aslib s --feature-costs").feature_costs
    assert experiment("run --aslib s").feature_costs


@pytest.mark.parametrize("name", ["ctr23", "cc18"])
def test_a_suite_leaves_the_portfolio_and_the_loss_to_a_stored_run(name):
    assert not {"portfolio", "loss"} & experiment(f"run {name} --folds 2").model_fields_set


@pytest.mark.parametrize("name", ["run", "fetch", "fit", "predict"])
def test_help_has_the_flags_that_come_from_keys(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        command(name, "--help")
    flags = capsys.readouterr().out.split()
    assert ("--date-order" in flags, "--loss" in flags) == (True, name != "predict")


def test_flags_override_the_file_and_data_flags_replace_its_data():
    chosen = experiment("run demo --table t.csv --target y --folds 7")
    assert [(str(table.path), table.target) for table in chosen.tables] == [("t.csv", "y")]
    assert chosen.folds == 7


def test_the_target_flag_describes_predictions_only_when_there_is_no_table():
    assert experiment("run --predictions p.csv --target y").predictions[0].target == "y"
    both = experiment("run --predictions p.csv --table t.csv --target y --decimal ,")
    assert (both.predictions[0].target, both.predictions[0].decimal) == (None, ",")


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


def test_a_flag_picks_a_sweep_by_its_label(tmp_path):
    (tmp_path / "e.yaml").write_text("selectors: [random, {name: knn, sweep: {k: [1, 2]}}]")
    chosen = experiment(f"run {tmp_path / 'e.yaml'} --selectors knn").selectors
    assert [entry.label for entry in chosen] == ["knn k=1", "knn k=2"]


def test_a_learner_may_be_named_beside_its_preset():
    chosen = experiment("run --portfolio strong,splines,lasso").portfolio
    assert [entry.label for entry in chosen][-3:] == ["gaussian_process", "splines", "lasso"]
