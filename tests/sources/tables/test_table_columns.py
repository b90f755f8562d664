"""What each kind of column becomes, and how the rows are split."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.reading import read_one

from sas_openml import InputError

ROWS = np.arange(24)
BASE = pd.DataFrame({"x": ROWS / 2, "y": ROWS**2 / 4})
nan = np.nan


def read(frame, keys=(), **options):
    source = {"frame": frame, "target": "y", **options}
    return read_one(tables=source, **dict(keys))


def with_column(cells, name="c"):
    return BASE.assign(**{name: [cells[row % len(cells)] for row in ROWS]})


def said(dataset):
    return " ".join(dataset.origin.notes)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([" 1.5 ", "-2e3", "+.5", "\u22124"], [1.5, -2000, 0.5, -4]),
        (["1.5", "", "NA", "?", "#DIV/0!", "-", "unknown", "inf"], [1.5, *[nan] * 7]),
        (["1,234.5", "1'000", "1,00,000"], [1234.5, 1000, 100_000]),
        (["1.234,5", "1\u00a0000", "0,5"], [1234.5, 1000, 0.5]),
        (["$1,200.50", "-$3", "($4)"], [1200.5, -3, -4]),
        (["EUR 1,5", "EUR 2"], [1.5, 2]),
        (["10.5%", "7%"], [10.5, 7]),
        ([" 36 months", "60 months"], [36, 60]),
        (["TRUE", "false", None], [1, 0, nan]),
        ([1, "2.5", Decimal("0.25"), None], [1, 2.5, 0.25, nan]),
        (pd.to_timedelta([1, 2], "min"), [60, 120]),
        (np.array([1, 255], np.uint8), [1, 255]),
    ],
)
def test_numbers_in_any_spelling(cells, values):
    column = read(with_column(cells)).features["c"]
    assert column.dtype == np.float64
    np.testing.assert_array_equal(column[: len(values)], values)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.sampled_from(".,")
)
def test_a_written_float_comes_back_bit_for_bit(numbers, mark):
    frame = with_column([repr(number).replace(".", mark) for number in numbers])
    assert read(frame, decimal=mark, missing="c=").features["c"].tolist() == (numbers * 24)[:24]


@pytest.mark.parametrize("slip", ["about 3", "<0.1", "1.2.3", "12 kg", "3,5"])
def test_a_slip_among_numbers_is_named(slip):
    frame = with_column([*map(str, ROWS[:23] + 0.5), slip])
    with pytest.raises(InputError, match=f"'c' holds numbers, but its data row 24 has '{slip}'"):
        read(frame)
    assert read(frame, categorical="c").features["c"][23] == slip
    assert list(read(frame, drop="C").features) == ["x"]


@pytest.mark.parametrize("cells", [["2", "4", "5more"], ["1 kg", "2 lb"], ["1.5", "low", "low"]])
def test_numbers_that_stay_text_are_reported(cells):
    dataset = read(with_column(cells))
    assert dataset.features["c"].tolist()[: len(cells)] == cells
    assert "'c' mixes numbers and text" in said(dataset)


@pytest.mark.parametrize(
    "cells",
    [
        [f"a note on row {row}" for row in ROWS],
        [f"ID{row}" if row % 3 else None for row in ROWS],
        [f"{row * 7919:x}" for row in ROWS],
        [f"{'' if row % 4 else 'C'}{536_000 + row}" for row in ROWS],
        pd.Categorical([f"name {row}" for row in ROWS]),
    ],
)
def test_text_that_differs_in_every_row_is_dropped_and_said(cells):
    dataset = read(BASE.assign(c=cells))
    assert list(dataset.features) == ["x"]
    assert "'c' was dropped, because its text differs" in said(dataset)


@pytest.mark.parametrize("gap", [None, nan, pd.NA, "", " ", "?", "N/A"])
def test_a_gap_among_labels_is_no_label(gap):
    column = read(with_column(["None", gap, "brick"])).features["c"]
    assert column.cat.categories.tolist() == ["None", "brick"]
    assert column.cat.codes.tolist() == [0, -1, 1] * 8


@pytest.mark.parametrize(
    "cell",
    [
        *("2020-03-21", "2020/3/21", "21.03.2020", "21/03/20", "3/21/2020", "21-Mar-20"),
        *("March 21st, 2020", "Saturday, 21 March 2020", "21MAR2020", "Sat Mar 21 00:00:00 2020"),
        *("2020-03-21T01:00:00+01:00", "3/21/2020 12:00 AM"),
        datetime.date(2020, 3, 21),
        pd.Timestamp("2020-03-21 09:00", tz="Asia/Tokyo"),
        pd.Period("2020-03-21"),
    ],
    ids=str,
)
def test_a_date_in_any_spelling_becomes_numbers(cell):
    dataset = read(with_column([cell, None]))
    parts = dataset.features.drop(columns="x")
    assert parts.iloc[0].to_dict() == {
        "c (days since 1970)": 18342,
        "c (month)": 3,
        "c (day)": 21,
        "c (weekday)": 5,
    }
    assert parts.iloc[1].isna().all()
    assert "'c' was turned from dates" in said(dataset)


def test_the_order_of_day_and_month_is_not_guessed():
    frame = with_column(["01/02/2024 06:30", "03/02/2024"])
    with pytest.raises(InputError, match=r"'01/02/2024 06:30'.*--date-order"):
        read(frame)
    for order, months in {"day_first": [2, 2], "month_first": [1, 3]}.items():
        features = read(frame, date_order=order).features
        assert features["c (month)"][:2].tolist() == months
        assert features["c (hour)"][:2].tolist() == [6.5, 0]


def test_repeated_and_numeric_column_names():
    frame = pd.concat([BASE["x"], -BASE["x"], BASE["x"].rename(7), BASE["y"]], axis="columns")
    assert read(frame).features.iloc[2].to_dict() == {"x": 1, "x (2)": -1, "7": 1}


@pytest.mark.parametrize("gap", [nan, None, np.inf, "", "n/a"])
def test_rows_without_a_target_are_left_out_and_counted_and_the_rest_keep_their_ids(gap):
    dataset = read(BASE.assign(y=[gap if row in (0, 7) else row for row in ROWS]))
    kept = [row for row in ROWS if row not in (0, 7)]
    assert dataset.rows.row_ids.tolist() == dataset.target.tolist() == kept
    assert (dataset.features["x"] * 2).tolist() == kept
    assert "2 of 24 rows have a missing" in said(dataset)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (with_column([3, 3, None], "y"), r"'y' is constant \(always 3\)"),
        (with_column(["2020-01-01", "2020-01-02"], "y"), "'y' holds dates"),
        (with_column([nan], "y"), "no row has a target"),
        (with_column([1], "x"), "no usable feature"),
        (BASE[["y"]], "no usable feature"),
        (BASE.head(4), "too few rows for 5 folds: 4"),
    ],
)
def test_a_table_with_nothing_to_learn_says_so(frame, message):
    with pytest.raises(InputError, match=message):
        read(frame)


def test_every_row_of_a_sample_is_tested_once():
    dataset = read(BASE, {"max_rows": 12, "folds": 3})
    assert sorted(np.concatenate([split.test for split in dataset.splits])) == list(range(12))
    assert dataset.target.tolist() == BASE["y"][dataset.rows.row_ids].tolist()
    assert not dataset.origin.all_rows


def test_a_group_stays_on_one_side_and_is_no_feature():
    frame = with_column(list("abcdef"))
    dataset = read(frame, {"folds": 3}, group="C")
    assert list(dataset.features) == ["x"]
    tested = [sorted(frame["c"][split.test].unique()) for split in dataset.splits]
    assert sorted(label for labels in tested for label in labels) == list("abcdef")
    for split, labels in zip(dataset.splits, tested, strict=True):
        assert not frame["c"][split.train].isin(labels).any()


@pytest.mark.parametrize("in_index", [False, True])
def test_test_rows_come_later_by_date_and_not_by_spelling(in_index):
    days = pd.Timestamp("2020-01-25") + pd.to_timedelta(ROWS * 5 % 12, "D")
    frame = BASE.assign(c=days.strftime("%d.%m.%Y"))
    dataset = read(frame.set_index("c") if in_index else frame, {"folds": 3}, time="c")
    assert [(len(split.train), len(split.test)) for split in dataset.splits] == [
        (6, 6),
        (12, 6),
        (18, 6),
    ]
    assert all(days[split.train].max() < days[split.test].min() for split in dataset.splits)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["a", "b"], {"group": "c"}, "too few groups for 5 folds: 2"),
        (["a", None], {"group": "c"}, "'c' is empty in data row 2"),
        (["spring", "autumn"], {"time": "c"}, "must hold numbers or dates"),
        ([1, 2], {"time": "Y"}, "cannot be the group or the time"),
        ([1, 2], {"group": "cc"}, "group column 'cc' is missing. Did you mean 'c'"),
    ],
)
def test_a_column_that_cannot_split_the_rows(cells, options, message):
    with pytest.raises(InputError, match=message):
        read(with_column(cells), **options)


@pytest.mark.parametrize("dtype", ["str", "category"])
@pytest.mark.parametrize(
    ("usual", "slip"), [("Yes", "yes"), ("Ulm", "Ulm."), ("Bad Ems", "BAD  EMS"), ("M", "m")]
)
def test_spellings_of_one_label_are_one_label(usual, slip, dtype):
    frame = with_column(["K", usual, usual, slip]).astype({"c": dtype})
    assert read(frame).features["c"].tolist() == ["K", usual, usual, usual] * 6
    assert read(frame, categorical="c").features["c"][3] == slip


def test_codes_whose_case_tells_their_targets_apart_stay_apart():
    frame = with_column(["a", "A", "b"]).assign(y=ROWS % 3 * 10 + ROWS / 9)
    assert read(frame).features["c"].tolist() == ["a", "A", "b"] * 8


def test_a_group_is_one_in_any_spelling():
    groups = read(with_column(["a", "A", "b", "c"]), {"folds": 3}, group="c").rows.groups
    assert groups.tolist() == [0, 0, 1, 2] * 6
