"""Methods on classifiers' probabilities."""

import json
from pathlib import Path

import numpy as np
import pytest
from support.problems import classified

from sas_openml._core.loss import LOG_LOSS, ZERO_ONE
from sas_openml._core.scenario import Rows
from sas_openml.selectors import get_selector
from sas_openml.selectors._blending import mixture_weights
from sas_openml.selectors._calls import TrainingData, decide, train
from sas_openml.selectors._validation import cross_folds

DESLIB = json.loads(Path(__file__).with_name("deslib_answers.json").read_text())
SMALL = {"steps": 60, "n_encoders": 2, "width": 32, "n_trees": 10}


def answered(name, loss, **params):
    """Return the test rows, and a method's probabilities for them."""
    X, y, probabilities = classified(500)
    rows = Rows.from_predictions(X, y.astype(float), probabilities, np.arange(500)).under(loss)
    known, test = rows.take(np.arange(300)), rows.take(np.arange(300, 500))
    method = get_selector(name, random_state=0, **params)
    train(method, TrainingData.of(known, loss))
    found = decide(method, test.X, test.predictions)
    return test, found.predictions if found.choices is None else test.predictions[found.ran]


@pytest.mark.parametrize(("name", "least"), [("ola", 1), ("knora_u", 1), ("meta_des", 0.95)])
def test_the_answers_are_deslibs(name, least):
    """`benchmarks/deslib_reference.py` recorded them."""
    classes = answered(name, ZERO_ONE)[1].argmax(axis=1)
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
    test, probabilities = answered(name, LOG_LOSS, **params)
    assert LOG_LOSS.costs(test.target, probabilities).mean() < 0.95 * test.costs.mean(axis=0).min()


def test_the_mixture_of_two_sure_classifiers_is_how_often_each_is_right():
    chances = np.array([[1.0, 0]] * 3 + [[0, 1.0]])
    assert mixture_weights(chances) == pytest.approx([0.75, 0.25])


def test_sas_plus_holds_identical_rows_out_together():
    sets = np.tile(np.arange(20), 3)
    for fold in cross_folds(60, 4, np.random.default_rng(0), sets):
        assert len(fold.held_out) == 15 and not np.isin(sets[fold.held_out], sets[fold.kept]).any()
