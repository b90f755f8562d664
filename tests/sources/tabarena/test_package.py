"""`--tabarena` on repositories that the package itself wrote. These tests need its Python."""

import os
import pickle
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from support.running import command, numbers, run_quietly
from support.tabarena_results import NUMBERS, THREE_CLASSES, TWO_CLASSES, results_of

from sas_openml import InputError, Results

PYTHON = os.environ.get("SAS_OPENML_TABARENA_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="SAS_OPENML_TABARENA_PYTHON is not set")


@pytest.fixture(scope="module")
def folder(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("artifacts")
    tasks = (NUMBERS, TWO_CLASSES, THREE_CLASSES)
    results = [result for task_id in tasks for result in results_of(server, task_id)]
    (folder / "results.pickle").write_bytes(pickle.dumps(results))
    script = Path(__file__).with_name("write_repositories.py")
    subprocess.run([PYTHON, script, folder / "results.pickle", folder], check=True)
    return folder


def test_a_run_has_the_packages_own_scores_and_goes_on_without_the_folder(
    server, folder, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(folder, "artifacts")
    flags = ["--tabarena", "artifacts", "--server", server.url, "--selectors", "ridge"]
    assert command("run", *flags, "--jobs", 1) == 0

    run = Path("runs", "tabarena")
    theirs = pd.read_csv(folder / "scores.csv", index_col=["dataset", "fold", "config"])["error"]
    results = Results.load(run)
    learners = results.table.query("kind == 'learner'")
    assert len(learners) == 3 * 6 * 2
    for row in learners.itertuples():
        facts = results.matrix(row.dataset).origin.facts
        config = facts[f"{row.method}, repeat {row.repeat}, fold {row.fold}"]
        ours = {"data1": row.rmse, "data2": 1 - row.auc, "data3": row.log_loss}[row.dataset]
        expected = theirs[row.dataset, 3 * row.repeat + row.fold, config]
        assert ours == pytest.approx(expected, rel=1e-5, abs=1e-7)
    methods = (run / "report" / "methods.md").read_text()
    assert "TabArena" in methods
    assert "refit protocol" not in methods

    before = numbers(run)
    shutil.rmtree("artifacts")
    assert command("run", run / "experiment.yaml", "--no-report") == 0
    assert numbers(run) == before


def test_a_damaged_repository_is_named(server, folder, tmp_path):
    shutil.copytree(folder, tmp_path / "copy")
    (tmp_path / "copy/methods/Net/processed/configs.parquet").write_text("cut short")
    with pytest.raises(InputError, match=r"cannot read \S+Net.processed \("):
        run_quietly(tmp_path / "run", tabarena=tmp_path / "copy", server=server.url)
