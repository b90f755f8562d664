import re
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from support.problems import curved_table

from sas_openml import Results
from sas_openml._analysis import findings_of
from sas_openml._cli import main
from sas_openml._cli.parser import build_parser
from sas_openml._cli.settings import built_in_experiments, experiment_from
from sas_openml._cli.summary import print_summary
from sas_openml._run.planning.plan import plan_of

PROMISED_COLUMNS = (
    "dataset,repeat,fold,seed,method,kind,status,n_test,cost,mae,rmse,r2,selection_accuracy,"
    "improvement,gap_closed,fit_seconds,predict_seconds,error"
)


def experiment(command):
    return experiment_from(build_parser().parse_args(command.split()))


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "sas_openml", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "sas_openml._cli" in loaded
    assert not loaded & {"numpy", "pandas", "sklearn", "torch", "openml", "amltk"}


def test_list_names_methods_learners_and_experiments(capsys):
    assert main(["list"]) == 0
    assert {"sas_plus", "oracle", "stacking", "ransac", "ctr23"} <= {
        *capsys.readouterr().out.split()
    }


@pytest.mark.parametrize("name", built_in_experiments())
def test_built_in_experiments_name_only_what_exists(name):
    assert "sas" in {
        method.spec.name for method in plan_of(experiment(f"run {name}")).panel.methods
    }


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
    flags = [
        "--target",
        "y",
        "--portfolio",
        "lasso,ransac",
        "--selectors",
        "knn",
        "--folds",
        "2",
        "--jobs",
        "1",
    ]
    assert main(["run", "--table", str(tmp_path / "tables"), "--out", str(out), *flags]) == 1
    printed = capsys.readouterr()
    assert "8 done, 1 failed, 0 left" in printed.err
    assert str(out / "report" / "index.html") in printed.out
    assert (out / "report" / "index.html").is_file()

    assert (out / "results.csv").read_text().startswith(PROMISED_COLUMNS)
    statuses = pd.read_csv(out / "results.csv").groupby("dataset")["status"].agg(set)
    assert statuses.to_dict() == {"'=good": {"ok"}, "flat": {"failed"}}
    assert (
        yaml.safe_load((out / "experiment.yaml").read_text())["versions"]["pandas"]
        == pd.__version__
    )
    assert main(["status", str(out)]) == 1
    assert "Failed: flat" in capsys.readouterr().out


@pytest.mark.parametrize("datasets", [1, 2])
def test_the_terminal_gives_the_reports_verdict_and_no_control_character(
    make_run, capsys, datasets
):
    run = make_run(datasets, {"k\x1b[2J\n": 0.5}, learners=("best", "other"))
    print_summary(Results.load(run), 0, False)
    printed, found = capsys.readouterr().out, findings_of([run])
    assert found.headline.replace("\x1b", r"\x1b").replace("\n", r"\n") in printed
    assert printed.replace("\n", "").isprintable()
    scores = found.scores.query("dataset == 'table_0' and kind == 'selector'")
    selector, single_best = scores.to_dict("records")
    assert "{improvement:+.1f} [{low:+.1f}, {high:+.1f}]".format_map(selector) in printed
    assert re.search(rf" \(?best\)? .*{single_best['score']:#.4g}", printed)


def test_a_flag_picks_a_sweep_by_its_label(tmp_path):
    (tmp_path / "e.yaml").write_text("selectors: [random, {name: knn, sweep: {k: [1, 2]}}]")
    chosen = experiment(f"run {tmp_path / 'e.yaml'} --selectors knn").selectors
    assert [entry.label for entry in chosen] == ["knn k=1", "knn k=2"]
