"""Entering a selector, on a small benchmark that is published as the real one is.

No user can publish a benchmark, or change a published one's tables, predictions or results.
"""

import shutil

import numpy as np
import pandas as pd
import pytest
from support.problems import curved_table
from support.running import command, computed, run_quietly

from sas_openml import Experiment, InputError, Results, enter
from sas_openml._analysis import benchmark, findings_of
from sas_openml._api import entering
from sas_openml._core.files import sha256
from sas_openml._sources.matrices.shipped import read_shipped, rounded, write_shipped
from sas_openml._store import RunFolder
from sas_openml.selectors import get_selector

METHODS = {"selectors": ["knn", "random", "average"], "n_seeds": 2}
FILL = {"portfolio": ["lasso", "sgd"], "selectors": ["single_best"], "max_rows": 160}
COPY_OF_KNN = [("mine", get_selector("knn"))]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """`small` has groups, and `large` has copies and is sampled."""
    folder = tmp_path_factory.mktemp("tables")
    frames = {
        "small": curved_table(120).assign(site=np.arange(120) // 3),
        "large": pd.concat([curved_table(160), curved_table(160).head(20)]),
    }
    sources = []
    for name, frame in frames.items():
        path = folder / f"{name}.csv"
        frame.to_csv(path, index=False)
        group = "site" if "site" in frame else None
        source = {"name": name, "path": path, "target": "y", "group": group}
        sources.append(source | {"sha256": sha256(path)})
    return sources


@pytest.fixture(scope="module")
def own(tables, tmp_path_factory):
    """A user's own run of the suite, whose predictions are not rounded."""
    return run_quietly(tmp_path_factory.mktemp("own"), tables=tables, **FILL)


@pytest.fixture(scope="module")
def filled(own, tmp_path_factory):
    """The run that is published."""
    folder = tmp_path_factory.mktemp("filled")
    frozen = [rounded(own.matrix(name)).save(folder / name) for name in ("small", "large")]
    return run_quietly(folder / "run", matrix=frozen, control="knn", **METHODS)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Shared, so that each unit is computed once."""
    return tmp_path_factory.mktemp("entry")


@pytest.fixture(autouse=True)
def published(filled, tables, tmp_path, monkeypatch):
    """Stand in for r24. lab12 stays as it is."""
    folder = tmp_path / "r24-files"
    benchmark.publish_results(RunFolder(filled.directory), "r24", folder / "absolute")
    matrices = [filled.matrix(name) for name in ("small", "large")]
    for matrix in matrices:
        write_shipped(matrix, folder / "predictions")
    pd.DataFrame(map(benchmark.identity, matrices)).to_csv(folder / "matrices.csv", index=False)
    folders = {"r24": folder, "lab12": benchmark.published_folder("lab12")}
    monkeypatch.setattr(benchmark, "published_folder", folders.get)
    use_tables(monkeypatch, tables)
    monkeypatch.setattr(entering, "BASELINES", ("random",))
    return folder


def use_tables(monkeypatch, tables):
    sources = {table.name: table for table in Experiment(tables=tables).tables}
    monkeypatch.setattr(benchmark, "suite_tables", lambda suite: sources)


def entered(source, out, selectors=(), **options):
    return enter(source, selectors, out=out, jobs=1, progress=False, **{"report": False} | options)


def scale_published(folder, method, factors):
    results = pd.read_csv(folder / "absolute/results.csv")
    results["cost"] *= results["dataset"].map(factors).where(results["method"] == method, 1)
    results.to_csv(folder / "absolute/results.csv", index=False)


def test_a_copy_of_a_published_method_gets_its_figures(filled, out):
    placing = entered("r24", out, [("=mine", get_selector("knn"))])
    table = placing.table
    summary = filled.summary()
    assert list(table.index[table["is_entry"]]) == ["=mine"]
    assert table.at["=mine", "mean"] == pytest.approx(summary.at["knn", "mean_improvement"])
    for method in summary.index:
        assert table.at[method, "mean"] == pytest.approx(summary.at[method, "mean_improvement"])
    assert set(table["rerun"].dropna().index) == {"single_best", "oracle"}
    assert table.at["average", "price"] > 100 > table.at["single_best", "price"]
    assert placing.agrees and "exactly" in placing.verdict[-1] and "2 of 2" in placing.verdict[-1]
    assert "'=mine" in set(pd.read_csv(out / "placing.csv")["method"])

    done = computed(out)
    assert not [unit for unit in done if "lasso" in unit or "sgd" in unit]
    entered("r24", out, [("=mine", get_selector("knn"))])
    assert computed(out) == done


def test_the_shipped_files_give_back_the_matrix_and_hold_no_data(filled, published, tables):
    for source in Experiment(tables=tables).tables:
        expected = filled.matrix(source.name)
        matrix = read_shipped(published / "predictions", source)
        assert (matrix.id, matrix.origin) == (expected.id, expected.origin)
        assert matrix.folds[0].scenario.train.groups is not None
        assert [fold.learners for fold in matrix.folds] == [f.learners for f in expected.folds]
        shipped = pd.read_parquet(published / "predictions" / f"{source.name}.parquet")
        assert set(shipped) == {"fold", "is_test", "row_id", "lasso", "sgd"}


def test_the_findings_are_those_of_one_run_of_all_methods(filled, out):
    entered("r24", out, COPY_OF_KNN)
    found = Results.load(out).findings()
    expected = filled.findings()
    columns = ["mean", "median", "wins"]
    board = found.leaderboard[columns]
    pd.testing.assert_frame_equal(
        board.drop("mine"), expected.leaderboard[columns], check_like=True
    )
    assert list(board.loc["mine"]) == list(board.loc["knn"])
    for findings in (found, expected):
        assert "control" in set(findings.scores["kind"])
    tests = [f.scores.query("method == 'random'")["p_value"] for f in (found, expected)]
    assert list(tests[0]) == list(tests[1])
    assert any("knn, random and average are the published" in note for note in found.notes)
    with pytest.raises(InputError, match="published results only"):
        findings_of([out / "published"])


def test_your_own_run_is_checked_and_merges_only_with_its_like(own, filled, out, tables, tmp_path):
    entered("r24", out, COPY_OF_KNN)
    placing = entered(own.directory, out, COPY_OF_KNN)
    assert placing.agrees and "0 of 2" in placing.verdict[-2]
    assert set(placing.table["rerun"].dropna().index) == {"random", "single_best", "oracle"}
    assert placing.table.at["mine", "mean"] == pytest.approx(placing.table.at["knn", "mean"])
    assert "knn" not in Results.load(out).findings().leaderboard.index

    shutil.copytree(own.directory, tmp_path / "full")
    full = run_quietly(tmp_path / "full", tables=tables, **FILL | METHODS)
    assert {"mine", "knn"} <= set(findings_of([full.directory, out]).leaderboard.index)


@pytest.mark.parametrize(
    ("factors", "status", "said"),
    [
        ({"small": 1.01, "large": 0.99}, 0, "agree with ours to within 1%"),
        ({"small": 0.8, "large": 1}, 1, "the cost of random on small is 25.0% higher"),
        ({"small": 1.02, "large": 1}, 0, "agree with ours to within 2%"),
        ({"small": 1.025, "large": 1.025}, 1, "the cost of random is on average 2.4% lower"),
    ],
)
def test_the_command_says_whether_the_baselines_agree(
    own, out, published, capsys, factors, status, said
):
    scale_published(published, "random", factors)
    assert command("enter", own.directory, "--out", out, "--jobs", 1, "--no-report") == status
    assert said in " ".join(capsys.readouterr().out.split())


def test_a_source_that_has_changed_is_refused(tables, tmp_path, monkeypatch):
    changed = tmp_path / "small.csv"
    table = pd.read_csv(tables[0]["path"], dtype=str)
    table.loc[5, "a"] = "0.5"
    table.to_csv(changed, index=False)
    cases = {
        r"small\.csv: it has changed: its SHA-256": {"path": changed},
        "do not make the published matrix": {"path": changed, "sha256": sha256(changed)},
        "free text, whose features differ between processors": {"text": ["kind"]},
    }
    for said, change in cases.items():
        use_tables(monkeypatch, [tables[0] | change])
        with pytest.raises(InputError, match=said):
            entered("r24", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_damaged_predictions_are_refused(published, tmp_path):
    file = published / "predictions/small.parquet"
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"'small' cannot be read.*Install sas-openml again"):
        entered("r24", tmp_path / "out")
