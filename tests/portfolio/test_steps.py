"""Steps inside the learners that no answer shows, and quick maths against slow maths."""

import numpy as np
import pytest
from support.learners import PAPER, STRONG

from sas_openml._config.entry import Entry
from sas_openml._config.fingerprint import code_parts
from sas_openml._config.spaces import plain
from sas_openml._core.loss import ABSOLUTE, LOG_LOSS, SQUARED, pinball
from sas_openml._core.splits import Splitter
from sas_openml._core.task import Regression, task_of
from sas_openml._portfolio import Training, resolve_learner
from sas_openml._portfolio.learner import Sample
from sas_openml._portfolio.strong.base import Rescaled, best_scale
from sas_openml._portfolio.strong.linear import Ridge

SEEN = 500
IDS = np.arange(2000) // 10


def learner(name, **params):
    return resolve_learner(Entry(name=name, params=params), Regression())


def model_of(spec, X, categorical=()):
    training = Training(X, X.sum(axis=1), list(categorical), Splitter(len(X)))
    return training.fit(spec, np.arange(len(X)), seed=0).models[0]


def sample_of(X, y, splitter=None):
    return Sample(X, y, [], splitter or Splitter(len(y)), ABSOLUTE, seed=0, threads=1)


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


@pytest.mark.parametrize("unit", ["groups", "times"])
@pytest.mark.parametrize(
    ("name", "params", "loss"),
    [
        ("mlp", {}, SQUARED),
        ("splines", {}, ABSOLUTE),
        ("gaussian_process", {"search_rows": 150, "centres": 150}, pinball(0.9)),
        ("neighbours", {}, LOG_LOSS),
    ],
)
def test_a_learner_that_is_told_the_units_does_better_on_new_ones(name, params, loss, unit):
    """Ten rows share their features and their luck, so that a check on single rows is misled."""
    task = task_of("ab" if loss.is_for_classes else "")
    spec = resolve_learner(Entry(name=name, params=params), task)

    def cost(seed, **known):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(200, 8))[IDS] + rng.normal(0, 0.02, (2000, 8))
        y = X[:, 0] + rng.normal(size=200)[IDS] + rng.normal(0, 0.1, 2000)
        y = 1.0 * (y > 0) if task.classes else y
        training = Training(X[:SEEN], y[:SEEN], [], Splitter(SEEN, **known), loss, task=task)
        bag = training.fit(spec, np.arange(SEEN), seed)
        return loss.costs(y[SEEN:], bag.predict(X[SEEN:])).mean()

    told = sum(cost(seed, **{unit: IDS[:SEEN]}) for seed in range(2))
    assert told < 0.9 * sum(cost(seed) for seed in range(2))


@pytest.mark.parametrize("name", [*PAPER, *STRONG])
def test_a_sampled_configuration_is_accepted_and_reaches_a_librarys_regressor(name):
    space = learner(name).space()
    space.seed(1)
    params = plain(dict(space.sample_configuration()))
    spec = learner(name, **params)
    assert params.items() <= spec.params.items()
    if name in PAPER:
        model = model_of(spec, np.random.default_rng(0).normal(size=(40, 2)))
        assert params.items() <= model.pipeline.regressor_[-1].get_params().items()


def test_the_validation_cost_is_the_mean_of_the_runs_loss():
    training = Training(np.eye(6), 10 * np.arange(6.0), [], Splitter(6), SQUARED)
    model = training.fit(learner("sklearn.dummy.DummyRegressor"), np.arange(3), seed=0)
    assert training.validation_cost(model, np.array([3, 4])) == pytest.approx((400 + 900) / 2)


def test_realmlp_answers_as_its_packages_own_predict_does():
    pytest.importorskip("pytabkit")
    X = np.random.default_rng(0).normal(size=(1100, 3)).round()
    fitted = model_of(learner("realmlp", n_epochs=10), X[:60], [2]).model
    own = fitted.model.predict(fitted.inputs(X))
    np.testing.assert_allclose(Rescaled(fitted).predict(X), own, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "package"), [("realmlp", "pytabkit"), ("tabm", "tabm"), ("xgboost", "xgboost")]
)
def test_an_optional_librarys_version_is_behind_its_results(name, package):
    pytest.importorskip(package)
    assert any(part.startswith(package) for part in code_parts(*learner(name).modules))
