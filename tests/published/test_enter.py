"""Entering a selector, on a small benchmark that is published as the real one is."""

import shutil

import pandas as pd
import pytest
from support.misbehaving import FailsOnLarge
from support.problems import curved_table
from support.running import command, computed, run_quietly

from sas_openml import InputError, Results, enter
from sas_openml._analysis import benchmark
from sas_openml._api import entering
from sas_openml.selectors import get_selector

FILL = {"portfolio": ["lasso", "sgd"], "selectors": ["knn", "random", "average"], "n_seeds": 2}


def tables():
    sizes = {"small": 120, "large": 160}
    return [{"frame": curved_table(n), "target": "y", "name": name} for name, n in sizes.items()]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    return run_quietly(tmp_path_factory.mktemp("filled"), tables=tables(), **FILL)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Shared, so that each unit is computed once."""
    return tmp_path_factory.mktemp("entry")


@pytest.fixture(autouse=True)
def published(filled, tmp_path, monkeypatch):
    folder = tmp_path / "published"
    (folder / "absolute").mkdir(parents=True)
    shutil.copy(filled.directory / "results.csv", folder / "absolute")
    identities = [benchmark.identity(filled.matrix(name)) for name in ("small", "large")]
    pd.DataFrame(identities).to_csv(folder / "matrices.csv", index=False)
    monkeypatch.setattr(benchmark, "published_folder", lambda: folder)
    monkeypatch.setattr(entering, "BASELINES", ("random",))
    return folder


def entered(source, out, selectors=()):
    return enter(source, selectors, out=out, jobs=1, progress=False)


def scale_published(folder, method, factors):
    results = pd.read_csv(folder / "absolute/results.csv")
    results["cost"] *= results["dataset"].map(factors).where(results["method"] == method, 1)
    results.to_csv(folder / "absolute/results.csv", index=False)


def test_a_copy_of_a_published_method_gets_its_figures(filled, out):
    placing = entered(filled.directory, out, [("=mine", get_selector("knn"))])
    table = placing.table
    summary = filled.summary()
    assert list(table.index[table["is_entry"]]) == ["=mine"]
    assert table.at["=mine", "mean"] == pytest.approx(summary.at["knn", "mean_improvement"])
    for method in summary.index:
        assert table.at[method, "mean"] == pytest.approx(summary.at[method, "mean_improvement"])
    assert set(table["rerun"].dropna().index) == {"random", "single_best", "oracle"}
    assert table.at["average", "price"] > 100 > table.at["single_best", "price"]
    assert placing.agrees and "exactly" in placing.verdict[-1] and "2 of 2" in placing.verdict[-1]
    assert "'=mine" in set(pd.read_csv(out / "placing.csv")["method"])

    done = computed(out)
    entered(filled.directory, out, [("=mine", get_selector("knn"))])
    assert computed(out) == done


@pytest.mark.parametrize(
    ("factors", "status", "said"),
    [
        ({"small": 1.01, "large": 0.99}, 0, "agree with ours to within 1%"),
        ({"small": 0.8, "large": 1}, 1, "the cost of random on small is 25.0% higher"),
        ({"small": 1.009, "large": 1.009}, 1, "the cost of random is on average 0.9% lower"),
    ],
)
def test_the_command_says_whether_the_baselines_agree(
    filled, out, published, capsys, factors, status, said
):
    scale_published(published, "random", factors)
    assert command("enter", str(filled.directory), "--out", str(out), "--jobs", "1") == status
    assert said in " ".join(capsys.readouterr().out.split())


def test_some_frozen_matrices_are_a_trial(filled, out, tmp_path):
    frozen = tmp_path / "frozen"
    command("export", filled.directory, "--format", "matrix", "--to", frozen)
    placing = entered(frozen / "small", out)
    gains = filled.per_dataset().set_index(["dataset", "method"])["improvement"]
    assert placing.table.at["knn", "mean"] == pytest.approx(gains["small", "knn"])
    assert "a trial on 1 of the 2 tables" in placing.verdict[0]
    shutil.copytree(frozen / "small", frozen / "again")
    with pytest.raises(InputError, match="are both 'small'"):
        entered(frozen, out)


def test_a_method_that_fails_anywhere_has_no_place(filled, out):
    placing = entered(filled.directory, out, [FailsOnLarge])
    assert placing.table.loc["FailsOnLarge", ["mean", "median"]].isna().all()
    assert placing.verdict[0] == "FailsOnLarge has no place, because it failed on 4 units."


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"seed": 1}, "other rows or folds"),
        ({"portfolio": ["lasso"]}, "the learners lasso, where r24 has lasso sgd"),
        ({"tables": tables()[0] | {"name": "mine"}}, "holds no matrix of the suite"),
    ],
)
def test_other_matrices_are_refused(tmp_path, change, said):
    other = FILL | {"tables": tables()[0], "selectors": ["single_best"]} | change
    with pytest.raises(InputError, match=rf"{said}.*sas-openml run r24"):
        entered(run_quietly(tmp_path / "other", **other).directory, tmp_path / "out")


def test_an_entry_replaces_no_published_method_and_no_run(filled, out, tmp_path):
    with pytest.raises(InputError, match="'knn' is a published method"):
        entered(filled.directory, out, [{"name": "knn", "params": {"k": 1}}])
    with pytest.raises(InputError, match="would replace its results"):
        entered(filled.directory, filled.directory)
    with pytest.raises(InputError, match="would replace its results"):
        entered(filled.directory, shutil.copytree(filled.directory, tmp_path / "another"))
    with pytest.raises(InputError, match="absolute and squared, not for 'brier'"):
        enter(filled.directory, loss="brier")
    assert Results.load(filled.directory).table.equals(filled.table)
