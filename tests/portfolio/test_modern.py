"""RealMLP, TabM and XGBoost. Most of these skip without the extra `modern`."""

import os
import pickle
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from support.learners import WILD_ROW, fitted, mixed_table, rare_classes

from sas_openml import InputError

QUICK = {
    "realmlp": {"n_epochs": 80},
    "tabm": {"width": 32, "members": 4, "most_epochs": 30, "learning_rate": 0.005},
    "xgboost": {"most_rounds": 120, "depth": 3},
}
BRIEF = {"realmlp": {"n_epochs": 3}, "tabm": {"most_epochs": 3}, "xgboost": {"most_rounds": 9}}
PACKAGES = {"realmlp": "pytabkit", "tabm": "tabm", "xgboost": "xgboost"}


@pytest.fixture(params=QUICK)
def name(request):
    if find_spec(PACKAGES[request.param]) is None:
        pytest.skip("needs the modern extra")
    return request.param


def fit(name, X, y, is_brief=False, **settings):
    return fitted(name, X, y, QUICK[name] | (BRIEF[name] if is_brief else {}), **settings)


def test_learns_numbers_labels_and_gaps_by_its_seed_and_leaves_no_trace(
    name, tmp_path, monkeypatch, capfd, recwarn
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SLURM_NTASKS", "8")
    X, y = mixed_table(400)
    model = fit(name, X[:300], y[:300])
    found = pickle.loads(pickle.dumps(model)).predict(X[300:])
    assert np.abs(found - y[300:]).mean() < 0.5  # the median alone is off by 2
    one, same, other = (
        fit(name, X, y, is_brief=True, seed=seed).predict(X) for seed in (0, 0, 2**32 - 1)
    )
    assert (one == same).all() and (one != other).any()
    assert model.predict(X[300:301]) == pytest.approx(found[:1], abs=1e-4)
    assert (list(tmp_path.iterdir()), *capfd.readouterr()) == ([], "", "")
    assert not [w for w in recwarn if not issubclass(w.category, DeprecationWarning)]
    assert np.isfinite(model.predict(WILD_ROW)).all()


@pytest.mark.parametrize(
    ("loss", "expected"), [("absolute", np.log(2)), ("squared", 1), ("pinball:0.9", np.log(10))]
)
def test_finds_the_median_the_mean_or_the_quantile_of_skewed_noise(name, loss, expected):
    rng = np.random.default_rng(0)
    X, noise = rng.uniform(-1, 1, (600, 3)), rng.exponential(size=600)
    found = fit(name, X, X[:, 0] + noise, loss=loss).predict(X[:, [0, 2, 1]])
    assert (found - X[:, 0]).mean() == pytest.approx(expected, rel=0.2)


def test_learns_classes_of_which_one_has_one_row_or_none(name):
    X, y = rare_classes(420)
    model = fit(name, X[:320], y[:320], loss="log_loss", protocol="crossfit", inner_folds=2)
    assert model.predict_proba(X[320:]).shape == (100, 4)
    assert np.mean(model.predict(X[320:]) == y[320:]) > 0.8


@pytest.mark.parametrize("column", [[0, 1, 5, 6], [0, 1, 5, 6, 8, 9], ["a", "b"] * 20])
def test_survives_a_few_rows_and_a_table_without_numbers(name, column):
    X, y = pd.DataFrame({0: column}), np.arange(len(column))
    half = {"selector": "single_best", "protocol": "holdout", "learner_rows": 0.5}
    model = fit(name, X, y, is_brief=True, **half)
    assert np.isfinite(model.predict(X)).all()


@pytest.mark.parametrize("job_name", [None, "benchmark"])
def test_realmlp_leaves_a_slurm_jobs_environment_as_it_was(job_name, monkeypatch):
    pytest.importorskip("pytabkit")
    fit("realmlp", *mixed_table(40), is_brief=True)  # the first imports may set variables
    monkeypatch.setenv("SLURM_NTASKS", "8")
    monkeypatch.delenv("SLURM_JOB_NAME", raising=False)
    if job_name:
        monkeypatch.setenv("SLURM_JOB_NAME", job_name)
    before = dict(os.environ)
    fit("realmlp", *mixed_table(40), is_brief=True)
    assert dict(os.environ) == before


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pytabkit", None)
    with pytest.raises(InputError, match=r"'realmlp' needs pytabkit.*\[modern\]"):
        fit("realmlp", *mixed_table(10))


def test_a_device_that_cannot_be_is_refused():
    pytest.importorskip("tabm")
    with pytest.raises(InputError, match="device must be auto"):
        fitted("tabm", *mixed_table(10), {"device": "gpu"})
