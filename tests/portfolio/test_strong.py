"""The `strong` learners fit the run's loss, bear odd tables, and see no target they predict."""

import pickle

import numpy as np
import pandas as pd
import pytest
from support.learners import STRONG, WILD_ROW, fitted, mixed_table
from support.running import matrix_of

each_learner = pytest.mark.parametrize("name", STRONG)
QUICK = {
    "strong_lightgbm": {"most_rounds": 120},
    "strong_catboost": {"most_rounds": 120},
    "tabular_network": {"epochs": 12, "width": 32},
    "extra_trees": {"trees": 30},
    "gaussian_process": {"search_rows": 120},
}


def fit(name, X, y, **settings):
    return fitted(name, X, y, QUICK.get(name), **settings)


@each_learner
def test_learns_from_numbers_labels_and_gaps_and_answers_a_row_alone_as_in_a_batch(name):
    X, y = mixed_table(500)
    model = pickle.loads(pickle.dumps(fit(name, X[:400], y[:400] + 1e9)))
    found = model.predict(X[400:]) - 1e9
    assert np.abs(found - y[400:]).mean() < 0.4  # the median alone is off by 2
    assert model.predict(X[400:401]) - 1e9 == pytest.approx(found[:1], abs=1e-6)
    with pytest.warns(UserWarning):
        assert np.isfinite(model.predict(WILD_ROW)).all()


@each_learner
@pytest.mark.parametrize(
    ("loss", "expected"), [("absolute", np.log(2)), ("squared", 1), ("pinball:0.9", np.log(10))]
)
def test_finds_the_median_the_mean_or_the_quantile_of_skewed_noise(name, loss, expected):
    rng = np.random.default_rng(0)
    X, noise = rng.uniform(-1, 1, (600, 3)), rng.exponential(size=600)
    found = fit(name, X, X[:, 0] + noise, loss=loss).predict(X[:, [0, 2, 1]])
    # A rounded kink moves the median towards the mean, which must still lie outside.
    tolerance = {"absolute": 0.25, "squared": 0.1}.get(loss, 0.2)
    assert (found - X[:, 0]).mean() == pytest.approx(expected, rel=tolerance)


@each_learner
@pytest.mark.parametrize("protocol", ["crossfit", "refit"])
def test_survives_degenerate_tables(name, protocol):
    """Each of the two models sees half of the rows."""
    row = np.arange(48)
    for column, y in [
        (row[:4], row[:4]),
        (pd.Categorical(list("abcdefghii")), row[:10]),
        (row, 1e12 * (row == 3)),
        (1.0 * (row == 3), row),
        (np.where(row % 2, None, "a"), np.exp(row / 2)),
    ]:
        X = pd.DataFrame({0: column, 1: np.where(np.arange(len(y)), np.nan, 1)})
        model = fit(name, X, y, selector="single_best", protocol=protocol, inner_folds=2)
        assert np.abs(model.predict(X)).max() <= 10 * y.max()


@each_learner
def test_a_timestamp_is_learnt_from_and_one_wild_target_spoils_little(name):
    x = np.linspace(0, 1, 150)
    y = np.where(np.arange(150) == 5, -1e12, x)
    found = fit(name, 1.7e9 + x[:, None], y).predict(1.7e9 + x[:, None])
    assert np.median(np.abs(found - x)) < 0.15  # the median alone is off by 0.25


def test_a_skewed_target_is_bent_only_where_that_helps():
    X = np.random.default_rng(0).uniform(-1, 1, (500, 3))

    def answers(y, **entry):
        return fitted({"name": "splines"} | entry, X, y).predict(X)

    # Only its logarithm is additive.
    product = np.exp(X.sum(axis=1))
    assert answers(product) == pytest.approx(product, rel=0.01)
    assert answers(product, scale_target=False) != pytest.approx(product, rel=0.5)
    total = 10 * np.maximum(X[:, 0] - 0.6, 0) + X[:, 1] / 4
    np.testing.assert_array_equal(answers(total), answers(total, scale_target=False))


def test_a_rows_own_target_takes_no_part_in_its_prediction(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 2)), columns=["a", "b"])
    portfolio = [{"name": name, "params": QUICK.get(name, {})} for name in STRONG]

    def selectors_rows(y):
        tables = {"frame": frame.assign(y=y), "target": "y"}
        settings = {"folds": 1, "protocol": "holdout", "learner_rows": 40, "clip": False}
        matrix = matrix_of(tmp_path, tables=tables, portfolio=portfolio, **settings)
        return matrix.folds[0].scenario.train

    y = rng.lognormal(size=60)
    before = selectors_rows(y)
    after = selectors_rows(y + 100 * np.isin(np.arange(60), before.row_ids))
    assert after.target == pytest.approx(before.target + 100)
    assert before.predictions.shape == (8, len(STRONG))
    np.testing.assert_array_equal(after.predictions, before.predictions)


@each_learner
@pytest.mark.parametrize("loss", ["absolute", "log_loss"])
def test_a_refit_learns_from_numbers_labels_and_gaps(name, loss):
    X, y = mixed_table(400)
    target = y if loss == "absolute" else np.digitize(y, [0, 3])
    settings = {"loss": loss, "protocol": "refit", "inner_folds": 3}
    model = fitted(name, X[:300], target[:300], **settings)
    errors = pickle.loads(pickle.dumps(model)).predict(X[300:]) - target[300:]
    assert np.abs(errors).mean() < (0.4 if loss == "absolute" else 0.15)


@pytest.mark.parametrize("has_classes", [False, True])
def test_under_refit_no_learner_seems_to_foresee_noise(tmp_path, has_classes):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(500, 13)), columns=[*"abcdefghijkl", "y"])
    if has_classes:
        frame["y"] = np.where(frame["y"] > 0, "up", "down")
    settings = {"folds": 1, "protocol": "refit", "inner_folds": 3, "portfolio": "strong"}
    matrix = matrix_of(tmp_path, tables={"frame": frame, "target": "y"}, **settings)
    rows = matrix.folds[0].scenario.train
    by_chance = np.log(2) if has_classes else np.abs(rows.target - np.median(rows.target)).mean()
    assert rows.costs.shape[1] == len(STRONG)
    assert rows.costs.mean(axis=0).min() > 0.98 * by_chance


def test_the_gaussian_process_follows_a_column_that_acts_by_ratios():
    rng = np.random.default_rng(1)
    X = np.column_stack([np.exp(rng.uniform(0, 6, 400)), rng.exponential(size=400)])
    y = np.sin(2 * np.log(X[:, 0])) + X[:, 1]
    X[:300:100, 1] = np.nan
    model = fit("gaussian_process", X[:300], y[:300])
    assert np.abs(model.predict(X[300:]) - y[300:]).mean() < 0.04  # 0.1 without the logarithm
    assert np.isfinite(model.predict(np.array([[-1e300, 1e300], [0, np.nan]]))).all()
