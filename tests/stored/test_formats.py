"""Run folders that earlier releases wrote. The zips are never rewritten: a new format adds one."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from support.running import command

from sas_openml import Experiment, Matrix, Results, Router

HERE = Path(__file__).parent


@pytest.fixture(params=sorted(HERE.glob("format-*.zip")), ids=lambda path: path.stem)
def folder(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path / "run")
    return tmp_path / "run"


def test_the_results_and_choices_are_whole(folder):
    results = Results.load(folder)
    written = pd.read_csv(folder / "results.csv")
    assert results.table["cost"].tolist() == pytest.approx(written["cost"].tolist())
    chosen = results.choices("concrete").groupby(["method", "fold"])["cost"].mean()
    recorded = written.set_index(["method", "fold"])["cost"]
    assert chosen.to_dict() == pytest.approx(recorded[chosen.index].to_dict())
    assert len(results.history()) == len(pd.read_csv(folder / "trials.csv")) > 0


def test_the_experiment_file_means_the_same(folder):
    experiment = Experiment.from_yaml(folder / "experiment.yaml")
    assert experiment.out.resolve() == folder
    assert (experiment.protocol, experiment.folds, experiment.tuning.budget) == ("holdout", 2, 2)
    assert [(entry.label, entry.params) for entry in experiment.selectors][1] == ("k5", {"k": 5})


def test_every_reading_command_works(folder, capsys):
    assert command("status", folder) == 0
    assert "Finished" in capsys.readouterr().out
    for kind in ("aslib", "amlb"):
        assert command("export", folder, "--format", kind) == 0
    assert command("report", folder) == 0
    figures = {path.stem for path in folder.glob("report/figures/concrete/*.pdf")}
    assert {"training", "embedding", "learning_curve"} <= figures


@pytest.mark.parametrize("matrix", sorted(HERE.glob("matrix-*.zip")), ids=lambda path: path.stem)
def test_it_freezes_to_the_stored_matrix(folder, matrix, tmp_path):
    """All stored runs are of one experiment."""
    shutil.unpack_archive(matrix, tmp_path / "stored")
    stored = Matrix.load(tmp_path / "stored")
    frozen = Matrix.load(Results.load(folder).matrix("concrete").save(tmp_path / "frozen"))
    assert frozen.provenance.model_dump(exclude={"versions"}) == stored.provenance.model_dump(
        exclude={"versions"}
    )
    for ours, theirs in zip(frozen.folds, stored.folds, strict=True):
        assert ours.scenario.test.costs == pytest.approx(theirs.scenario.test.costs)
        assert ours.refit.predictions == pytest.approx(theirs.refit.predictions)
        assert ours.learners["sgd"].fit_seconds > 0


def test_it_gives_a_model_on_the_rows_that_it_judged(folder, tmp_path):
    model = tmp_path / "model"
    assert command("fit", folder, "--method", "k5", "--to", model) == 0
    rows = pd.read_parquet(model / "rows.parquet").set_index("row_id")
    scenario = Results.load(folder).matrix("concrete").scenarios()[0]
    tested = rows.loc[scenario.test.row_ids]
    features = tested[[f"feature_{name}" for name in scenario.feature_names]]
    assert features.to_numpy().tolist() == scenario.test.X.tolist()
    assert tested["target"].tolist() == scenario.test.target.tolist()


def test_it_resumes(folder):
    before = Results.load(folder)
    quick = ["--selectors", "rf_regression,average"]
    assert command("run", str(folder / "experiment.yaml"), *quick) == 0
    old, new = (
        r.table.set_index(["method", "fold"])["cost"] for r in (before, Results.load(folder))
    )
    assert len(new) == 16 and new.to_dict() == pytest.approx(old[new.index].to_dict())


@pytest.mark.parametrize("stored", sorted(HERE.glob("log-*.zip")), ids=lambda path: path.stem)
def test_a_run_on_a_log_gives_its_router_without_the_file(stored, tmp_path):
    shutil.unpack_archive(stored, tmp_path / "run")
    assert Results.load(tmp_path / "run").matrix("timeouts").scenarios()[0].penalty == 2
    assert command("fit", tmp_path / "run", "--method", "knn", "--to", tmp_path / "router") == 0
    router = Router.load(tmp_path / "router")
    assert router.algorithms == ("steady", "gambler") and router.schedule[0][0] == "gambler"
