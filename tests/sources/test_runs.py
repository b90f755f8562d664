"""Each kind of source through the command line, down to the numbers in the run folder."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.learners import STRONG
from support.openml_server import OpenMLServer, closed_address
from support.running import command

from sas_openml import Results

QUICK = """
selectors: [single_best, oracle]
control: null
inner_folds: 2
jobs: 1
report: false
out: out
"""


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch, no_pauses):
    monkeypatch.setenv("SAS_OPENML_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    Path("quick.yaml").write_text(QUICK)
    return command("run", "quick.yaml", *arguments)


@pytest.mark.parametrize("verb", ["run", "fetch"])
@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--task 1 --task 9", "task 9: {url} answered: Unknown task"),
        ("--task 1 --task 2 --loss absolute", "task 2: it is a task of Supervised Classification"),
        ("--suite 9", "suite 9: {url} answered: Unknown study"),
        ("--task 1 --server {closed}", "task 1: cannot reach {closed}"),
    ],
)
def test_a_bad_task_or_server_stops_the_command_with_one_line(verb, flags, said, capsys, tmp_path):
    with OpenMLServer() as server:
        server.add_task(1)
        server.add_task(2, classification=True)
        addresses = {"url": server.url, "closed": closed_address()}
        rest = f"--selectors random --server {server.url} {flags.format(**addresses)}"
        assert command(verb, *rest.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"sas-openml: error: {said.format(**addresses)}")
    assert not list(tmp_path.glob("runs/*/results.csv"))


def test_after_fetch_a_suite_runs_on_its_official_folds_with_no_request(capsys):
    with OpenMLServer() as server:
        server.add_task(1, folds=2)
        server.add_task(2, classification=True)
        server.add_suite(7, [1, 2])
        source = ["--suite", "7", "--server", server.url]
        assert command("fetch", *source) == 1
        ready, *_, unusable, estimate = capsys.readouterr().out.splitlines()
        assert ready == "data1: ready" and unusable.startswith("data2: unusable")
        assert estimate.startswith("Estimate: about ")
        server.requests.clear()
        assert run(*source, "--portfolio", "lasso") == 1
        assert server.requests == []
    results = Results.load("out")
    assert set(results.failures["dataset"]) == {"data2"}
    rows = results.choices("data1").query("method == 'oracle'").groupby(["repeat", "fold"])
    assert rows["row_id"].agg(list).to_dict() == server.test_rows[1]


def test_every_learner_learns_from_a_table_with_every_kind_of_trouble():
    rows = np.arange(200)
    size = np.random.default_rng(0).permutation(rows) / 2
    target = np.where(size < 60, 0, size - 30)
    target[[3, 100]] = np.nan
    frame = pd.DataFrame(
        {
            "size [m]": size,
            "a,b": np.array(["old", "", "new"])[rows % 3],
            'a "b"': [f"only in row {row}" if row % 10 == 0 else "usual" for row in rows],
            "note": [f"note {row}" for row in rows],
            "day": (pd.Timestamp("2024-01-01") + pd.to_timedelta(rows, "D")).strftime("%d.%m.%Y"),
            "Price": target,
        }
    )
    frame.to_csv("messy.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    assert run("--table", "messy.csv", "--target", "price", "--folds", 1) == 0

    results = Results.load("out")
    tested = results.choices("messy").query("method == 'single_best'")
    assert tested["truth"].tolist() == target[tested["row_id"]].tolist()
    assert (tested["row_id"] % 10 == 0).any(), "no label is seen only in a test row"
    learners = results.table.query("kind == 'learner'").set_index("method")["mae"]
    assert list(learners.index) == STRONG
    best_constant = (tested["truth"] - tested["truth"].median()).abs().mean()
    assert learners[learners >= best_constant].to_dict() == {}


def pooled(column):
    """Each dataset's mean over the test rows of all folds, by method."""
    table = Results.load("out").table
    sums = table.assign(total=table[column] * table["n_test"]).groupby(["dataset", "method"])
    return (sums["total"].sum() / sums["n_test"].sum()).unstack()


def test_the_aslib_scenarios_have_their_known_values(shared):
    folder = shared / "data" / "aslib"
    known = pd.read_csv(folder / "reference.csv", index_col="scenario")
    assert run("--aslib", folder, "--no-feature-costs") == 0
    scores, datasets = pooled("score"), json.loads(Path("out/run.json").read_text())["datasets"]
    assert sorted(datasets) == sorted(known.index)
    for name, row in known.iterrows():
        record, score = datasets[name], scores.loc[name]
        sizes = [record["n_rows"], len(record["folds"][0]["algorithms"]), record["n_features"]]
        assert sizes == row[["instances", "algorithms", "features"]].tolist()
        assert record["measure"].endswith(row["measure"]) and record["maximize"] == row["maximize"]
        assert record["origin"]["facts"]["sbs_algorithm"] == row["sbs_algorithm"]
        found = score[["oracle", row["sbs_algorithm"], "single_best"]]
        digits = 6 if record["maximize"] else 2
        assert found.round(digits).tolist() == row[["vbs", "sbs", "sbs_cv"]].tolist()


@pytest.mark.parametrize("protocol", ["crossfit", "holdout"])
def test_the_predictions_tables_have_their_known_values(shared, protocol):
    folder = shared / "data" / "matrices"
    known = pd.read_csv(folder / "reference.csv").query("protocol == @protocol")
    expected = known.pivot(index="dataset", columns="method", values="mae")
    assert run("--predictions", folder / protocol) == 0
    methods = ["single_best", "oracle"]
    pd.testing.assert_frame_equal(pooled("mae")[methods], expected[methods], rtol=1e-6, atol=0)
