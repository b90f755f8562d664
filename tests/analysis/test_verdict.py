"""The opening sentences, against runs whose outcome is planned."""

import pandas as pd
import pytest

from sas_openml import Results
from sas_openml._analysis import findings_of
from sas_openml._core.loss import SQUARED


def opening(*runs, **options):
    found = findings_of(runs, **options)
    return found.headline, " ".join([*found.verdict, *found.notes])


def mean_gain(run, method):
    """Worked out apart from the report, for a run with one fold."""
    costs = Results.load(run).table.pivot(index="dataset", columns="method", values="cost")
    return (100 * (1 - costs[method] / costs["single_best"])).mean()


def test_a_clear_winner(make_run):
    run = make_run(9, {"knn": 0.5, "sas": -0.5, "stacking": 0.95})
    headline, text = opening(run)
    assert headline == "Yes: knn beat the single best learner by more than chance can explain."
    assert f"knn, was {mean_gain(run, 'knn'):.1f}% better than the single best learner" in text
    assert "It won on 9 of 9 datasets." in text
    assert "Significantly worse than the single best learner: sas." in text
    assert "Of the top two, knn is significantly better than sas" in text
    assert "The best combiner, stacking," in text and "beat knn on 9 of 9 datasets" in text
    assert f"SAS as published (sas) was {-mean_gain(run, 'sas'):.1f}% worse" in text
    assert f"it gains {mean_gain(run, 'oracle'):.1f}% over the single best on average" in text
    assert "On 9 of 9 datasets, the selector that did best there" in text


def test_losing_significantly_is_no_yes(make_run):
    headline, text = opening(make_run(8, {"knn": -0.3, "stacking": 0.9}))
    assert headline.startswith("No selector beat the single best")
    assert "It won on 0 of 8 datasets and lost on 8; its worst score was on table_" in text
    assert "On none of 8 datasets" in text


@pytest.mark.parametrize(("datasets", "has_verdict"), [(5, False), (6, False), (7, True)])
def test_a_verdict_needs_enough_datasets_to_pass_holm(make_run, datasets, has_verdict):
    # Two tests need p < 0.025, and winning everywhere gives p = 2 / 2 ** datasets.
    headline, text = opening(make_run(datasets, {"knn": 0.6, "pairwise": 0.3}))
    assert headline.startswith("Yes: 2 of 2 selectors") == has_verdict
    assert ("too few datasets" in headline) == ("at least 7 datasets" in text) != has_verdict
    assert ("Significantly" in text) == has_verdict


def test_one_dataset_gives_its_own_result(make_run):
    run = make_run(1, {"knn": 0.5}, rows=300)
    headline, _ = opening(run)
    assert headline == (
        f"The best selector, knn, was {mean_gain(run, 'knn'):.1f}% better than the single best "
        "learner (lasso), which is more than chance can explain (p < 0.001). One dataset is too "
        "few for a general verdict."
    )
    assert "no more than chance can explain" in opening(make_run(1, {"knn": 0.03}))[0]


def test_the_headline_says_when_more_rows_beat_selection(make_run):
    headline, text = opening(make_run(7, {"knn": 0.3, "single_best_all_rows": 0.9}))
    assert headline.startswith("Yes: knn beat") and "(single_best_all_rows) did better" in headline
    assert "(single_best_all_rows) was" in text and "beat knn on 7 of 7" in text


def test_a_failure_is_counted_and_loses(make_run):
    _, text = opening(make_run(7, {"knn": 0.5}, failures={("table_2", "knn")}))
    assert "over the 6 datasets where it has a score" in text
    assert "won on 6 of 7 datasets and lost on 1 (1 by failing)" in text
    assert "1 of 42 units failed" in text


def test_a_partial_run_says_so(make_run):
    run = make_run(3, {"knn": 0.5}, folds=2, finished={"table_1": 1, "table_2": 0})
    _, text = opening(run)
    assert "3 of 6 folds have finished" in text
    assert "Left out for lack of a score: 1 of 3 datasets" in text


def test_nothing_to_gain(make_run):
    run = make_run(2, {"knn": 0.5}, learners=("lasso",))
    headline, text = opening(run)
    assert "was level with the single best" in headline
    assert "the single best equals the oracle" in text
    assert list(findings_of([run]).leaderboard["gap_closed"]) == [0, 0, 0]


def test_a_single_best_without_error(make_run):
    path = (run := make_run(2, {"knn": -0.5})) / "results.parquet"
    table = pd.read_parquet(path)
    table.loc[(table["dataset"] == "table_0") & (table["method"] != "knn"), "cost"] = 0.0
    table.to_parquet(path)
    _, text = opening(run)
    assert "lost on 2" in text and "cost is zero on 1 dataset" in text


def test_no_selector(make_run):
    headline, text = opening(make_run(2, {"average": 0.5}))
    assert headline.startswith("No selector has a score")
    assert "The best combiner, average," in text


def test_the_words_follow_the_loss(make_run):
    run = make_run(1, {"knn": 0.5}, loss=SQUARED, folds=2)
    found = findings_of([run])
    assert "Scores are the RMSE, and improvements are in the mean squared error." in found.notes
    rows = Results.load(run).choices("table_0").query("method == 'knn'")
    rmse = ((rows["prediction"] - rows["truth"]) ** 2).mean() ** 0.5
    assert found.scores.set_index("method").loc["knn", "score"] == pytest.approx(rmse)


def test_all_rows_is_named_even_where_it_failed(make_run):
    name = "single_best_all_rows"
    _, text = opening(make_run(1, {"knn": 0.3, name: 0.1}, failures={("table_0", name)}))
    assert "(single_best_all_rows) has no score" in text


def test_the_verdict_is_about_the_focus(make_run):
    skills = {"knn": 0.9, "mine": 0.5, "mine k=1": 0.1, "random": -0.5}
    run = make_run(8, skills, records={"mine k=1": {"variant_of": "mine"}})
    headline, text = opening(run, focus="mine")
    assert headline == "Yes: mine beat the single best learner by more than chance can explain."
    assert "mine is significantly better than random (+" in text
    assert "mine is significantly worse than knn (" in text
    assert "Variants that are significantly worse than mine: mine k=1 (" in text
    headline, text = opening(run, focus="mine", baseline="knn", methods=[])
    assert headline == "mine did not beat knn by more than chance can explain."
    assert "left out of this comparison and of its corrections: mine k=1 and random" in text


def test_a_users_selector_is_named_without_a_focus(make_run):
    _, text = opening(make_run(2, {"knn": 0.9, "m": 0.1}, records={"m": {"name": "my:Selector"}}))
    assert "The added selector (m) was" in text and "lost to knn on 2 of 2" in text
