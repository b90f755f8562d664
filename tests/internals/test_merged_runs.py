"""The findings of several runs as one.

Only the command `report` merges runs, and its files hold just a part of what is checked here.
"""

import numpy as np
import pandas as pd

from sas_openml._analysis import findings_of


def board(*runs):
    return findings_of(runs).leaderboard


def test_runs_that_split_the_datasets_or_the_methods_merge_into_the_whole(make_run):
    skills = {"knn": 0.2, "sas": 0.1}
    whole = board(make_run(["a", "b"], skills))
    by_dataset = [make_run([name], skills) for name in "ab"]
    by_method = [make_run(["a", "b"], {name: skill}) for name, skill in skills.items()]
    for runs in (by_dataset, by_method, by_dataset + by_method):
        pd.testing.assert_frame_equal(board(*runs), whole)


def test_merged_methods_are_compared_on_the_folds_that_all_finished(make_run):
    runs = [
        make_run(["a"], {"knn": 0.2}, folds=3),
        make_run(["a"], {"sas": 0.1}, folds=3, finished={"a": 1}),
    ]
    found = findings_of(runs)
    assert set(found.study.results["fold"]) == {0}
    assert found.leaderboard["p_holm"].isna().all()


def test_a_method_missing_from_a_dataset_is_not_ranked(make_run):
    found = board(make_run(["a"], {"knn": 0.2, "sas": 0.9}), make_run(["b"], {"knn": 0.2}))
    assert np.isnan(found.loc["sas", "mean_rank"])
    assert list(found.loc["sas", ["wins", "losses", "failed"]]) == [1, 0, 0]


def test_each_measure_is_ranked_apart(make_run):
    skills = {"knn": 0.3, "sas": -0.1}
    runs = {
        "regression by MAE": make_run(7, skills),
        "regression by RMSE": make_run(["a", "b"], skills, loss="squared"),
        "accuracy": make_run(["c"], skills, maximize=True),
    }
    found = findings_of(list(runs.values()))
    for title, run in runs.items():
        pd.testing.assert_frame_equal(found.leaderboard.loc[title], board(run))
        assert f"For {title}, " in repr(found)
    assert len(found.verdict) == 4
