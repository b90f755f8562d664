"""From a real run, so that the report and the run cannot drift apart."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support.running import command

from sas_openml import Experiment, InputError, Results, run

REPORT_AND_LIST_MODULES = """
import sys
from importlib.metadata import entry_points
(script,) = entry_points(group="console_scripts", name="sas-openml")
script.load()(["report", sys.argv[1]])
print(*sys.modules)
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("real"), np.random.default_rng(0)
    x, target, noise = rng.normal(size=(3, 200))
    table = pd.DataFrame({"x": x, "target": target, "split": ["train", "test"] * 100})
    table["prediction_left"] = target + noise * np.where(x < 0, 0.1, 1)
    table["prediction_right"] = target + noise * np.where(x < 0, 1, 0.1)
    table.to_csv(folder / "planted.csv", index=False)
    selectors = [{"name": "sas", "params": {"k": 5}}, {"name": "average", "label": "<b>"}]
    settings = {"selectors": selectors, "jobs": 1, "report": False, "out": folder / "run"}
    return run(Experiment(predictions=folder / "planted.csv", **settings), progress=False)


def test_the_command_reports_the_runs_numbers_without_torch(results):
    line = [sys.executable, "-c", REPORT_AND_LIST_MODULES, results.directory]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    page, modules = done.stdout.splitlines()
    assert page == str(results.directory / "report/index.html")
    assert "torch" not in modules.split() and not done.stderr

    tables = results.directory / "report/tables"
    board = pd.read_csv(tables / "leaderboard.csv", index_col="method")
    expected = results.table.set_index("method")["improvement"][board.index]
    assert list(board["mean"]) == pytest.approx(list(expected))
    room = pd.read_csv(tables / "room_to_gain.csv").iloc[0]
    control = pd.read_csv(results.directory / "gains.csv", index_col="kind").loc["control"]
    assert room["control"] == pytest.approx(control["improvement"])
    assert room["p_holm"] < 0.05 < room["improvement"]
    personas = (
        pd.read_csv(tables / "planted/personas.csv").drop_duplicates("best").set_index("best")
    )
    assert "lower" in personas.loc["left", "features"]
    assert "higher" in personas.loc["right", "features"]


def test_results_give_the_findings_the_figures_and_the_report(results, tmp_path):
    question = {"focus": "sas", "baseline": "left", "methods": ["sas"]}
    findings = results.findings(**question)
    costs = results.table.set_index("method")["cost"]
    gain = 100 * (1 - costs["sas"] / costs["left"])
    assert findings.leaderboard.loc["sas", "mean"] == pytest.approx(gain)
    assert "<b>" not in findings.leaderboard.index
    assert results.figures(**question)["leaderboard"].axes
    with pytest.raises(InputError, match="sass"):
        results.report(tmp_path, focus="sass")


def test_a_synthetic_folder_is_like_a_real_one(results, make_run):
    def shape(directory):
        found, record = Results.load(directory), json.loads((directory / "run.json").read_text())
        name, dataset = next(iter(record["datasets"].items()))
        tables = {path.name: pd.read_parquet(path) for path in directory.glob("*.parquet")}
        tables["choices"] = found.choices(name)
        filled = tables["results.parquet"].set_index(["kind", "method"]).notna()
        times = ["fit_seconds", "predict_seconds", "serve_seconds"]
        figures = found.figures()
        return {
            "columns": {name: table.dtypes.astype(str).to_dict() for name, table in tables.items()},
            # Ready-made learners have no times.
            "filled": filled.drop(columns=times).groupby("kind").all().to_dict(),
            "tested": set(tables["gains.parquet"]["kind"]),
            "arrays": set(found.matrix(name).scenarios()[0].arrays()),
            "record": (dataset["measure"], len(dataset["matrix"]), bool(dataset["folds"][0]["id"])),
            "used": set(record["used"]) >= {"sas"},
            "network": [bool(figures[f"{name}/{part}"].axes) for part in ("training", "embedding")],
        }

    assert shape(make_run(1, {"sas": 0.1, "average": 0.1})) == shape(results.directory)


def test_a_run_on_the_frozen_matrix_merges_with_its_source(results, tmp_path, no_figures):
    results.matrix("planted").save(tmp_path / "matrix")
    settings = {"selectors": "knn", "control": None, "jobs": 1, "report": False}
    again = run(
        Experiment(matrix=tmp_path / "matrix", out=tmp_path / "run", **settings), progress=False
    )
    assert command("report", results.directory, again.directory, "--to", tmp_path / "both") == 0
    merged = pd.read_csv(tmp_path / "both/tables/leaderboard.csv", index_col="method")["mean"]
    for source, method in ((results, "sas"), (again, "knn")):
        assert merged[method] == pytest.approx(source.summary().loc[method, "mean_improvement"])


def test_results_in_a_notebook(results):
    shown = results._repr_html_()
    assert "<th>&lt;b&gt;</th>" in shown and "<b>" not in shown
    assert f"<td>{results.summary().loc['sas', 'mean_improvement']:+.3g}</td>" in shown
