"""sas_fast's vote against a plain loop, and what it promises once fitted."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import softmax

from sas_openml import InputError
from sas_openml.selectors import get_selector

TEACHER = {"steps": 20, "n_encoders": 2, "width": 16, "n_trees": 2}


def fit(rows):
    X = np.random.default_rng(0).normal(size=(rows, 3))
    costs = np.where(X[:, 1:2] > 0, [0.1, 1.0], [1.0, 0.1])
    selector = get_selector("sas_fast", teacher=TEACHER, n_personas=10, steps=20, random_state=0)
    return selector.fit(X, costs), X


@pytest.fixture(scope="module")
def fitted():
    return fit(600)


def test_scores_are_the_personas_regrets_weighted_by_nearness(fitted):
    selector, X = fitted
    student = selector.student_
    for row, point in zip(
        X[:5], student.encoder(selector.inputs_(selector.scaler_(X[:5]))), strict=True
    ):
        weights = softmax([-np.sum((point - place) ** 2) for place in student.places])
        assert selector.predict_scores([row])[0] == pytest.approx(
            weights @ student.regrets, abs=1e-4
        )


def test_personas_say_who_lies_near_them_and_why(fitted):
    selector, X = fitted
    nearest = selector.nearest_persona(X)
    assert [p.size for p in selector.personas_] == np.bincount(nearest, minlength=10).tolist()
    largest = selector.personas_[0]
    assert largest.size == np.bincount(nearest).max()
    assert not nearest[largest.members].any()
    assert largest.features[0].index == 1
    assert largest.best == (largest.features[0].mean < 0)
    json.dumps(selector.diagnostics(X), allow_nan=False)


def test_its_size_does_not_grow_with_the_rows(fitted):
    assert len(pickle.dumps(fit(3000)[0])) < 1.1 * len(pickle.dumps(fitted[0]))


def test_it_chooses_without_torch(fitted):
    code = (
        "import pickle, sys; selector = pickle.load(sys.stdin.buffer);"
        "print(selector.predict([[0, 2, 0], [0, -2, 0]]), 'torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(fitted[0]))
    assert printed == b"[0 1] False\n"


@pytest.mark.parametrize(
    ("teacher", "message"), [({"widht": 3}, "Did you mean 'width'"), ({"k": 0}, "cannot take k=0")]
)
def test_a_bad_teacher_is_named(teacher, message):
    with pytest.raises(InputError, match=message):
        get_selector("sas_fast", teacher=teacher).fit([[0], [1]], [[1, 2], [2, 1]])
