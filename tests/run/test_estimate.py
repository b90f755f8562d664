"""`fetch` and `run` say what a run will cost, and whether it can find anything."""

import re

import pytest
from support.problems import curved_table
from support.running import command

from sas_openml.selectors import NeighbourSelector

SECONDS = {"second": 1, "minute": 60, "hour": 3600}


@pytest.fixture
def fetch(capsys):
    def fetch(*flags):
        assert command("fetch", *flags) == 0
        return capsys.readouterr().out

    return fetch


def seconds(text):
    ((count, unit),) = re.findall(r"^Estimate: about (\d+) CPU (second|minute|hour)s", text, re.M)
    return int(count) * SECONDS[unit]


def test_the_estimate_grows_with_the_work(fetch):
    usual = seconds(fetch("demo", "--no-report"))
    assert seconds(fetch("demo", "--no-report", "--folds", 9)) == pytest.approx(
        3.3 * usual, rel=0.3
    )
    assert seconds(fetch("demo", "--no-report", "--tune", "random")) > 3 * usual
    assert (
        seconds(fetch("demo", "--no-report", "--portfolio", "lasso", "--selectors", "knn"))
        < usual / 3
    )


def test_a_plugin_is_named_as_not_counted(fetch):
    assert "not counting sklearn.svm.SVR." in fetch("demo", "--portfolio", "strong,sklearn.svm.SVR")


def test_a_built_in_is_counted_under_its_import_path_too(fetch):
    path = f"{NeighbourSelector.__module__}:NeighbourSelector"
    assert "not counting" not in fetch("demo", "--selectors", path)


def test_six_tables_are_too_few_for_several_selectors(fetch):
    # With n datasets the least two-sided p is 2 / 2**n, and Holm's correction multiplies it by 5.
    assert "with 5 selectors, that takes 8" in fetch("demo")
    assert "too few" not in fetch("demo", "--selectors", "knn")
    assert "too few" not in fetch("--table", "demo:concrete", "--target", "compressive_strength")


def test_a_run_says_the_same_and_then_counts_only_what_is_left(tmp_path, fetch, capsys):
    curved_table().to_csv(tmp_path / "t.csv", index=False)
    flags = ["--table", tmp_path / "t.csv", "--target", "y", "--portfolio", "lasso", "--folds", 2]
    flags += ["--selectors", "random", "--jobs", 1, "--no-report", "--out", tmp_path / "run"]
    expected = seconds(fetch(*flags))
    assert command("run", *flags) == 0
    assert seconds(capsys.readouterr().err) == expected
    assert command("run", *flags) == 0
    assert "Estimate" not in capsys.readouterr().err
