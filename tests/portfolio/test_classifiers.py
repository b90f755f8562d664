import numpy as np
import pytest
from scipy.special import expit

from sas_openml import InputError
from sas_openml._config.entry import Entry
from sas_openml._core.loss import LOG_LOSS
from sas_openml._core.splits import Splitter
from sas_openml._portfolio import LEARNERS, Protocol, resolve_learner, training_of
from sas_openml._portfolio.classifiers.calibration import Calibration

QUICK = {"catboost": {"iterations": 30}, "strong_catboost": {"most_rounds": 40}}


@pytest.mark.parametrize("name", LEARNERS)
def test_each_learns_classes_of_which_one_has_one_row_and_one_none(name):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(260, 2)), rng.integers(3, size=260)])
    y = np.where(X[:, 2] == 1, 4, 2 * (X[:, 0] > 0)).astype(float)
    X[::9, 1], y[0] = np.nan, 1
    splitter = Splitter(160, strata=y[:160].astype(int))
    training = training_of(X[:160], y[:160], [2], splitter, LOG_LOSS, True, 1, n_classes=5)
    spec = resolve_learner(Entry(name=name, params=QUICK.get(name, {})), has_classes=True)
    found = training.predictions(spec, Protocol("holdout", 110).parts(splitter, 0), X[160:], 0)
    assert (found.train.shape, found.test.shape) == ((50, 5), (100, 5))
    assert found.test.min() > 0 and found.test.sum(axis=1) == pytest.approx(1)
    assert np.mean(found.test.argmax(axis=1) == y[160:]) > 0.8


@pytest.mark.parametrize(("boldness", "power"), [(4, 0.25), (0.2, 5)])
def test_calibration_undoes_a_wrong_temperature(boldness, power):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=5000)
    y = (rng.random(5000) < expit(logits)).astype(float)
    claimed = expit(np.column_stack([-logits, logits]) * boldness)
    assert Calibration.learn(claimed, y, y).power == pytest.approx(power, rel=0.15)


def test_a_users_learner_must_give_probabilities():
    assert resolve_learner(Entry(name="sklearn.naive_bayes.GaussianNB"), has_classes=True)
    with pytest.raises(InputError, match="has no predict_proba"):
        resolve_learner(Entry(name="sklearn.svm.SVR"), has_classes=True)
