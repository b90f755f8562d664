"""What is shipped of each suite is whole."""

import json
from pathlib import Path

import pandas as pd
import pytest

from sas_openml import Experiment

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
SUITES = {name: BENCHMARKS / "results" / name for name in ("r24", "lab12")}


def matrix_ids(suite):
    return pd.read_csv(SUITES[suite] / "matrices.csv", dtype=str, index_col="dataset")["matrix"]


@pytest.mark.parametrize(
    ("name", "loss"), [("r24", "absolute"), ("r24", "squared"), ("lab12", "absolute")]
)
def test_every_table_and_method_is_published(name, loss):
    suite = Experiment.from_yaml(BENCHMARKS / f"experiments/{name}.yaml")
    results = pd.read_csv(SUITES[name] / loss / "results.csv")
    assert set(matrix_ids(name).index) == {table.name for table in suite.tables}
    assert (results["status"] == "ok").all()
    counts = results.groupby("method")["dataset"].nunique()
    assert set(counts) == {len(suite.tables)}
    assert {entry.label for entry in suite.selectors} <= set(counts.index)


@pytest.mark.parametrize("suite", SUITES)
def test_the_published_results_are_of_the_shipped_matrices(suite):
    files = SUITES[suite].glob("predictions/*.json")
    shipped = {file.stem: json.loads(file.read_bytes())["id"] for file in files}
    assert shipped == dict(matrix_ids(suite))


def test_all_that_is_shipped_is_at_most_15_megabytes():
    files = [file for folder in SUITES.values() for file in folder.rglob("*.*")]
    assert 5e6 < sum(file.stat().st_size for file in files) <= 15e6
