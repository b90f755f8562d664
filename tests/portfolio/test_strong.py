import pickle

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from sas_openml import InputError
from sas_openml._config.entry import Entry
from sas_openml._config.spaces import plain
from sas_openml._core.loss import ABSOLUTE, SQUARED, pinball
from sas_openml._core.splits import Splitter
from sas_openml._core.task import Regression
from sas_openml._portfolio import PORTFOLIOS, Training, TrainingProtocol, resolve_learner
from sas_openml._portfolio.learner import Sample
from sas_openml._portfolio.strong.base import best_scale
from sas_openml._portfolio.strong.linear import Ridge
from sas_openml._portfolio.strong.process import surprise

each_learner = pytest.mark.parametrize("name", PORTFOLIOS["strong"])
QUICK = {"epochs": 12, "width": 32, "most_rounds": 120, "trees": 30, "search_rows": 120}


def quick(name, **params):
    spec = resolve_learner(Entry(name=name, label=name, params=params), Regression())
    return spec.with_params({key: QUICK[key] for key in QUICK.keys() & spec.defaults.keys()})


def fit(spec, X, y, categorical=(), loss=ABSOLUTE):
    training = Training(X, y, list(categorical), Splitter(len(y)), loss, clip=False)
    return training.fit(spec, np.arange(len(y)), seed=0)


def sample_of(X, y, splitter=None):
    return Sample(X, y, [], splitter or Splitter(len(y)), ABSOLUTE, seed=0, threads=1)


@each_learner
def test_learns_from_numbers_labels_and_gaps_and_answers_a_row_alone_as_in_a_batch(name):
    rng = np.random.default_rng(0)
    x, label = rng.uniform(-1, 1, 500), rng.choice([0, 1, 2, np.nan], 500)
    gappy = np.where(rng.random(500) < 0.3, np.nan, rng.normal(size=500))
    X, y = np.column_stack([x, label, gappy, np.full(500, np.nan)]), 3 * x + 4 * (label == 1)
    model = pickle.loads(pickle.dumps(fit(quick(name), X[:400], y[:400] + 1e9, [1])))
    found = model.predict(X[400:]) - 1e9
    assert np.abs(found - y[400:]).mean() < 0.4  # the median alone is off by 2
    assert model.predict(X[400:401]) - 1e9 == pytest.approx(found[:1], abs=1e-6)
    assert np.isfinite(model.predict(np.array([[1e300, 7, -1e300, 2.0]]))).all()


@each_learner
@pytest.mark.parametrize(
    ("loss", "expected"), [(ABSOLUTE, np.log(2)), (SQUARED, 1), (pinball(0.9), np.log(10))]
)
def test_finds_the_median_the_mean_or_the_quantile_of_skewed_noise(name, loss, expected):
    rng = np.random.default_rng(0)
    X, noise = rng.uniform(-1, 1, (600, 3)), rng.exponential(size=600)
    found = fit(quick(name), X, X[:, 0] + noise, loss=loss).predict(X[:, [0, 2, 1]])
    assert (found - X[:, 0]).mean() == pytest.approx(expected, rel=0.2 if expected != 1 else 0.1)


@each_learner
def test_survives_degenerate_tables(name):
    x = np.arange(24.0)[:, None]
    only_gaps_differ = np.where(x % 2, np.nan, 1.0)
    for X, y, labels in [
        (x[:2], x[:2, 0], []),
        (x[:5], x[:5, 0], [0]),
        (x, 1e12 * (x[:, 0] == 3), []),
        (x == 3, x[:, 0], []),
        (only_gaps_differ, np.exp(x[:, 0]), [0]),
    ]:
        found = fit(quick(name), X * 1.0, y, labels).predict(X * 1.0)
        assert np.abs(found).max() <= 10 * y.max()


@each_learner
def test_a_timestamp_is_learnt_from_and_one_wild_target_spoils_little(name):
    x = np.linspace(0, 1, 150)
    y = np.where(np.arange(150) == 5, -1e12, x)
    found = fit(quick(name), 1.7e9 + x[:, None], y).predict(1.7e9 + x[:, None])
    assert np.median(np.abs(found - x)) < 0.15  # the median alone is off by 0.25


@each_learner
def test_a_rows_own_target_takes_no_part_in_its_prediction(name):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 2)), rng.lognormal(size=60)
    seen, unseen = TrainingProtocol("crossfit", 3).parts(Splitter(60), seed=0)[0]
    changed = y.copy()
    changed[unseen] += 100
    found = [
        Training(X, target, [], Splitter(60), clip=False).fit(quick(name), seen, 0).predict(X)
        for target in (y, changed)
    ]
    np.testing.assert_array_equal(*found)


@each_learner
def test_every_parameter_of_the_space_is_accepted(name):
    space = quick(name).space()
    space.seed(0)
    params = plain(dict(space.sample_configuration()))
    assert (
        resolve_learner(Entry(name=name, label=name, params=params), Regression()).params == params
    )


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"leafs": 3}, "Did you mean 'leaves'"),
        ({"leaves": 2.5}, "leaves must be a whole number above 0"),
        ({"row_share": 2}, "above 0 and at most 1"),
    ],
)
def test_a_bad_parameter_is_named(params, message):
    with pytest.raises(InputError, match=message):
        quick("strong_lightgbm", **params)


def test_a_skewed_target_is_bent_only_where_that_helps():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (500, 3))
    product, total = np.exp(X.sum(axis=1)), 10 * (X[:, 0] > 0.6) * (X[:, 0] - 0.6) + X[:, 1] / 4
    assert best_scale(sample_of(X, total)).power == 1
    scale = best_scale(sample_of(X, product))
    assert scale.power == 0
    np.testing.assert_allclose(scale.back(scale.forward(product)), product)


def test_stopping_rows_are_the_latest_and_keep_groups_whole():
    rows = np.arange(20)
    in_time = sample_of(rows[:, None] * 1.0, rows * 1.0, Splitter(20, times=rows))
    assert list(in_time.stopping_split()[1].y) == [16, 17, 18, 19]
    grouped = sample_of(in_time.X, rows // 4 * 1.0, Splitter(20, groups=rows // 4))
    train, check = grouped.stopping_split()
    assert not {*train.y} & {*check.y}


def test_ridges_left_out_residuals_are_those_of_refitting():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12, 2))
    y = X @ [100, 200] + 5 + rng.normal(size=12)
    slopes, intercept, residuals = Ridge(X).fit(y)
    design = np.column_stack([X, np.ones(12)])
    refits = [np.linalg.lstsq(np.delete(design, row, 0), np.delete(y, row))[0] for row in range(12)]
    np.testing.assert_allclose(residuals, y - (design * refits).sum(axis=1), atol=0.3)
    np.testing.assert_allclose([*slopes, intercept], [100, 200, 5], atol=1)


def test_the_gaussian_processs_gradient_is_its_values_slope():
    rng = np.random.default_rng(0)
    logs, given = rng.normal(size=4), (rng.normal(size=(20, 3)), rng.normal(size=20), np.zeros(4))
    slope = approx_fprime(logs, lambda at: surprise(at, *given)[0], 1e-6)
    np.testing.assert_allclose(surprise(logs, *given)[1], slope, atol=1e-4)


def test_the_gaussian_process_follows_a_column_that_acts_by_ratios():
    rng = np.random.default_rng(1)
    X = np.column_stack([np.exp(rng.uniform(0, 6, 400)), rng.exponential(size=400)])
    y = np.sin(2 * np.log(X[:, 0])) + X[:, 1]
    X[:300:100, 1] = np.nan
    model = fit(quick("gaussian_process"), X[:300], y[:300])
    assert np.abs(model.predict(X[300:]) - y[300:]).mean() < 0.04  # 0.1 without the logarithm
    assert np.isfinite(model.predict(np.array([[-1e300, 1e300], [0, np.nan]]))).all()
