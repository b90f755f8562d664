import numpy as np
import pytest
from scipy import stats

from sas_openml._analysis import paired_gain
from sas_openml._core.errors import InputError

rng = np.random.default_rng(0)
BASELINE = rng.exponential(2, 50)
COST = BASELINE * rng.uniform(0.5, 1.4, 50)


def test_is_a_paired_t_test_in_percent():
    test = stats.ttest_rel(BASELINE, COST)
    low, high = 100 * np.array(test.confidence_interval()) / BASELINE.mean()
    expected = (100 * (1 - COST.mean() / BASELINE.mean()), low, high, test.pvalue)
    assert paired_gain(COST, BASELINE) == pytest.approx(expected)


def test_repeating_rows_adds_no_evidence():
    ids = np.tile([f"row{i}" for i in range(50)], 3)
    repeated = paired_gain(np.tile(COST, 3), np.tile(BASELINE, 3), ids)
    assert repeated == pytest.approx(paired_gain(COST, BASELINE))


def test_negated_scores_keep_their_direction():
    gain = paired_gain([-0.9, -0.8, -1.0], [-0.6, -0.7, -0.5])
    assert gain.low < gain.improvement == pytest.approx(50)


@pytest.mark.filterwarnings("error")
def test_degenerate_input():
    assert paired_gain(COST, COST) == (0, 0, 0, 1)
    assert paired_gain([1, 1, 1], [2, 2, 2]) == (50, 50, 50, 0)
    assert paired_gain([1, 3], [2, 2], [0, 1]).p_value == 1
    one_cluster = paired_gain([1, 1], [2, 2], [7, 7])
    assert one_cluster == pytest.approx((50, np.nan, np.nan, 1), nan_ok=True)


def test_mismatched_rows():
    with pytest.raises(InputError, match="one cost and one baseline per row"):
        paired_gain([1, 2], [1])
