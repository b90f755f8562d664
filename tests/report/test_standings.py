import numpy as np
import pandas as pd
import pytest

from sas_openml import InputError, Results
from sas_openml._report.dataset_tables import dataset_scores
from sas_openml._report.shares import learner_shares, rank_counts
from sas_openml._report.standings import rank_methods
from sas_openml._report.study import read_study


def board(*runs):
    return rank_methods(read_study(runs)).board


def test_the_oracle_is_not_ranked_and_combiners_rank_apart(make_run):
    ranks = board(make_run(3, {"stacking": 0.95, "knn": 0.5, "random": -0.5}))["mean_rank"]
    assert ranks.drop("oracle").to_dict() == {
        "knn": 1,
        "single_best": 2,
        "random": 3,
        "stacking": 1,
    }
    assert np.isnan(ranks["oracle"])


def test_a_datasets_unit_changes_nothing(make_run):
    run = make_run(7, {"knn": 0.1, "sas": 0.05, "random": -0.03})
    before, table = board(run), Results.load(run).table
    table.loc[table["dataset"] == "table_3", "cost"] *= 2.0**30
    table.to_parquet(run / "results.parquet")
    pd.testing.assert_frame_equal(board(run), before)


def test_one_failed_fold_ranks_last_on_that_dataset(make_run):
    found = board(make_run(4, {"knn": 0.5}, folds=2, failures={("table_0", "knn")}))
    expected = {"mean_rank": 1.25, "datasets": 3, "wins": 3, "losses": 1, "failed": 1}
    assert found.loc["knn", list(expected)].to_dict() == expected


def test_higher_is_better(make_run):
    study = read_study([make_run(1, {"knn": 0.5}, maximize=True)])
    score = dataset_scores(study.datasets["table_0"])["score"]
    assert 1 > score["oracle"] > score["knn"] > score["single_best"] > 0
    gain = 100 * (score["knn"] / score["single_best"] - 1)
    assert rank_methods(study).board.loc["knn", "mean"] == pytest.approx(gain)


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
    study = read_study(runs)
    assert set(study.results["fold"]) == {0}
    assert list(rank_methods(study).room["distinguishable"]) == ["not tested"]


def test_a_method_missing_from_a_dataset_is_not_ranked(make_run):
    found = board(make_run(["a"], {"knn": 0.2, "sas": 0.9}), make_run(["b"], {"knn": 0.2}))
    assert np.isnan(found.loc["sas", "mean_rank"])
    assert list(found.loc["sas", ["wins", "losses", "failed"]]) == [1, 0, 0]


@pytest.mark.parametrize(
    ("difference", "message"),
    [
        ({"learners": ("lasso", "mlp")}, "they differ in portfolio"),
        ({"settings": {"protocol": "holdout"}}, "they differ in protocol"),
        ({"folds": 2}, "'table_0' has different rows or splits"),
    ],
)
def test_runs_that_cannot_be_compared_are_refused(make_run, difference, message):
    with pytest.raises(InputError, match=message):
        read_study([make_run(1, {"knn": 0.2}), make_run(1, {"sas": 0.2}, **difference)])


def test_tied_learners_share_their_ranks():
    counts = rank_counts(np.array([[1.0, 2, 3], [5, 5, 0]]))
    assert counts.tolist() == [[1, 0, 1], [0.5, 1.5, 0], [0.5, 0.5, 1]]


def test_shares_agree_with_the_results(make_run):
    dataset = read_study([make_run(1, {"knn": 1, "stacking": 1}, folds=2)]).datasets["table_0"]
    ranks, choices = learner_shares(dataset, ["knn", "single_best"])
    best_on = dataset_scores(dataset)["selection_accuracy"][ranks.columns]
    for shares in (ranks.loc["rank 1"], choices.loc["oracle"], choices.loc["knn"]):
        assert list(shares) == pytest.approx(list(best_on))
    assert choices.loc["single_best", "lasso"] == 1
