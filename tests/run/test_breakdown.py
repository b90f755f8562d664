"""A selector's gain, split by the learner that it chose."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.logs import log_of, prompts
from support.misbehaving import FailsOnLarge
from support.plugins import Exact, LowGetsB, Scripted
from support.problems import classified, planted_predictions
from support.running import run_quietly

from sas_openml import InputError, Results

PARTS = ["share", "won", "lost", "improvement"]
STORED = sorted((Path(__file__).parents[1] / "stored").glob("format-*.zip"))


def assert_adds_up(results):
    sums = results.breakdown().groupby(["dataset", "method"])[PARTS].sum()
    scores = results.per_dataset().set_index(["dataset", "method"]).drop("single_best", level=1)
    reported = scores.loc[scores["kind"].isin(["selector", "oracle"]), "improvement"]
    assert sums["improvement"].to_dict() == pytest.approx(reported.to_dict(), rel=1e-10)
    assert reported.abs().sum() > 0
    np.testing.assert_allclose(sums["share"], 1)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """`a` is the single best. Its test errors are 4, 1, 0 and 3, and those of `b` 1, 2, 3 and 0."""
    predictions = pd.DataFrame(
        {
            "x": [0, 1, 10, 20, 30, 40],
            "target": [0, 1, 10, 20, 30, 40],
            "split": ["train"] * 2 + ["test"] * 4,
            "prediction_a": [1, 2, 14, 19, 30, 43],
            "prediction_b": [2, 3, 11, 22, 27, 40],
        }
    )
    out = tmp_path_factory.mktemp("small")
    return run_quietly(out, predictions=predictions, selectors=[LowGetsB, Exact])


def test_each_learner_has_its_share_and_what_its_rows_won_and_lost(small):
    parts = small.breakdown(method="LowGetsB").set_index("learner")
    assert parts.loc["a", PARTS].tolist() == [0.5, 0, 0, 0]
    assert parts.loc["b", PARTS].tolist() == [0.5, 100 * 3 / 8, -100 * 1 / 8, 25]


def test_a_combiner_and_a_wrong_name_are_refused(small):
    with pytest.raises(InputError, match="'Exact' is no selector"):
        small.breakdown(method="Exact")
    with pytest.raises(InputError, match="no dataset 'other'"):
        small.breakdown("other")


def test_the_parts_add_up_under_squared_error_and_several_seeds(tmp_path):
    settings = {"selectors": "random,knn", "loss": "squared", "n_seeds": 2}
    assert_adds_up(run_quietly(tmp_path, predictions=planted_predictions(), **settings))


def test_the_parts_add_up_for_classes(tmp_path):
    X, y, chances = classified(200)
    columns = {f"prediction_m{a}_{c}": chances[:, a, c] for a in range(3) for c in range(3)}
    table = pd.DataFrame({"x": X[:, 0], "target": y, "split": ["train", "test"] * 100} | columns)
    assert_adds_up(run_quietly(tmp_path, predictions=table, selectors="random,knn"))


def test_the_parts_add_up_over_unequal_folds_where_higher_is_better(tmp_path):
    log = log_of(prompts(61)).drop(columns="text")
    results = run_quietly(tmp_path, log=log, selectors="random,knn", folds=3, n_seeds=2)
    assert_adds_up(results)
    assert set(results.breakdown()["improvement_unit"]) == {"score"}


def test_a_schedule_counts_even_where_the_single_best_is_chosen(tmp_path):
    instances = pd.DataFrame({"instance": range(60), "size": np.arange(60) % 3})
    quick = instances.assign(algorithm="quick", cost=["1", "timeout"] * 30)
    steady = instances.assign(algorithm="steady", cost="200")
    settings = {"cutoff": 1000, "presolve": True, "selectors": "ridge"}
    results = run_quietly(tmp_path, log=pd.concat([quick, steady]), **settings)
    assert_adds_up(results)
    (part,) = results.breakdown(method="ridge").itertuples()
    assert part.learner == "steady"
    assert part.won == pytest.approx(100 * 0.5 * 199 / 200) and part.lost < 0


def test_a_selector_that_failed_on_one_fold_has_no_parts(tmp_path):
    log = log_of(prompts(106)).query("algorithm != 'medium'").drop(columns="text")
    results = run_quietly(tmp_path, log=log, selectors=[FailsOnLarge, Scripted], folds=3)
    assert 0 < len(results.failures) < 3
    assert set(results.breakdown()["method"]) == {"Scripted", "oracle"}


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.stem)
def test_the_parts_add_up_in_the_folders_of_earlier_releases(stored, tmp_path):
    shutil.unpack_archive(stored, tmp_path)
    assert_adds_up(Results.load(tmp_path))
