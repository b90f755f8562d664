"""Methods on classifiers' probabilities."""

import json
from pathlib import Path

import numpy as np
import pytest
from support.losses import LOG_LOSS, ZERO_ONE
from support.problems import classified

from sas_openml.selectors import get_selector

DESLIB = json.loads(Path(__file__).with_name("deslib_answers.json").read_text())
X, Y, CHANCES = classified(500)
SMALL = {"steps": 60, "n_encoders": 2, "width": 32, "n_trees": 10}


def answered(name, loss, **params):
    """Return a method's probabilities for the last 200 rows."""
    known = {"target": Y[:300], "predictions": CHANCES[:300], "loss": loss}
    method = get_selector(name, random_state=0, **params)
    method.fit(X[:300], loss.costs(Y[:300], CHANCES[:300]), **known)
    if method.is_combiner:
        return method.combine(X[300:], CHANCES[300:])
    return CHANCES[range(300, 500), method.predict(X[300:])]


@pytest.mark.parametrize(("name", "least"), [("ola", 1), ("knora_u", 1), ("meta_des", 0.95)])
def test_the_answers_are_deslibs(name, least):
    """`benchmarks/deslib_reference.py` recorded them."""
    classes = answered(name, ZERO_ONE).argmax(axis=1)
    assert np.mean(classes == np.array(list(DESLIB[name]), int)) >= least


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("sas", {"steps": 150}),
        ("sas_plus", SMALL),
        ("sas_fast", {"steps": 60, "n_personas": 20, "teacher": SMALL}),
        *((name, {}) for name in ("ola", "knora_u", "meta_des", "greedy_ensemble", "stacking")),
    ],
)
def test_a_method_beats_every_learner_where_each_has_its_region(name, params):
    cost = LOG_LOSS.costs(Y[300:], answered(name, LOG_LOSS, **params)).mean()
    assert cost < 0.95 * LOG_LOSS.costs(Y[300:], CHANCES[300:]).mean(axis=0).min()


def test_the_mixture_of_two_sure_classifiers_is_how_often_each_is_right():
    y, sure = np.array([0, 0, 0, 1] * 10), np.tile(np.eye(2), (40, 1, 1))
    method = get_selector("stacking", random_state=0)
    method.fit(np.zeros((40, 1)), np.eye(2)[1 - y], target=y, predictions=sure)
    assert method.weights_ == pytest.approx([0.75, 0.25])
