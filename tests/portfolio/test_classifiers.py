"""Every learner gives calibrated probabilities, also for classes that it has hardly seen."""

import numpy as np
import pytest
from scipy.special import expit
from support.learners import PAPER, STRONG, fitted, rare_classes

from sas_openml import InputError

QUICK = {
    "catboost": {"iterations": 30},
    "tabular_network": {"epochs": 12, "width": 32},
    "extra_trees": {"trees": 30},
    "strong_catboost": {"most_rounds": 40},
}
TWO_MODELS = {"loss": "log_loss", "protocol": "crossfit", "inner_folds": 2}


@pytest.mark.parametrize("name", [*PAPER, *STRONG])
def test_each_learns_rare_classes_from_a_column_that_float32_would_flatten(name):
    """One of the two models has one row of the rare class, and the other has none."""
    X, y = rare_classes(320, offset=1e12)
    model = fitted(name, X[:220], y[:220], QUICK.get(name), **TWO_MODELS)
    found = model.predict_proba(X[220:])
    assert (found.shape, model.predict_proba(X[:0]).shape) == ((100, 4), (0, 4))
    assert found.min() > 0 and found.sum(axis=1) == pytest.approx(1)
    assert np.mean(model.predict(X[220:]) == y[220:]) > 0.8  # 0.63 without that column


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
    model = fitted(Bold(boldness), logits, y, groups=groups, **TWO_MODELS)
    assert model.predict_proba([[-1], [1]])[:, 1] == pytest.approx(expit([-1, 1]), abs=0.03)


def test_a_users_learner_must_give_probabilities():
    X, y = np.arange(20.0)[:, None], np.arange(20) // 10
    bayes = fitted("sklearn.naive_bayes.GaussianNB", X, y, **TWO_MODELS)
    assert bayes.predict([[0], [19]]).tolist() == [0, 1]
    with pytest.raises(InputError, match="has no predict_proba"):
        fitted("sklearn.svm.SVR", X, y, **TWO_MODELS)
