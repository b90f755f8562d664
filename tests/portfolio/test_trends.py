"""A trend is followed beyond the training rows, and an outlying row gets no wild answer."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.learners import STRONG, fitted
from support.running import command, run_quietly

pytestmark = pytest.mark.filterwarnings("ignore:.*far outside its training range")
LINE = "sklearn.linear_model.LinearRegression"
MADE_UP = Path(__file__).parents[1] / "misread" / "made_up"
QUICK = {"tabular_network": {"epochs": 5, "width": 16}, "gaussian_process": {"search_rows": 80}}


def test_a_run_in_time_order_errs_by_the_noise_alone(tmp_path):
    table = {"path": MADE_UP / "trend.csv", "target": "y", "time": "date"}
    results = run_quietly(tmp_path, tables=table, portfolio=["splines", "extra_trees"], folds=3)
    costs = results.table.groupby("method")["cost"].mean()
    assert 2 < costs["single_best"] < 3  # the noise gives 2.4, and clipping gave 47


@pytest.mark.parametrize("flags", [["--time", "date"], []])
@pytest.mark.parametrize("learner", ["splines", LINE])
def test_a_model_follows_the_trend_into_later_rows(tmp_path, learner, flags):
    model = tmp_path / "model"
    answers = tmp_path / "p.csv"
    later = MADE_UP / "trend_new.csv"
    source = ["--table", str(MADE_UP / "trend.csv"), "--target", "y", *flags]
    method = ["--portfolio", learner, "--method", "single_best"]
    assert command("fit", *source, *method, "--to", model) == 0
    assert command("predict", model, later, "--to", answers) == 0
    errors = pd.read_csv(answers)["prediction"] - pd.read_csv(later)["y"]
    assert errors.abs().mean() < (3 if learner == "splines" else 20)


@pytest.mark.parametrize("name", [*STRONG, LINE])
def test_a_falling_trend_is_followed_for_years_in_shuffled_rows(name):
    rng = np.random.default_rng(0)
    days, other = 19_000.0 + rng.permutation(200), rng.normal(size=200)
    y = 500 - 0.5 * (days - 19_000) + other + rng.normal(0, 0.3, 200)
    model = fitted(name, np.column_stack([days, other]), y, QUICK.get(name), clip=True)
    assert model.predict([[21_000, 0]]) == pytest.approx([-500], abs=5)
    assert 390 < model.predict([[1e9, 0]])[0] <= y.max()  # which is a mistake, and no future


@pytest.mark.parametrize("name", ["splines", LINE])
@pytest.mark.parametrize("kind", ["normal", "uniform", "exponential"])
def test_an_outlying_row_is_answered_within_the_targets_range(name, kind):
    x = getattr(np.random.default_rng(0), kind)(size=(200, 1))
    y = 3 * x[:, 0]
    found = fitted(name, x, y, clip=True).predict([[10 * x.max()], [-1e6]])
    assert (y.min() <= found).all() and (found <= y.max()).all()


def test_a_rise_that_has_levelled_off_is_not_carried_on():
    days = np.arange(200.0)
    y = np.minimum(days, 100) + np.random.default_rng(0).normal(size=200)
    assert fitted(LINE, days[:, None], y, clip=True).predict([[400]]) == pytest.approx([y.max()])


def test_a_trend_that_is_weak_beside_the_noise_is_followed():
    days = np.arange(600.0)
    y = days / 200 + np.random.default_rng(0).normal(size=600)
    model = fitted("splines", days[:, None], y, clip=True)
    assert model.predict([[3000]]) == pytest.approx([15], abs=1.5)


def test_a_line_that_is_only_the_mean_of_an_interaction_is_left_in_the_target():
    X = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    y = X[:, 0] * (X[:, 1] > 0)
    found = fitted("extra_trees", X, y).predict([[-0.97, -0.5], [0.97, -0.5], [1.5, -0.5]])
    assert found == pytest.approx(0, abs=1e-6)


def test_an_exact_line_is_learnt():
    days = np.arange(33.0)
    model = fitted("strong_catboost", days[:, None], 2 * days, clip=True)
    assert model.predict([[100]]) == pytest.approx([200])


@pytest.mark.parametrize(("flag", "expected"), [("--clip", 6), ("--no-clip", 3000)])
def test_fit_takes_the_flag(tmp_path, monkeypatch, flag, expected):
    monkeypatch.chdir(tmp_path)
    x = np.geomspace(0.01, 2, 40)[np.random.default_rng(0).permutation(40)]
    pd.DataFrame({"x": x, "y": 3 * x + 1e-3 * np.sin(np.arange(40))}).to_csv("t.csv", index=False)
    Path("new.csv").write_text("x\n1000\n")
    fit = f"fit --table t.csv --target y --portfolio {LINE} --method single_best --to model {flag}"
    assert command(*fit.split()) == 0
    assert command("predict", "model", "new.csv", "--to", "p.csv", "--allow-odd-columns") == 0
    assert pd.read_csv("p.csv")["prediction"][0] == pytest.approx(expected, rel=0.01)
