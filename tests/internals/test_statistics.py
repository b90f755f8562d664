"""The paired test on a dataset's rows, Holm's correction, and the test of a saving.

These need costs and p-values that no run can be made to give, or hundreds of runs.
"""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from support.logs import coin_flips
from support.running import run_quietly

from sas_openml import Results
from sas_openml._analysis import concentration_note, gains_of, holm, routing

rng = np.random.default_rng(0)
BASELINE = rng.exponential(2, 50)
COST = BASELINE * rng.uniform(0.5, 1.4, 50)


def paired_gain(cost, baseline, rows=None, **options):
    costs = {("single_best", "selector"): np.array(baseline), ("a", "selector"): np.array(cost)}
    (gain,) = gains_of(costs, np.arange(len(cost)) if rows is None else rows, **options)
    return tuple(gain[key] for key in ("improvement", "low", "high", "p_value"))


def test_is_a_paired_t_test_in_percent():
    test = stats.ttest_rel(BASELINE, COST)
    low, high = 100 * np.array(test.confidence_interval()) / BASELINE.mean()
    expected = (100 * (1 - COST.mean() / BASELINE.mean()), low, high, test.pvalue)
    assert paired_gain(COST, BASELINE) == pytest.approx(expected)


def test_repeating_rows_adds_no_evidence():
    ids = np.tile([f"row{i}" for i in range(50)], 3)
    repeated = paired_gain(np.tile(COST, 3), np.tile(BASELINE, 3), ids)
    assert repeated == pytest.approx(paired_gain(COST, BASELINE))


@pytest.mark.parametrize("constant", [0, -BASELINE.mean(), 1e7])
def test_measured_costs_gain_in_their_own_unit(constant):
    test = stats.ttest_rel(BASELINE, COST)
    expected = ((BASELINE - COST).mean(), *test.confidence_interval(), test.pvalue)
    assert paired_gain(COST + constant, BASELINE + constant, unit="cost") == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
def test_degenerate_input():
    assert paired_gain(COST, COST) == (0, 0, 0, 1)
    assert paired_gain([1, 1, 1], [2, 2, 2]) == (50, 50, 50, 0)
    assert paired_gain([1, 3], [2, 2], [0, 1])[-1] == 1
    one_cluster = paired_gain([1, 1], [2, 2], [7, 7])
    assert one_cluster == pytest.approx((50, np.nan, np.nan, 1), nan_ok=True)


def test_rounding_is_no_gain():
    assert paired_gain(BASELINE * (1 - 1e-11), BASELINE) == (0, 0, 0, 1)


def test_each_kind_is_corrected_apart_and_the_oracle_is_not_tested():
    kinds = {"a": "selector", "b": "selector", "c": "combiner", "oracle": "oracle"}
    costs = {("single_best", "selector"): BASELINE} | dict.fromkeys(kinds.items(), COST)
    p = stats.ttest_rel(BASELINE, COST).pvalue
    found = {row["method"]: row["p_holm"] for row in gains_of(costs, np.arange(50))}
    assert found == pytest.approx({"a": min(2 * p, 1), "b": min(2 * p, 1), "c": p})


@pytest.mark.parametrize("unit", ["groups", "times"])
def test_groups_and_blocks_of_time_count_once(unit):
    order = np.random.default_rng(0).permutation(800)
    cost, baseline = (np.repeat(values[:8], 100)[order] for values in (COST, BASELINE))
    labels = order // 100 if unit == "groups" else order
    costs = {("single_best", "selector"): baseline, ("a", "selector"): cost}
    (found,) = gains_of(costs, np.arange(800), **{unit: labels})
    assert found["p_value"] == pytest.approx(stats.ttest_rel(COST[:8], BASELINE[:8]).pvalue)


def test_folds_that_train_on_one_another_claim_no_more_than_the_level():
    """A plain paired test rejects in 8% of these runs."""
    folds, rejected = np.arange(100) % 10, []
    for X, costs in np.random.default_rng(0).normal(size=(300, 2, 100, 3)):
        distances = np.where(folds[:, None] == folds, np.inf, cdist(X, X))
        chosen = costs[np.arange(100), costs[distances.argsort()[:, :3]].sum(axis=1).argmin(axis=1)]
        pair = {("single_best", "selector"): 9 + costs[:, 0], ("knn", "selector"): 9 + chosen}
        rejected += [gain["p_holm"] < 0.05 for gain in gains_of(pair, np.arange(100), n_folds=10)]
    assert np.mean(rejected) <= 0.05


def test_a_note_when_a_few_rows_make_most_of_the_loss():
    def note(costs):
        return concentration_note({("single_best", "selector"): costs})

    assert note(np.append(BASELINE, 1e12)).startswith(
        "100% of the single best's loss comes from 1 of"
    )
    assert note(BASELINE) is note(BASELINE**2) is note(np.zeros(50)) is None
    assert note((np.arange(5000) < 20).astype(float)) is None


def test_holm():
    assert list(holm([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert list(holm([0.6, np.nan, 0.7])) == pytest.approx([1, np.nan, 1], nan_ok=True)
    assert len(holm([])) == 0


def test_no_saving_is_claimed_that_shuffled_prompts_would_give_too(tmp_path, monkeypatch):
    results = run_quietly(tmp_path, log=coin_flips(prices=True), selectors="knn,ridge")
    found = results.findings()
    assert not (found.routing["saving"] > 0).any() and "no sure saving" in found.verdict[-1]
    monkeypatch.setattr(routing, "ALPHA", 2)
    assert Results.load(tmp_path).findings().routing["saving"].max() > 0.3  # in hindsight
