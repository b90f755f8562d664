import pickle
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from sas_openml import InputError
from sas_openml._config.entry import Entry
from sas_openml._config.fingerprint import code_parts
from sas_openml._core.loss import ABSOLUTE, LOG_LOSS, SQUARED, pinball
from sas_openml._core.splits import Splitter
from sas_openml._core.task import Classification, Regression
from sas_openml._portfolio import Training, resolve_learner
from sas_openml._portfolio.strong.base import Rescaled

QUICK = {
    "realmlp": {"n_epochs": 80},
    "tabm": {"width": 32, "members": 4, "most_epochs": 30, "learning_rate": 0.005},
    "xgboost": {"most_rounds": 120, "depth": 3},
}
PACKAGES = {"realmlp": "pytabkit", "tabm": "tabm", "xgboost": "xgboost"}


@pytest.fixture(params=QUICK)
def name(request):
    if find_spec(PACKAGES[request.param]) is None:
        pytest.skip("needs the modern extra")
    return request.param


def fit(name, X, y, categorical=(), loss=ABSOLUTE, seed=0):
    task = Classification(tuple("abcde")) if loss is LOG_LOSS else Regression()
    spec = resolve_learner(Entry(name=name, label=name, params=QUICK[name]), task)
    training = Training(X, y, list(categorical), Splitter(len(y)), loss, clip=False, task=task)
    return training.fit(spec, np.arange(len(y)), seed)


def test_learns_numbers_labels_and_gaps_by_its_seed_and_leaves_no_trace(
    name, tmp_path, monkeypatch, capfd, recwarn
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SLURM_NTASKS", "8")
    rng = np.random.default_rng(0)
    x, label = rng.uniform(-1, 1, 400), rng.choice([0, 1, 2, np.nan], 400)
    gappy = np.where(rng.random(400) < 0.3, np.nan, rng.normal(size=400))
    X, y = np.column_stack([x, label, gappy, np.full(400, np.nan)]), 3 * x + 4 * (label == 1)
    model, same, other = (fit(name, X[:300], y[:300], [1], seed=seed) for seed in (0, 0, 2**32 - 1))
    found = pickle.loads(pickle.dumps(model)).predict(X[300:])
    assert np.abs(found - y[300:]).mean() < 0.5  # the median alone is off by 2
    assert (found == same.predict(X[300:])).all() and (found != other.predict(X[300:])).any()
    assert model.predict(X[300:301]) == pytest.approx(found[:1], abs=1e-4)
    assert np.isfinite(model.predict(np.array([[1e300, 7, -1e300, 2.0]]))).all()
    assert (list(tmp_path.iterdir()), *capfd.readouterr()) == ([], "", "")
    assert not [w for w in recwarn if not issubclass(w.category, DeprecationWarning)]


@pytest.mark.parametrize(
    ("loss", "expected"), [(ABSOLUTE, np.log(2)), (SQUARED, 1), (pinball(0.9), np.log(10))]
)
def test_finds_the_median_the_mean_or_the_quantile_of_skewed_noise(name, loss, expected):
    rng = np.random.default_rng(0)
    X, noise = rng.uniform(-1, 1, (600, 3)), rng.exponential(size=600)
    found = fit(name, X, X[:, 0] + noise, loss=loss).predict(X[:, [0, 2, 1]])
    assert (found - X[:, 0]).mean() == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize("rare_row", [0, 1])
def test_learns_classes_of_which_one_has_one_row_and_one_none(name, rare_row):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(260, 2)), rng.integers(3, size=260)])
    y = np.where(X[:, 2] == 1, 3, 2 * (X[:, 0] > 0)).astype(float)
    y[rare_row] = 4
    found = fit(name, X[:160], y[:160], [2], LOG_LOSS).predict(X[160:])
    assert found.shape == (100, 5) and np.mean(found.argmax(axis=1) == y[160:]) > 0.8


@pytest.mark.parametrize("X", [[[0.0], [1]], [[0.0], [1], [5]], [[0.0], [1]] * 10])
def test_survives_a_few_rows_and_a_table_without_numbers(name, X):
    X = np.array(X)
    assert np.isfinite(fit(name, X, X[:, 0]).predict(X)).all()


def test_realmlp_answers_as_its_packages_own_predict_does():
    pytest.importorskip("pytabkit")
    X = np.random.default_rng(0).normal(size=(1100, 3)).round()
    fitted = fit("realmlp", X[:60], X[:60].sum(axis=1), [2]).models[0].model
    own = fitted.model.predict(fitted.inputs(X))
    np.testing.assert_allclose(Rescaled(fitted).predict(X), own, atol=1e-5)


def test_its_librarys_version_is_behind_its_results(name):
    parts = code_parts(*resolve_learner(Entry(name=name), Regression()).modules)
    assert any(part.startswith(PACKAGES[name]) for part in parts)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pytabkit", None)
    with pytest.raises(InputError, match=r"'realmlp' needs pytabkit.*\[modern\]"):
        resolve_learner(Entry(name="realmlp"), Regression())


def test_a_device_that_cannot_be_is_refused():
    pytest.importorskip("tabm")
    with pytest.raises(InputError, match="device must be auto"):
        resolve_learner(Entry(name="tabm", params={"device": "gpu"}), Regression())
