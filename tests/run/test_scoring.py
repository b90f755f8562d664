import numpy as np
import pandas as pd
import pytest

from sas_openml._core.scenario import Rows, Scenario
from sas_openml._core.scores import gap_closed, improvement, per_dataset
from sas_openml._run.judging.scoring import judge, oracle_choices


def rows(target, predictions):
    n_rows = len(target)
    return Rows.from_predictions(
        np.zeros((n_rows, 1)),
        np.array(target, float),
        np.array(predictions, float),
        np.arange(n_rows),
    )


# `a` is better on the training rows, and `b` on the test rows: errors 4, 2, 0, 2 and 1, 2, 3, 0.
SCENARIO = Scenario(
    0,
    0,
    ("a", "b"),
    ("x",),
    train=rows([0, 0], [[1, 2], [1, 2]]),
    test=rows([10, 20, 30, 40], [[14, 11], [18, 22], [30, 27], [42, 40]]),
)


def test_choices_are_scored_against_the_single_best_of_the_training_rows():
    metrics = judge(SCENARIO, choices=np.array([1, 1, 0, 0])).metrics  # errors 1, 2, 0, 2
    assert metrics == pytest.approx(
        {
            "cost": 1.25,
            "score": 1.25,
            "mae": 1.25,
            "rmse": 1.5,
            "r2": 1 - 2.25 / 125,
            "selection_accuracy": 0.75,
            "improvement": 37.5,
            "gap_closed": 0.6,
        }
    )


def test_the_oracle_closes_the_gap_and_a_combiner_may_pass_it():
    assert judge(SCENARIO, choices=oracle_choices(SCENARIO)).metrics["gap_closed"] == 1
    exact = judge(SCENARIO, predictions=SCENARIO.test.target).metrics
    assert (exact["improvement"], exact["gap_closed"]) == (100, 1.6)
    assert "selection_accuracy" not in exact


def test_with_nothing_to_gain_a_tie_is_zero_and_a_loss_is_undefined():
    np.testing.assert_equal(gap_closed([2, 3], 2, 2), [0, np.nan])
    np.testing.assert_equal(improvement([0, 1], 0), [0, np.nan])


def test_a_measure_to_maximise_improves_upward():
    assert improvement(-0.9, -0.8) == pytest.approx(12.5)


def test_folds_are_pooled_by_rows_and_a_failed_fold_leaves_no_score():
    table = pd.DataFrame(
        {
            "method": np.repeat(["single_best", "oracle", "good", "flaky"], 2),
            "n_test": [1, 3] * 4,
            "cost": [8, 4, 2, 2, 7, 3, 1, np.nan],
            "status": ["ok"] * 7 + ["timeout"],
        }
    ).assign(dataset="d", kind="selector", fit_seconds=0.0, predict_seconds=0.0)
    pooled = per_dataset(table).set_index("method")
    assert pooled.loc["good", ["cost", "improvement"]].tolist() == [4, 20]
    assert pooled.loc["good", "gap_closed"] == pytest.approx(1 / 3)
    assert np.isnan(pooled.loc["flaky", "cost"])
    assert pooled.loc["flaky", "failed"] == 1
