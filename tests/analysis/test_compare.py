"""`compare`, against Demsar's own example, SciPy, and plain counts."""

import subprocess
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sas_openml import InputError, compare


def random_table(datasets=12, methods="abcd"):
    values = np.random.default_rng(0).uniform(1, 2, (datasets, len(methods)))
    return pd.DataFrame(values, columns=list(methods))


def test_reproduces_demsar(shared):
    auc = pd.read_csv(shared / "data/demsar_2006_table6.csv", index_col=0)
    found = compare(-auc)
    assert list(found.ranks) == pytest.approx([3.143, 2.000, 2.893, 1.964], abs=5e-4)
    assert found.friedman_chi2 == pytest.approx(9.28, abs=5e-3)
    assert found.iman_davenport_f == pytest.approx(3.69, abs=5e-3)
    assert found.critical_difference == pytest.approx(1.25, abs=5e-3)
    assert found.iman_davenport_p < found.p_value < 0.05
    assert list(found.pairs.loc[0, ["wins", "ties", "losses"]]) == [2, 2, 10]


def test_agrees_with_scipy():
    table = random_table(20)
    found = compare(table)
    friedman = stats.friedmanchisquare(*table.to_numpy().T)
    assert (found.friedman_chi2, found.p_value) == pytest.approx(tuple(friedman))
    expected = [stats.wilcoxon(table[a], table[b]).pvalue for a, b in found.pairs.values[:, :2]]
    assert list(found.pairs["p_value"]) == pytest.approx(expected)
    corrected = 0
    for place, pair in enumerate(np.argsort(expected)):  # Holm's steps
        corrected = max(corrected, (len(expected) - place) * expected[pair])
        assert found.pairs["p_holm"].iloc[pair] == pytest.approx(min(corrected, 1))


def test_holm_steps_down_and_never_reverses_an_order():
    """Winning on k datasets and tying on the others gives p = 2 / 2**k."""
    wins = {"a": 8, "b": 5, "c": 5, "d": 9}
    table = pd.DataFrame({name: 2 - (np.arange(9) < k) for name, k in wins.items()})
    found = compare(table.assign(base=2), baseline="base").improvements
    assert list(found["p_value"]) == pytest.approx([1 / 128, 1 / 16, 1 / 16, 1 / 256])
    assert list(found["p_holm"]) == pytest.approx([3 / 128, 2 / 16, 2 / 16, 4 / 256])


def wilcoxon(margins):
    return compare(pd.DataFrame({"a": 0.0, "b": margins})).pairs.loc[0, "p_value"]


@pytest.mark.parametrize("wins", [[1, 2, 3, 4, 5], [1] * 5])
@pytest.mark.parametrize("ties", [1, 9, 90])
def test_five_wins_are_never_significant(wins, ties):
    assert wilcoxon(wins + [0] * ties) == 0.0625


@pytest.mark.parametrize("seed", range(5))
def test_wilcoxon_with_ties_counts_every_pattern_of_signs(seed):
    margins = np.random.default_rng(seed).integers(-2, 4, 15)
    ranks = stats.rankdata(np.abs(decided := margins[margins != 0]))
    sums = np.array(list(product([1, -1], repeat=len(ranks)))) @ ranks
    assert wilcoxon(margins) == pytest.approx(np.mean(abs(sums) >= abs(np.sign(decided) @ ranks)))


def test_wilcoxon_on_many_datasets_agrees_with_scipy():
    margins = np.random.default_rng(0).integers(-4, 6, 200)
    assert wilcoxon(margins) == pytest.approx(stats.wilcoxon(margins).pvalue)


def test_a_failure_ranks_last_and_loses():
    table = pd.DataFrame({"base": [2.0] * 6, "fragile": [1, 1, 1, 1, 1, np.nan]})
    found = compare(table, baseline="base")
    assert found.ranks["fragile"] == pytest.approx(7 / 6)
    fragile = found.improvements.loc["fragile"]
    assert list(fragile[["datasets", "mean", "wins", "ties", "losses"]]) == [5, 50, 5, 0, 1]
    assert fragile["p_value"] == pytest.approx(stats.wilcoxon([1, 1, 1, 1, 1, -9]).pvalue)


def test_a_difference_of_rounding_is_a_tie():
    base = random_table(8)["a"]
    found = compare(pd.DataFrame({"base": base, "same": base * (1 - 1e-11)}), baseline="base")
    assert list(found.ranks) == [1.5, 1.5]
    same = found.improvements.loc["same"]
    assert list(same[["mean", "wins", "ties", "p_value"]]) == [0, 0, 8, 1]
    better = compare(pd.DataFrame({"base": base, "better": base * (1 - 1e-4)}))
    assert list(better.ranks) == [2, 1]


def test_two_failures_tie():
    found = compare(pd.DataFrame({"a": [np.nan], "b": [np.nan], "c": [1.0]}))
    assert list(found.ranks) == [2.5, 2.5, 1]
    assert found.pairs.loc[0, "ties"] == 1


def test_a_baseline_removes_the_datasets_units():
    table = random_table()
    rescaled = table.mul(10.0 ** np.arange(12), axis=0)
    plain, scaled = compare(table, baseline="a"), compare(rescaled, baseline="a")
    pd.testing.assert_frame_equal(plain.pairs, scaled.pairs)
    pd.testing.assert_frame_equal(plain.improvements, scaled.improvements)
    assert list(compare(rescaled).pairs["p_value"]) != list(plain.pairs["p_value"])


def test_a_zero_baseline_still_counts_as_a_win_or_a_tie():
    table = pd.DataFrame({"base": [0.0, 0, -2], "other": [1.0, 0, -3]})
    other = compare(table, baseline="base").improvements.loc["other"]
    assert list(other[["wins", "ties", "losses", "datasets", "mean"]]) == [1, 1, 1, 2, 25]


def test_bootstrap_interval_is_near_the_normal_one():
    gains = np.random.default_rng(1).normal(5, 2, 200)
    found = compare(pd.DataFrame({"base": 100.0, "m": 100 - gains}), "base").improvements.loc["m"]
    normal = stats.norm.interval(0.95, gains.mean(), stats.sem(gains))
    assert (found["mean_low"], found["mean_high"]) == pytest.approx(normal, abs=0.02)
    assert found["median_low"] < np.median(gains) < found["median_high"]


def test_five_datasets_give_ranks_but_no_verdict():
    found = compare(pd.DataFrame({"a": [1.0] * 5, "b": [2.0] * 5}), baseline="b")
    assert not found.enough_datasets
    assert list(found.ranks) == [1, 2]
    assert np.isnan([found.p_value, found.iman_davenport_p, *found.pairs["p_holm"]]).all()
    assert found.improvements[["mean_low", "p_value"]].isna().all(axis=None)


@pytest.mark.filterwarnings("error")
def test_full_agreement_and_full_ties():
    agreed = compare(pd.DataFrame([[1.0, 2, 3]] * 7))
    assert (agreed.friedman_chi2, agreed.iman_davenport_p) == (14, 0)
    tied = compare(pd.DataFrame(np.ones((7, 3))), baseline=0)
    assert (tied.p_value, tied.iman_davenport_p, *tied.pairs["p_holm"]) == (1,) * 5


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (random_table(methods="a"), {}, "two or more methods"),
        (random_table(0), {}, "shape"),
        (random_table(methods="aa"), {}, "names two columns"),
        (random_table().assign(name="x"), {}, "'name' does not hold numbers"),
        (random_table().assign(b=np.inf), {}, "'b' holds an infinite"),
        (random_table(), {"baseline": "A"}, "Did you mean 'a'"),
        (random_table(), {"alpha": 5}, "alpha"),
    ],
)
def test_bad_input(table, options, message):
    with pytest.raises(InputError, match=message):
        compare(table, **options)


def test_import_is_light():
    code = "import sys; from sas_openml import compare; sys.exit('scipy.stats' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_effect_follows_the_signed_ranks_and_not_the_count_of_wins():
    margins = np.array([-1, -2, -3, -4, 5, 6, 7, 0]) / 100
    found = compare(pd.DataFrame({"a": 1 - margins, "b": 1.0}), baseline="b").improvements.loc["a"]
    assert (found["wins"], found["losses"]) == (3, 4)
    assert found["effect"] == pytest.approx((18 - 10) / 28)
