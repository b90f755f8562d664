"""Which rows a learner sees, told by a learner that predicts their mean."""

import numpy as np
import pandas as pd
import pytest
from support.learners import FREQUENCIES, MEAN, fitted
from support.running import matrix_of, run_quietly

from sas_openml import InputError

DAYS = np.arange(18)
TABLE = {"frame": pd.DataFrame({"day": DAYS, "y": 10.0 * DAYS}), "target": "y"}
IN_TIME = TABLE | {"time": "day"}
"""Its first fold has the targets 0, 10, ... 50 to train on."""


@pytest.fixture
def first_fold(tmp_path):
    def first_fold(tables, learner=MEAN, **settings):
        return matrix_of(tmp_path, tables=tables, portfolio=[learner], **settings).scenarios()[0]

    return first_fold


def test_crossfit_predicts_each_row_without_it_and_test_rows_by_the_mean_of_the_models(first_fold):
    fold = first_fold(TABLE, protocol="crossfit", inner_folds=9)
    seen = fold.train.target
    np.testing.assert_allclose(fold.train.predictions[:, 0], (seen.sum() - seen) / 8)
    np.testing.assert_allclose(fold.test.predictions, seen.mean())


def test_refit_predicts_each_row_without_it_and_test_rows_by_a_model_of_all_rows(first_fold):
    median = MEAN | {"params": {"strategy": "median"}}
    squares = TABLE | {"frame": pd.DataFrame({"day": DAYS, "y": DAYS**2.0})}
    fold = first_fold(squares, median, protocol="refit", inner_folds=9)
    seen = fold.train.target
    others = [np.median(np.delete(seen, row)) for row in range(len(seen))]
    np.testing.assert_allclose(fold.train.predictions[:, 0], others)
    np.testing.assert_allclose(fold.test.predictions, np.median(seen))


@pytest.mark.parametrize("rare_rows", [1, 10])
def test_refit_answers_classes_from_all_rows_though_an_inner_fold_may_lack_one(rare_rows):
    y = np.repeat(["a", "b", "c"], [40 - rare_rows, 20, rare_rows])
    X = np.arange(60.0)[:, None] ** 2
    model = fitted(FREQUENCIES, X, y, loss="log_loss", protocol="refit", inner_folds=3)
    expected = np.array([40 - rare_rows, 20, rare_rows]) / 60
    assert model.predict_proba(X[:1])[0] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("size", [2, 1 / 3])
def test_holdout_gives_the_selectors_the_rows_that_learners_did_not_see(first_fold, size):
    fold = first_fold(IN_TIME, protocol="holdout", learner_rows=size)
    assert fold.train.row_ids.tolist() == [2, 3, 4, 5]
    np.testing.assert_allclose([*fold.train.predictions, *fold.test.predictions], 5)


def test_holdout_leaves_the_selectors_their_share_of_each_class(first_fold):
    frame = pd.DataFrame({"x": np.arange(100) ** 2, "y": ["a"] * 80 + ["b"] * 20})
    fold = first_fold(TABLE | {"frame": frame}, FREQUENCIES, protocol="holdout", learner_rows=40)
    assert np.bincount(fold.train.target.astype(int)).tolist() == [8, 2]


def test_holdout_must_leave_rows_for_the_selectors():
    with pytest.raises(InputError, match="asks for 50 of 6"):
        fitted(MEAN, np.eye(6), np.arange(6), protocol="holdout", learner_rows=50)


@pytest.mark.parametrize(("clip", "expected"), [(True, 50), (False, 1000)])
def test_predictions_are_clipped_to_the_training_targets(clip, expected):
    line = fitted("sklearn.linear_model.LinearRegression", DAYS[:6, None], 10 * DAYS[:6], clip=clip)
    assert line.predict([[100]]) == pytest.approx([expected])


def test_in_time_order_test_rows_get_one_model_of_all_training_rows(first_fold):
    fold = first_fold(IN_TIME)
    np.testing.assert_allclose(fold.train.predictions[:, 0], [5, 5, 15, 15])
    np.testing.assert_allclose(fold.test.predictions, 25)


def test_in_time_order_a_refit_on_all_rows_changes_nothing(tmp_path):
    forest = {"name": "random_forest", "params": {"n_estimators": 5}}
    results = run_quietly(
        tmp_path,
        tables=IN_TIME,
        portfolio=[forest],
        selectors="single_best_all_rows",
        protocol="crossfit",
    )
    costs = results.table.groupby("method")["cost"].agg(list)
    assert costs["single_best_all_rows"] == costs["single_best"]


def test_on_a_drifting_table_test_rows_do_not_get_a_model_that_lacks_the_latest_rows(first_fold):
    fold = first_fold(IN_TIME, "sklearn.tree.DecisionTreeRegressor")
    np.testing.assert_allclose(fold.test.predictions, 50)
