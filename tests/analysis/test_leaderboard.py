"""The ranks and tests of one run, and which runs cannot be reported as one."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.running import command

from sas_openml import InputError, Results


def findings(run, **options):
    return Results.load(run).findings(**options)


def board(run, **options):
    return findings(run, **options).leaderboard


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
    found = findings(make_run(1, {"knn": 0.5}, maximize=True))
    score = found.scores.set_index("method")["score"]
    assert 1 > score["oracle"] > score["knn"] > score["single_best"] > 0
    gain = score["knn"] - score["single_best"]
    assert found.leaderboard.loc["knn", "mean"] == pytest.approx(gain)


@pytest.mark.parametrize(
    ("difference", "message"),
    [
        ({"learners": ("lasso", "mlp")}, "they differ in portfolio"),
        ({"settings": {"protocol": "holdout"}}, "they differ in protocol"),
        ({"folds": 2}, "'table_0' has different matrices"),
        ({"matrix": "another"}, "'table_0' has different matrices"),
        ({"loss": "squared"}, "'table_0' is judged by MAE in one and RMSE in the other"),
    ],
)
def test_runs_that_cannot_be_compared_are_refused(make_run, capsys, difference, message):
    runs = [make_run(1, {"knn": 0.2}), make_run(1, {"sas": 0.2}, **difference)]
    assert command("report", *runs) != 0
    assert message in capsys.readouterr().err


def test_unfinished_runs_are_refused_by_their_folds_ids(make_run, capsys):
    options = {"folds": 2, "finished": {"table_0": 1}}
    runs = [make_run(1, {"knn": 0.2}, matrix=name, **options) for name in "ab"]
    assert command("report", *runs) != 0
    assert "'table_0' has different error matrices" in capsys.readouterr().err


@pytest.mark.parametrize("datasets", [1, 8])
def test_variants_do_not_weaken_the_main_test(make_run, datasets):
    skills = {"mine": 0.2, "knn": 0.1}
    records = {"a": {"variant_of": "mine"}, "b": {"name": "mine"}}
    plain, ablated = (
        findings(make_run(datasets, methods, records=records), focus="mine")
        for methods in (skills, skills | {"a": 0.3, "b": -0.3})
    )
    pd.testing.assert_frame_equal(plain.leaderboard, ablated.leaderboard.drop(["a", "b"]))
    pd.testing.assert_frame_equal(plain.duels, ablated.duels)
    pd.testing.assert_frame_equal(*(f.rankings[0].room_to_gain for f in (plain, ablated)))
    assert ablated.ablation["against"].to_dict() == {"a": "mine", "b": "mine"}


@pytest.mark.parametrize("baseline", ["sas", "mlp"])
def test_another_baseline_is_tested_on_the_rows(make_run, baseline):
    run = make_run(1, {"knn": 0.2, "sas": 0.1}, folds=2, settings={"n_seeds": 2})
    found = findings(run, baseline=baseline, methods="knn")
    costs = Results.load(run).choices("table_0").pivot_table("cost", "row_id", "method")
    scenarios = Results.load(run).matrix("table_0").scenarios()
    costs["mlp"] = np.hstack([scenario.test.costs[:, 1] for scenario in scenarios])
    knn = found.leaderboard.loc["knn"]
    assert knn["mean"] == pytest.approx(100 * (1 - costs["knn"].sum() / costs[baseline].sum()))
    t = stats.ttest_rel(costs["knn"], costs[baseline]).statistic / 1.5**0.5  # two folds
    assert knn["p_value"] == pytest.approx(2 * stats.t.sf(abs(t), len(costs) - 1))


@pytest.mark.parametrize("datasets", [1, 8])
def test_a_pair_has_one_corrected_p_value(make_run, datasets):
    run = make_run(datasets, {"mine": 0.2, "knn": 0.1, "sas": 0.05, "random": 0.02})
    found = findings(run, focus="mine")
    (ranking,) = found.rankings
    pairs = ranking.pairs.set_index("second", append=True)["p_holm"]
    assert len(pairs) == 10
    assert pairs["mine", "single_best"] == found.leaderboard.loc["mine", "p_holm"]
    assert pairs["mine"].to_dict() == found.duels["p_holm"].to_dict()
    scores = found.scores.set_index(["dataset", "method"])["p_holm"]
    stored = pd.read_parquet(run / "gains.parquet").set_index(["dataset", "method"])["p_holm"]
    assert scores[stored.index].tolist() == stored.tolist()
    for dataset, row in ranking.room_to_gain.iterrows():
        assert row["p_holm"] == scores[dataset, row["best_selector"]]


def test_a_label_may_hold_commas(make_run):
    run = make_run(1, dict.fromkeys(["Mine(k=3, a=1)", "Mine", "knn"], 0.1))
    shown = board(run, methods="knn, Mine(k=3, a=1),").index
    assert set(shown) == {"knn", "Mine(k=3, a=1)", "single_best", "oracle"}


def test_spread_over_four_datasets_and_over_seeds(make_run):
    run = make_run(4, {"knn": 0.3}, settings={"n_seeds": 3})
    found, table = findings(run), Results.load(run).table.query("method == 'knn'")
    gains = table.pivot_table("improvement", "dataset", "seed")
    knn, interval = (
        found.leaderboard.loc["knn"],
        stats.ttest_1samp(gains.mean(axis=1), 0).confidence_interval(),
    )
    assert (knn["mean_low"], knn["mean_high"]) == pytest.approx(interval)
    spread = found.scores.query("method == 'knn'")["spread"]
    assert list(spread) == pytest.approx(list(table.groupby("dataset")["score"].std()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"focus": "KNN"}, "--focus cannot be 'KNN' in this run. Did you mean 'knn'"),
        ({"baseline": "oracle"}, "--baseline cannot be 'oracle'"),
        ({"methods": "knn, lasso"}, "--methods cannot be 'lasso'"),
        ({"focus": "knn", "baseline": "knn"}, "both focus and baseline"),
    ],
)
def test_a_bad_question(make_run, options, message):
    with pytest.raises(InputError, match=message):
        board(make_run(1, {"knn": 0.2}), **options)
