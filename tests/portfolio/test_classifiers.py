import numpy as np
import pytest
from scipy.special import expit

from sas_openml import InputError
from sas_openml._config.entry import Entry
from sas_openml._core.loss import LOG_LOSS
from sas_openml._core.splits import Splitter
from sas_openml._core.task import Classification
from sas_openml._portfolio import PORTFOLIOS, Training, TrainingProtocol, resolve_learner

LEARNERS = [*PORTFOLIOS["paper"], *PORTFOLIOS["strong"]]
QUICK = {"catboost": {"iterations": 30}, "strong_catboost": {"most_rounds": 40}}
TWO = Classification(("no", "yes"))


def bag_of(learner, X, y, categorical=(), task=TWO, protocol=("holdout", 110), groups=None):
    params = QUICK.get(learner, {})
    spec = resolve_learner(Entry(name=learner, params=params), task)
    splitter = Splitter(len(y), groups, strata=y.astype(int))
    training = Training(X, y, list(categorical), splitter, LOG_LOSS, task=task)
    return training.bag(spec, TrainingProtocol(*protocol).parts(splitter, 0), 0)


@pytest.mark.parametrize("name", LEARNERS)
def test_each_learns_classes_of_which_one_has_one_row_and_one_none(name):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(260, 2)), rng.integers(3, size=260)])
    y = np.where(X[:, 2] == 1, 4, 2 * (X[:, 0] > 0)).astype(float)
    X[::9, 1], y[0] = np.nan, 1
    bag, unseen = bag_of(name, X[:160], y[:160], [2], Classification(tuple("abcde")))
    found = bag.predict(X[160:])
    assert (unseen.shape, found.shape, bag.predict(X[:0]).shape) == ((50, 5), (100, 5), (0, 5))
    assert found.min() > 0 and found.sum(axis=1) == pytest.approx(1)
    assert np.mean(found.argmax(axis=1) == y[160:]) > 0.8


@pytest.mark.parametrize("name", LEARNERS)
def test_each_learns_from_a_column_that_float32_would_flatten(name):
    x = np.random.default_rng(0).normal(size=(230, 1))
    bag, _ = bag_of(name, 1e12 + x[:130], 1.0 * (x[:130, 0] > 0))
    assert np.mean(bag.predict(1e12 + x[130:]).argmax(axis=1) == (x[130:, 0] > 0)) > 0.8


class Bold:
    """Knows the true logit, and claims a multiple of it."""

    def __init__(self, boldness):
        self.boldness = boldness

    def fit(self, X, y):
        pass

    def predict(self, X):
        return X[:, 0] > 0

    def predict_proba(self, X):
        return expit(X * [-self.boldness, self.boldness])


@pytest.mark.parametrize(("boldness", "groups"), [(4, None), (0.2, np.arange(5000) // 10)])
def test_calibration_undoes_a_wrong_temperature(boldness, groups):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(5000, 1))
    y = 1.0 * (rng.random(5000) < expit(logits[:, 0]))
    bag, _ = bag_of(Bold(boldness), logits, y, protocol=("crossfit", 2), groups=groups)
    assert bag.predict(np.array([[-1.0], [1]]))[:, 1] == pytest.approx(expit([-1, 1]), abs=0.03)


def test_a_users_learner_must_give_probabilities():
    assert resolve_learner(Entry(name="sklearn.naive_bayes.GaussianNB"), TWO)
    with pytest.raises(InputError, match="has no predict_proba"):
        resolve_learner(Entry(name="sklearn.svm.SVR"), TWO)
