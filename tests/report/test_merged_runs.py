"""The report of several runs as one."""

import html
import re
from itertools import count

import numpy as np
import pandas as pd
import pytest
from support.running import command

from sas_openml import Results


@pytest.fixture
def report(tmp_path, no_figures):
    numbers = count()

    def report(*runs):
        folder = tmp_path / f"report{next(numbers)}"
        assert command("report", *runs, "--to", folder, "--jobs", 1) == 0
        return folder

    return report


def board(report, prefix=""):
    path = report / f"tables/{prefix}leaderboard.csv"
    return pd.read_csv(path, index_col="method")


def own_board(run):
    return Results.load(run).findings().leaderboard


def assert_same_figures(merged, own):
    figures = merged.select_dtypes("number").columns
    assert {"mean", "gap_closed", "p_holm"} <= set(figures)
    pd.testing.assert_frame_equal(merged[figures], own[figures], check_dtype=False)


def test_runs_that_split_the_datasets_or_the_methods_merge_into_the_whole(make_run, report):
    skills = {"knn": 0.2, "sas": 0.1}
    whole = own_board(make_run(["a", "b"], skills))
    by_dataset = [make_run([name], skills) for name in "ab"]
    by_method = [make_run(["a", "b"], {name: skill}) for name, skill in skills.items()]
    for runs in (by_dataset, by_method, by_dataset + by_method):
        assert_same_figures(board(report(*runs)), whole)


def test_merged_methods_are_compared_on_the_folds_that_all_finished(make_run, report):
    finished = make_run(["a"], {"knn": 0.2}, folds=3)
    begun = make_run(["a"], {"sas": 0.1}, folds=3, finished={"a": 1})
    merged = board(report(finished, begun))
    first_fold = Results.load(finished).table.query("fold == 0").set_index("method")["score"]
    for method in ("knn", "single_best"):
        assert merged.at[method, "score"] == pytest.approx(first_fold[method])
    assert merged["p_holm"].isna().all()


def test_a_method_missing_from_a_dataset_is_not_ranked(make_run, report):
    runs = [make_run(["a"], {"knn": 0.2, "sas": 0.9}), make_run(["b"], {"knn": 0.2})]
    merged = board(report(*runs))
    assert np.isnan(merged.at["sas", "mean_rank"])
    assert list(merged.loc["sas", ["wins", "losses", "failed"]]) == [1, 0, 0]


def test_each_measure_is_ranked_apart(make_run, report):
    skills = {"knn": 0.3, "sas": -0.1}
    runs = {
        "regression by MAE": make_run(7, skills),
        "regression by RMSE": make_run(["a", "b"], skills, loss="squared"),
        "accuracy": make_run(["c"], skills, maximize=True),
    }
    folder = report(*runs.values())
    page = html.unescape((folder / "index.html").read_text("utf-8"))
    for title, run in runs.items():
        prefix = title.lower().replace(" ", "_") + "_"
        assert_same_figures(board(folder, prefix), own_board(run))
        assert f"For {title}, " in page
    (verdict,) = re.findall(r"</h1>\s*<p>(.*?)</p>", page)
    assert len(re.findall(r"\.( |$)", verdict)) == 4  # sentences
