"""An id is no feature, a feature is no id, and where the table shows neither, the user is asked."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.reading import read_one

from sas_openml import InputError, SelectorRegressor

MADE_UP = Path(__file__).parents[2] / "misread/made_up"
RANDOM = np.random.default_rng(0)
ROWS = np.arange(300)
X, NOISE = RANDOM.normal(size=(2, 300))
SORTED = np.sort(NOISE)
COUNTS = RANDOM.choice(20_000, 300, replace=False)
SHUFFLED = RANDOM.permutation(300)
UNITS = ROWS // 10
LEVELS = RANDOM.normal(size=30)[UNITS] * 10


def read(name, values, y, **options):
    frame = pd.DataFrame({"x": X, name: values, "y": y})
    return read_one(tables={"frame": frame, "target": "y", **options})


@pytest.mark.parametrize(
    ("name", "features"),
    [
        ("count_like_id", {"no_of_employees": "float64", "age": "float64"}),
        ("id_like_number", {"z": "float64"}),
        ("placeholder", {"description": "str"}),
    ],
)
def test_a_clear_file_needs_no_flag(name, features):
    dataset = read_one(tables={"path": MADE_UP / f"{name}.csv", "target": "y"})
    assert dataset.features.dtypes.astype(str).to_dict() == features


@pytest.mark.parametrize(
    "name", ["no_of_employees", "No. of staff", "nr_rooms", "key_count", "amount_paid", "staff"]
)
def test_a_count_is_a_feature(name):
    assert list(read(name, COUNTS, COUNTS / 5 + NOISE).features) == ["x", name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("customerid", 1000 + ROWS),
        ("USERID", 5000 - ROWS),
        ("customer_number", 10**6 + np.sort(RANDOM.choice(900, 300, replace=False))),
        ("order_no", [np.nan, *(70 + ROWS[1:])]),
        ("lfd", 1 + ROWS),
    ],
)
def test_serial_numbers_beside_a_sorted_target_are_dropped(name, values):
    assert list(read(name, values, SORTED).features) == ["x"]


@pytest.mark.parametrize(
    ("name", "values", "y"),
    [
        ("customer", 1000 + ROWS, SORTED),
        ("customer", 1000 + SHUFFLED, SORTED[SHUFFLED]),
        ("customer", np.sort(COUNTS), SORTED),
        ("customerid", np.sort(COUNTS), SORTED + X / 2),
        ("n", ROWS, np.repeat(["b", "c", "a"], 100)),
        ("dose", 1 + ROWS, ROWS / 30 + NOISE),
        ("employees_no", COUNTS, COUNTS / 5 + NOISE),
    ],
)
def test_what_may_be_an_id_or_a_feature_is_asked_about_where_it_matters(name, values, y):
    with pytest.raises(InputError, match=f"--drop {name}.*--time {name}.*--feature {name}"):
        read(name, values, y)
    assert list(read(name, values, y, drop=name).features) == ["x"]
    assert read(name, values, y, feature=name).features[name].tolist() == values.tolist()
    assert read(name, values, y, time=name).rows.times is not None
    assert len(read(name, values, X + NOISE).target) == 300


@pytest.mark.parametrize(
    ("name", "values", "y"),
    [
        ("patient_id", [f"p{unit}" for unit in UNITS], LEVELS + NOISE),
        ("patient", pd.Categorical([f"P{unit:03}" for unit in UNITS]), LEVELS + NOISE),
        ("patient_id", COUNTS[UNITS], LEVELS + NOISE),
        ("patientid", COUNTS[UNITS], LEVELS > 0),
        ("subject", UNITS, LEVELS + NOISE),
        ("device", [f"{int(unit + 1) * 7**30:x}" for unit in UNITS], LEVELS + NOISE),
        ("patient_id", UNITS, 1000 * X + LEVELS + NOISE),
    ],
)
def test_an_id_with_several_rows_each_is_a_group_or_a_label(name, values, y):
    with pytest.raises(InputError, match=f"--group {name}.*--categorical {name}"):
        read(name, values, y)
    for split in read(name, values, y, group=name).splits:
        assert not set(UNITS[split.test]) & set(UNITS[split.train])
    assert read(name, values, y, categorical=name).features[name].nunique() == 30
    assert name in read(name, values, y, feature=name).features
    assert name in read(name, values, X + NOISE).features


@pytest.mark.parametrize(
    ("name", "values", "y"),
    [
        ("age", 20 + UNITS, UNITS + NOISE),
        ("town", [f"{'abcdef'[unit % 6]}{'klmno'[unit // 6]}" for unit in UNITS], LEVELS + NOISE),
        ("shop_id", UNITS % 4, UNITS % 4 + NOISE),
    ],
)
def test_quantities_and_kinds_that_recur_are_features(name, values, y):
    assert name in read(name, values, y).features


def test_the_estimator_keeps_what_it_is_given_and_warns_until_that_is_settled():
    table = pd.read_csv(MADE_UP / "repeated_id.csv")
    y = table.pop("y")
    model = SelectorRegressor("single_best", "sklearn.linear_model.Ridge", inner_folds=2)
    with pytest.warns(UserWarning, match="'patient_id'.*`groups`"):
        model.fit(table, y)
    with pytest.warns(UserWarning, match="'dose'.*leave it out"):
        model.fit(pd.DataFrame({"x": X, "dose": ROWS}), ROWS + NOISE)
    assert model.score(pd.DataFrame({"x": X, "dose": ROWS}), ROWS) > 0.99
    with warnings.catch_warnings(action="error", category=UserWarning):
        model.fit(table, y, groups=table["patient_id"])
        model.fit(table.astype({"patient_id": "category"}), y)
