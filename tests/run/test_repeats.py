"""Data, settings and seed decide every result. Clocks, workers and spelling decide none."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support.problems import curved_table
from support.running import command, numbers, run_quietly

from sas_openml.selectors import get_selector

WILD_CLOCK = Path(__file__).parents[1] / "support" / "wild_clock"


def with_a_wild_clock(*arguments):
    environment = os.environ | {"PYTHONPATH": str(WILD_CLOCK)}
    words = [sys.executable, "-m", "sas_openml", *map(str, arguments)]
    subprocess.run(words, env=environment, check=True, capture_output=True)


@pytest.fixture
def table(tmp_path):
    curved_table().to_csv(tmp_path / "t.csv", index=False)
    return ["--table", tmp_path / "t.csv", "--target", "y"]


def test_a_run_repeats_on_two_workers_under_another_clock(tmp_path, table):
    flags = ["run", *table, "--folds", 1, "--inner-folds", 2, "--no-report"]
    one = tmp_path / "one"
    other = tmp_path / "other"
    assert command(*flags, "--jobs", 1, "--out", one) == 0
    with_a_wild_clock(*flags, "--jobs", 2, "--out", other)
    assert "sas_mix" in numbers(one) and numbers(one) == numbers(other)
    choices = [pd.read_parquet(folder / "choices") for folder in (one, other)]
    pd.testing.assert_frame_equal(*choices, check_exact=True)
    seconds = [pd.read_csv(folder / "results.csv")["serve_seconds"] for folder in (one, other)]
    assert seconds[1].sum() > 3 * seconds[0].sum()


def test_a_mix_is_fitted_alike_under_another_clock(tmp_path, table):
    flags = [
        "fit",
        *table,
        "--method",
        "sas_mix",
        "--portfolio",
        "lasso,splines,neighbours,lightgbm",
    ]
    assert command(*flags, "--to", tmp_path / "one") == 0
    with_a_wild_clock(*flags, "--to", tmp_path / "other")
    for name in ("one", "other"):
        to = tmp_path / f"{name}.csv"
        assert command("predict", tmp_path / name, table[1], "--explain", "--to", to) == 0
    assert (tmp_path / "one.csv").read_text() == (tmp_path / "other.csv").read_text()


def test_a_method_has_one_seed_however_it_is_spelt(tmp_path):
    cls = type(get_selector("random"))
    spellings = {
        "short": "random",
        "colon": f"{cls.__module__}:{cls.__name__}",
        "dots": f"{cls.__module__}.{cls.__name__}",
        "class": cls,
        "object": cls(),
    }
    results = run_quietly(
        tmp_path,
        tables={"frame": curved_table(), "target": "y"},
        portfolio="lasso,splines",
        selectors=[{"name": name, "label": label} for label, name in spellings.items()],
    )
    costs = results.table.groupby("method")["cost"].sum()
    assert costs[list(spellings)].nunique() == 1 and costs["short"] != costs["single_best"]
