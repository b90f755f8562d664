"""What sas_plus and sas_fast promise once fitted."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import softmax

from sas_openml import InputError
from sas_openml.selectors import SiameseFastSelector, SiamesePlusSelector, get_selector

SMALL = {"steps": 20, "n_encoders": 2, "width": 16, "n_trees": 2}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def regression(rng, rows, scales):
    target = rng.normal(size=rows)
    predictions = target[:, None] + rng.normal(size=(rows, np.shape(scales)[-1])) * scales
    return np.abs(predictions - target[:, None]), {"target": target, "predictions": predictions}


def halves(rows):
    """The second feature says which of two algorithms is better."""
    X = np.random.default_rng(0).normal(size=(rows, 3))
    return X, np.where(X[:, 1:2] > 0, [0.1, 1.0], [1.0, 0.1])


def fitted_fast(rows):
    selector = SiameseFastSelector(teacher=SMALL, n_personas=10, steps=20, random_state=0)
    return selector.fit(*halves(rows))


@pytest.fixture(scope="module")
def plus():
    return SiamesePlusSelector(k=9, random_state=0, **SMALL).fit(*halves(300))


@pytest.fixture(scope="module")
def fast():
    return fitted_fast(600)


def test_neighbours_are_alike_in_costs(plus):
    X, costs = halves(300)
    assert (costs[plus.neighbours(X), 0] == costs[:, :1]).mean() > 0.95


def test_the_rows_that_explain_a_choice_are_those_that_voted():
    X, costs = halves(60)
    # So large a k names every voter.
    selector = SiamesePlusSelector(k=60, random_state=0, **SMALL).fit(X, costs)
    named = set(selector.explain(X[:1]).neighbours[0])
    # New algorithm i is the first but for row i, so their scores differ only if that row votes.
    selector.add_algorithms(np.hstack([costs, costs[:, :1] + np.eye(60)]))
    scores = selector.predict_scores(X[:1])[0]
    shares = scores[2:] - scores[0]
    has_say = shares > shares.min() + 1e-5  # The single best's vote gives each row a little.
    assert named == set(np.flatnonzero(has_say))
    assert len(named) < 60
    assert selector.neighbours(X[:1])[0, 0] == shares.argmax()


def test_sas_plus_reports_no_embedding_and_no_pairs(plus):
    recorded = plus.diagnostics(halves(20)[0])
    assert "embedding" not in recorded
    assert set(recorded["history"]) == {"step", "loss"}


def test_signs_are_used_only_if_the_costs_follow_from_the_errors(rng):
    costs, given = regression(rng, 50, [1, 2])
    X = rng.normal(size=(50, 2))
    selector = SiamesePlusSelector(**SMALL)
    assert selector.fit(X, costs, **given).inputs_used_ == ["target", "predictions"]
    assert selector.fit(X, costs**2, **given).inputs_used_ == []


def test_on_pure_noise_it_stays_with_the_single_best(rng):
    X = rng.normal(size=(1600, 5))
    costs, given = regression(rng, 800, [1.3, 1, 1.3, 1.5])
    selector = SiamesePlusSelector(random_state=0).fit(X[:800], costs, **given)
    assert (selector.predict(X[800:]) == 1).mean() > 0.9


def test_it_finds_a_slanted_border_that_the_forest_only_approaches(rng):
    X = rng.normal(size=(2500, 8))
    winner = (X.sum(axis=1) > 0).astype(int)
    costs, given = regression(rng, 1500, np.where(np.eye(2)[winner[:1500]], 0.1, 1))

    def misses(name):
        selector = get_selector(name, random_state=0).fit(X[:1500], costs, **given)
        return (selector.predict(X[1500:]) != winner[1500:]).mean()

    assert misses("sas_plus") < 0.8 * misses("rf_tuned")


@pytest.mark.filterwarnings("error")
def test_a_learner_with_astronomical_errors_is_never_chosen(rng):
    costs, given = regression(rng, 60, [1, 1, 1e45])
    X = rng.normal(size=(60, 2))
    selector = SiamesePlusSelector(random_state=0, **SMALL).fit(X, costs, **given)
    assert selector.predict(X).max() < 2


@pytest.mark.parametrize(("is_noise", "last_step"), [(False, 100), (True, 20)])
def test_a_second_cycle_is_kept_only_if_held_out_rows_gain(rng, is_noise, last_step):
    # So many rows get a hundredth of `second_cycle`. In groups, their noise is learnt by heart.
    groups = np.arange(12_880) % 600
    X = rng.normal(size=(600, 3))[groups]
    signal = rng.normal(size=600)[groups] if is_noise else np.sin(2 * X[:, 0]) * X[:, 1]
    selector = SiamesePlusSelector(steps=20, second_cycle=400, n_encoders=2, n_trees=1)
    selector.set_params(random_state=0).fit(X, np.column_stack([signal, -signal]), groups=groups)
    assert selector.history_["step"][-1] == last_step


def test_the_networks_of_a_wide_table_have_a_bounded_number_of_inputs(rng):
    X = rng.normal(size=(30, 900))
    costs = rng.random((30, 2))

    def size(width):
        selector = SiamesePlusSelector(random_state=0, **SMALL | {"width": width, "steps": 1})
        return len(pickle.dumps(selector.fit(X, costs)))

    # In both networks, a further unit has a weight of four bytes for each input, and a few others.
    assert (size(2) - size(1)) / (2 * 4) < 256 + 20


def test_the_scores_of_sas_fast_are_the_personas_regrets_weighted_by_nearness(fast):
    X, _ = halves(5)
    student = fast.student_
    points = student.encoder(fast.inputs_(fast.scaler_(X)))
    for row, point in zip(X, points, strict=True):
        weights = softmax([-np.sum((point - place) ** 2) for place in student.places])
        assert fast.predict_scores([row])[0] == pytest.approx(weights @ student.regrets, abs=1e-4)
        assert fast.explain([row]).personas == [weights.argmax()]


def test_personas_say_who_lies_near_them_and_why(fast):
    X, _ = halves(600)
    nearest = fast.nearest_persona(X)
    sizes = [persona.size for persona in fast.personas_]
    assert sizes == np.bincount(nearest, minlength=10).tolist() == sorted(sizes, reverse=True)
    largest = fast.personas_[0]
    assert not nearest[largest.members].any()
    assert largest.features[0].index == 1
    assert largest.best == (largest.features[0].mean < 0)
    json.dumps(fast.diagnostics(X), allow_nan=False)


def test_the_size_of_sas_fast_does_not_grow_with_the_rows(fast):
    assert len(pickle.dumps(fitted_fast(3000))) < 1.1 * len(pickle.dumps(fast))


def test_they_choose_without_torch(plus, fast):
    code = (
        "import pickle, sys; selectors = pickle.load(sys.stdin.buffer);"
        "choices = [one.predict([[0, 2, 0], [0, -2, 0]]) for one in selectors];"
        "print(*choices, 'torch' in sys.modules)"
    )
    pickled = pickle.dumps([plus, fast])
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickled)
    assert printed == b"[0 1] [0 1] False\n"


@pytest.mark.parametrize(
    ("teacher", "message"), [({"widht": 3}, "Did you mean 'width'"), ({"k": 0}, "cannot take k=0")]
)
def test_a_bad_teacher_is_named(teacher, message):
    with pytest.raises(InputError, match=message):
        SiameseFastSelector(teacher=teacher).fit([[0], [1]], [[1, 2], [2, 1]])


@pytest.mark.parametrize("n_kinds", [3, 6, 12])
def test_it_learns_which_classifier_suits_each_of_a_few_kinds_of_row(rng, n_kinds):
    kind = rng.integers(n_kinds, size=600)
    target = rng.integers(2, size=600)
    of_truth = 0.45 + 0.4 * np.eye(2)[kind % 2] + rng.uniform(-0.1, 0.1, (600, 2))
    of_one = np.where(target[:, None] == 1, of_truth, 1 - of_truth)
    predictions = np.stack([1 - of_one, of_one], axis=2)
    selector = SiamesePlusSelector(random_state=0, **SMALL)
    selector.fit(kind[:, None], -np.log(of_truth), target=target, predictions=predictions)
    kinds = np.arange(n_kinds)
    assert selector.predict(kinds[:, None]).tolist() == (kinds % 2).tolist()
