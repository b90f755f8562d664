"""A run's `gains` and its note on a few costly rows, against SciPy's paired t-test."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.openml_server import OpenMLServer, regression_frame
from support.plugins import AnswersAsSecond, Scripted
from support.running import run_quietly

RNG = np.random.default_rng(0)
BASELINE = RNG.exponential(2, 50)
COST = BASELINE * RNG.uniform(0.5, 1.4, 50)
TAKES_OTHER = {"name": Scripted, "label": "a", "params": {"usual": 1}}
FIGURES = ["improvement", "low", "high", "p_value"]
N_TRAIN = 4


def table_of(cost, baseline, prefix):
    """The test rows have these costs. The training rows make `usual` the single best."""
    return pd.DataFrame(
        {
            "x": np.random.default_rng(0).random(N_TRAIN + len(cost)),
            "split": ["train"] * N_TRAIN + ["test"] * len(cost),
            f"{prefix}_usual": np.append(np.min(baseline) + np.arange(N_TRAIN), baseline),
            f"{prefix}_other": np.append(np.max(baseline) + np.arange(N_TRAIN) + 1, cost),
        }
    )


def predictions_of(cost, baseline, **roles):
    """Each test target is 0, so a prediction is its own error. `roles` is group or time."""
    frame = table_of(cost, baseline, "prediction")
    frame["target"] = np.append(-np.arange(N_TRAIN) / 10, np.zeros(len(cost)))
    for role, labels in roles.items():
        frame[role] = np.append(np.arange(-N_TRAIN, 0), labels)
    return {"frame": frame, "target": "target"} | {role: role for role in roles}


def gains(results):
    return pd.read_parquet(results.directory / "gains.parquet").set_index("method")


@pytest.fixture
def paired_gain(tmp_path):
    def paired_gain(cost, baseline, **roles):
        predictions = predictions_of(cost, baseline, **roles)
        results = run_quietly(tmp_path, predictions=predictions, selectors=[TAKES_OTHER])
        return tuple(gains(results).loc["a", FIGURES])

    return paired_gain


def test_a_gain_is_a_paired_t_test_in_percent(paired_gain):
    test = stats.ttest_rel(BASELINE, COST)
    low, high = 100 * np.array(test.confidence_interval()) / BASELINE.mean()
    expected = (100 * (1 - COST.mean() / BASELINE.mean()), low, high, test.pvalue)
    assert paired_gain(COST, BASELINE) == pytest.approx(expected)


@pytest.mark.parametrize("constant", [0, -BASELINE.mean(), 1e7])
def test_measured_costs_gain_in_their_own_unit(tmp_path, constant):
    costs = {"frame": table_of(COST + constant, BASELINE + constant, "cost")}
    results = run_quietly(tmp_path, costs=costs, selectors=[TAKES_OTHER])
    test = stats.ttest_rel(BASELINE, COST)
    expected = ((BASELINE - COST).mean(), *test.confidence_interval(), test.pvalue)
    assert tuple(gains(results).loc["a", FIGURES]) == pytest.approx(expected)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("cost", "baseline", "roles", "expected"),
    [
        pytest.param(COST, COST, {}, (0, 0, 0, 1), id="no difference"),
        pytest.param(BASELINE * (1 - 1e-11), BASELINE, {}, (0, 0, 0, 1), id="rounding"),
        pytest.param([1, 1, 1], [2, 2, 2], {}, (50, 50, 50, 0), id="no spread"),
        pytest.param([1, 1], [2, 2], {"group": [7, 7]}, (50, np.nan, np.nan, 1), id="one group"),
    ],
)
def test_costs_that_leave_nothing_to_test(paired_gain, cost, baseline, roles, expected):
    np.testing.assert_equal(paired_gain(cost, baseline, **roles), expected)


def test_a_gain_and_an_equal_loss_are_no_evidence(paired_gain):
    assert paired_gain([1, 3], [2, 2])[-1] == 1


@pytest.mark.parametrize("role", ["group", "time"])
def test_groups_and_blocks_of_time_count_once(paired_gain, role):
    order = np.random.default_rng(0).permutation(800)
    cost = np.repeat(COST[:8], 100)[order]
    baseline = np.repeat(BASELINE[:8], 100)[order]
    labels = order // 100 if role == "group" else order
    *_, p_value = paired_gain(cost, baseline, **{role: labels})
    assert p_value == pytest.approx(stats.ttest_rel(COST[:8], BASELINE[:8]).pvalue)


def test_a_row_counts_once_however_many_repeats_test_it(tmp_path):
    frame = regression_frame(40)
    constants = [
        {
            "name": "sklearn.dummy.DummyRegressor",
            "label": f"always {value}",
            "params": {"strategy": "constant", "constant": value},
            "scale_target": False,
        }
        for value in (0, 3)
    ]
    with OpenMLServer() as server:
        server.add_task(1, frame, folds=2, repeats=3)
        settings = {"portfolio": constants, "selectors": [TAKES_OTHER], "clip": False}
        results = run_quietly(tmp_path, tasks=[1], server=server.url, folds=None, **settings)
    test = stats.ttest_rel(frame["y"].abs(), (frame["y"] - 3).abs())
    inflation = 2 - 1 / 6  # since the six folds train on one another's test rows
    expected = 2 * stats.t.sf(abs(test.statistic) / np.sqrt(inflation), test.df)
    assert gains(results).at["a", "p_value"] == pytest.approx(expected, rel=1e-4)


def test_each_kind_is_corrected_apart_and_the_oracle_is_not_tested(tmp_path):
    methods = [TAKES_OTHER, TAKES_OTHER | {"label": "b"}, ("c", AnswersAsSecond()), "oracle"]
    results = run_quietly(tmp_path, predictions=predictions_of(COST, BASELINE), selectors=methods)
    p = stats.ttest_rel(BASELINE, COST).pvalue
    expected = {"a": min(2 * p, 1), "b": min(2 * p, 1), "c": p}
    assert gains(results)["p_holm"].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("baseline", "expected"),
    [
        (np.append(BASELINE, 1e12), ["100% of the single best's loss comes from 1 of 51"]),
        (BASELINE, []),
        (BASELINE**2, []),
        (np.zeros(50), []),
        (1.0 * (np.arange(5000) < 20), []),
    ],
)
def test_a_note_when_a_few_rows_make_most_of_the_loss(tmp_path, baseline, expected):
    predictions = predictions_of(baseline + 1, baseline)
    results = run_quietly(tmp_path, predictions=predictions, selectors="single_best")
    notes = " ".join(results.findings().notes)
    assert re.findall(r"\d+% of the single best's loss comes from \S+ of \S+", notes) == expected
