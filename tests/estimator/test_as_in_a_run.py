"""`fit` treats its rows and learners as a run does, or says why it cannot."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import FitFailedWarning
from support.problems import QUICK_TREE
from support.running import command, matrix_of, run_quietly

from sas_openml import InputError, SelectorRegressor

X = np.linspace(-2, 2, 60)[:, None]
Y = np.exp(2 * X[:, 0])  # a straight line through this falls below 0


def log_error(target, predictions):
    return np.abs(np.log(target) - np.log(predictions))


def fitted(portfolio):
    return SelectorRegressor("knn", portfolio, loss=log_error, clip=False, random_state=0).fit(X, Y)


def test_a_learner_that_the_loss_cannot_judge_is_left_out():
    with pytest.warns(FitFailedWarning, match=r"lasso \(its log error is infinite") as warnings:
        model = fitted(["lasso", QUICK_TREE])
    assert model.learners_ == ["tree"]
    assert model.predict(X).min() > 0
    assert [one.filename for one in warnings if one.category is FitFailedWarning] == [__file__]


def test_a_portfolio_that_the_loss_cannot_judge_is_refused():
    with pytest.raises(InputError, match=r"every learner failed: lasso \(its log error"):
        fitted(["lasso"])


def test_no_model_is_made_of_texts_that_a_frozen_matrix_holds_only_as_numbers(tmp_path, capsys):
    words = np.random.default_rng(0).choice(list("abcdefghijkl"), (len(Y), 9))
    table = pd.DataFrame({"x": X[:, 0], "remark": [" ".join(row) for row in words], "y": Y})
    source = {"frame": table, "target": "y"}
    matrix = matrix_of(tmp_path / "first", tables=source, portfolio=[QUICK_TREE])
    run_quietly(tmp_path / "run", matrix=matrix.save(tmp_path / "matrix"), selectors="knn")

    assert command("fit", tmp_path / "run", "--method", "knn", "--to", tmp_path / "model") == 2
    assert "holds the free text of 'remark' only as numbers" in capsys.readouterr().err
    assert not (tmp_path / "model").exists()
