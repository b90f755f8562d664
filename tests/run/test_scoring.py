import numpy as np
import pandas as pd
import pytest
from support.plugins import Exact, LowGetsB
from support.running import run_quietly

from sas_openml import Results

# `a` is better on the training rows, and `b` on the test rows: errors 4, 2, 0, 2 and 1, 2, 3, 0.
PREDICTIONS = pd.DataFrame(
    {
        "x": [0, 1, 10, 20, 30, 40],
        "target": [0, 1, 10, 20, 30, 40],
        "split": ["train"] * 2 + ["test"] * 4,
        "prediction_a": [1, 2, 14, 18, 30, 42],
        "prediction_b": [2, 3, 11, 22, 27, 40],
    }
)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    out = tmp_path_factory.mktemp("scoring")
    results = run_quietly(out, predictions=PREDICTIONS, selectors=[LowGetsB, Exact])
    return results.table.set_index("method")


def test_choices_are_scored_against_the_single_best_of_the_training_rows(table):
    known = {  # errors 1, 2, 0, 2
        "cost": 1.25,
        "score": 1.25,
        "mae": 1.25,
        "rmse": 1.5,
        "r2": 1 - 2.25 / 125,
        "selection_accuracy": 0.75,
        "improvement": 37.5,
        "gap_closed": 0.6,
    }
    assert table.loc["LowGetsB", list(known)].to_dict() == pytest.approx(known)


def test_the_oracle_closes_the_gap_and_a_combiner_may_pass_it(table):
    assert table.at["oracle", "gap_closed"] == 1
    assert table.loc["Exact", ["improvement", "gap_closed"]].tolist() == [100, 1.6]
    assert np.isnan(table.at["Exact", "selection_accuracy"])


def test_with_nothing_to_gain_a_tie_is_zero_and_a_loss_is_undefined(tmp_path):
    flawless = PREDICTIONS.assign(prediction_a=PREDICTIONS["target"] + [1, 0, 0, 0, 0, 0])
    results = run_quietly(tmp_path, predictions=flawless, selectors=[LowGetsB, Exact])
    gains = results.table.set_index("method")[["improvement", "gap_closed"]]
    np.testing.assert_equal(gains.loc[["Exact", "LowGetsB"]].values, [[0, 0], [np.nan] * 2])


def test_folds_are_pooled_by_rows_and_a_failed_fold_leaves_no_score(tmp_path):
    table = pd.DataFrame(
        {
            "method": np.repeat(["single_best", "oracle", "good", "flaky"], 2),
            "n_test": [1, 3] * 4,
            "cost": [8, 4, 2, 2, 7, 3, 1, np.nan],
            "status": ["ok"] * 7 + ["timeout"],
        }
    ).assign(dataset="d", kind="selector", fit_seconds=0.0, predict_seconds=0.0)
    pooled = Results(tmp_path, table).per_dataset().set_index("method")
    assert pooled.loc["good", ["cost", "improvement"]].tolist() == [4, 20]
    assert pooled.loc["good", "gap_closed"] == pytest.approx(1 / 3)
    assert np.isnan(pooled.loc["flaky", "cost"])
    assert pooled.loc["flaky", "failed"] == 1
