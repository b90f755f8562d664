"""No number depends on which fold ends first."""

import json

import pandas as pd
from support.problems import curved_table
from support.running import computed, run_quietly

SETTINGS = {
    "tables": {"frame": curved_table(), "target": "y", "name": "curved"},
    "portfolio": "lasso,sgd",
    "selectors": "knn",
}


def test_a_fold_that_is_ready_before_the_first_gets_the_same_price_curve(tmp_path):
    def curves():
        return pd.read_parquet(tmp_path / "price_curves.parquet").drop(columns="serve_seconds")

    run_quietly(tmp_path, **SETTINGS)
    in_order = curves()
    weights = in_order.groupby("fold")["weight"].agg(list)
    assert len(weights[0]) > 1 and weights[0] == weights[1]

    # The store now has all of the second fold, and lacks a learner of the first.
    first_fold = json.loads((tmp_path / "run.json").read_text())["datasets"]["curved"]["folds"][0]
    (lasso,) = tmp_path.glob(f"store/*/{first_fold['columns']['lasso']}.npz")
    lasso.unlink()
    n_before = len(computed(tmp_path))
    run_quietly(tmp_path, **SETTINGS)
    assert computed(tmp_path)[n_before:] == ["curved fold 0, lasso"]
    pd.testing.assert_frame_equal(curves(), in_order, check_exact=True)
