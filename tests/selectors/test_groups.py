"""On rows that come in groups or stretches of time, a method must not learn those by heart."""

import numpy as np
import pytest

from sas_openml import InputError
from sas_openml.selectors import PricedSelector, Selector, get_selector

SMALL = {"width": 16, "n_trees": 4, "steps": 30}
SELF_TUNING = {
    "knn": {},
    "gbm_regression": {},
    "pairwise": {},
    "ridge": {},
    "kernel_ridge": {},
    "sas_plus": SMALL,
    "sas_fast": {"teacher": SMALL, "n_personas": 20},
}


def grouped(n_groups, rows, seed, signal=0.0):
    """The features tell the group, and each group favours an algorithm by chance."""
    rng, groups = np.random.default_rng(seed), np.arange(n_groups).repeat(rows)
    X = rng.normal(size=(n_groups, 3))[groups] + 0.02 * rng.normal(size=(len(groups), 3))
    errors = rng.normal(size=(n_groups, 3))[groups] + 0.3 * rng.normal(size=(len(groups), 3))
    errors *= [1, 1.3, 1.5]
    errors[:, :2] *= 1 - signal * (X[:, :1] * [-1, 1] > 0)
    return X, errors, groups


def gain(name, told, signal=0.0, **params):
    X, errors, groups = grouped(*((150, 4) if signal else (60, 10)), 0, signal)
    selector = get_selector(name, random_state=0, **SELF_TUNING[name], **params)
    selector.fit(X, abs(errors), **({told: groups} if told else {}))
    new, new_errors, _ = grouped(1500, 1, 1, signal)
    chosen = abs(new_errors)[np.arange(len(new)), selector.predict(new)]
    return 1 - chosen.mean() / abs(new_errors)[:, abs(errors).mean(axis=0).argmin()].mean()


@pytest.mark.parametrize("told", ["groups", "time"])
@pytest.mark.parametrize("name", SELF_TUNING)
def test_with_nothing_to_learn_it_keeps_up_with_the_single_best(name, told):
    assert gain(name, told) > -0.015


@pytest.mark.parametrize("name", ["knn", "gbm_regression", "pairwise", "ridge", "kernel_ridge"])
def test_the_fallback_expects_the_mean_costs_and_ends_with_the_next_fit(name):
    X, errors, groups = grouped(60, 10, 0)
    costs = abs(errors)
    selector = get_selector(name, random_state=0).fit(X, costs, groups=groups)
    expected = selector.score_unit_ * selector.predict_scores(X)
    differences = costs.mean(axis=0) - costs[:, 0].mean()
    assert expected - expected[:, :1] == pytest.approx(np.tile(differences, (600, 1)), abs=1e-6)
    assert np.ptp(selector.fit(X, costs).predict_scores(X), axis=0).any()


@pytest.mark.parametrize("told", ["groups", "time"])
def test_a_methods_own_folds_hold_out_each_group_or_moment_once_and_whole(told):
    class Notes(Selector):
        def fit(self, X, costs):
            seen.append(set(X[:, 0]))

        def predict_scores(self, X):
            return np.zeros((len(X), 2))

    seen = []
    labels = np.arange(20).repeat(3)
    X = np.column_stack([labels, np.arange(60)])
    PricedSelector(Notes(), max_price=1).fit(X, np.ones((60, 2)), prices=[1, 1], **{told: labels})
    held_out = [sorted(set(range(20)) - one) for one in seen]
    assert len(held_out) == 5 and sorted(np.concatenate(held_out)) == list(range(20))
    are_unbroken = all(np.ptp(one) == len(one) - 1 for one in held_out)
    assert are_unbroken == (told == "time")


def test_the_groups_mislead_a_selector_that_is_not_told_of_them():
    assert gain("knn", None) < -0.05


@pytest.mark.parametrize("name", ["knn", "gbm_regression", "pairwise", "sas_plus", "kernel_ridge"])
def test_what_holds_across_groups_is_still_learnt(name):
    assert gain(name, "groups", signal=0.95) > 0.3


def test_a_price_weight_hands_the_groups_on():
    assert gain("knn", "groups", price_weight=0) > -0.015


@pytest.mark.parametrize("groups", [None, [0, 0, 1]])
def test_a_plugin_gets_the_groups_if_its_signature_names_them(groups):
    class Asks(Selector):
        def fit(self, X, costs, *, groups):
            self.groups_ = groups

        def predict_scores(self, X):
            return X

    priced = PricedSelector(Asks()).fit(np.eye(3), np.eye(3), groups=groups, time=[1, 2, 3])
    assert np.array_equal(priced.selector_.groups_, groups)


def test_stacking_corrects_nothing_that_only_tells_the_group():
    X, errors, groups = grouped(60, 10, 0)
    new, new_errors, _ = grouped(200, 1, 1)
    stacking = get_selector("stacking", random_state=0)
    target = 100 * np.random.default_rng(2).normal(size=60)[groups]
    stacking.fit(X, abs(errors), target=target, predictions=target[:, None] + errors, groups=groups)
    assert np.ptp(stacking.combine(new, new_errors) - new_errors @ stacking.weights_) < 1e-9


@pytest.mark.parametrize("sizes", [[200], [199, 1], [100, 100], [1, 197, 1, 1]])
@pytest.mark.parametrize("name", [*SELF_TUNING, "sas", "stacking", "meta_des", "sas_mix"])
def test_few_and_unequal_groups_with_names_are_no_error(name, sizes):
    X, errors, _ = grouped(20, 10, 0)
    groups = np.repeat(list("abcd")[: len(sizes)], sizes)
    brief = {"steps": 5} if name in ("sas", "sas_plus", "sas_fast") else {}
    method = get_selector(name, **SELF_TUNING.get(name, {}) | brief)
    method.fit(X, abs(errors), target=X[:, 0], predictions=X[:, :1] + errors, groups=groups)
    answers = method.combine(X, errors) if method.is_combiner else method.predict_scores(X)
    assert np.isfinite(answers).all()


def test_one_row_to_a_group_changes_nothing():
    X, errors, groups = grouped(100, 1, 0, signal=0.9)
    plain, told = (
        get_selector("gbm_regression", random_state=0).fit(X, abs(errors), groups=given)
        for given in (None, groups)
    )
    assert np.array_equal(plain.predict_scores(X), told.predict_scores(X))


@pytest.mark.parametrize("groups", [[1, 2], [1, None, 2]])
def test_every_row_needs_a_group(groups):
    with pytest.raises(InputError, match="groups must hold one value for each of the 3 rows"):
        get_selector("knn").fit(np.eye(3), np.eye(3), groups=groups)
