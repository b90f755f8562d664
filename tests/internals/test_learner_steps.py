"""Steps inside a learner's fit.

No public name shows its stopping rows, its ranges, its library's own model or its results' key.
"""

import numpy as np
import pytest
from support.learners import PAPER, STRONG

from sas_openml._config.entry import Entry
from sas_openml._config.fingerprint import code_parts
from sas_openml._config.spaces import plain
from sas_openml._core.loss import ABSOLUTE
from sas_openml._core.scenario import Rows
from sas_openml._core.task import Regression
from sas_openml._portfolio import resolve_learner
from sas_openml._portfolio.fitter import Fitter
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.scaling import Rescaled

NUMBERS = Regression()


def learner(name, **params):
    return resolve_learner(Entry(name=name, params=params), NUMBERS)


def rows_of(X, y, **groups_or_times):
    no_predictions = np.empty((len(y), 0))
    return Rows.from_predictions(X, y, no_predictions, np.arange(len(y)), **groups_or_times)


def model_of(spec, X, categorical=()):
    fitter = Fitter(rows_of(X, X.sum(axis=1)), list(categorical), NUMBERS, ABSOLUTE)
    return fitter.fit(spec, np.arange(len(X)), seed=0).models[0]


def test_stopping_rows_are_the_latest_and_keep_groups_whole():
    def stopping_split(y, **groups_or_times):
        rows = rows_of(np.arange(20.0)[:, None], 1.0 * y, **groups_or_times)
        return Sample(rows, [], ABSOLUTE, seed=0, threads=1).stopping_split()

    times = np.arange(20)
    _, check = stopping_split(times, times=times)
    assert list(check.y) == [16, 17, 18, 19]
    groups = times // 4
    train, check = stopping_split(groups, groups=groups)
    assert not {*train.y} & {*check.y}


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
