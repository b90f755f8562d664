"""What a reader could get wrong in silence: the header, the century, row labels and gap codes."""

import numpy as np
import pandas as pd
import pytest
from support.reading import read_one
from support.running import command

from sas_openml import InputError

ROWS = np.arange(40)
BASE = pd.DataFrame({"a": ROWS % 7, "b": ROWS * 3 % 11 / 2, "y": 100 + ROWS})
DAYS = pd.Timestamp("2021-01-01") + pd.to_timedelta(ROWS * 9, "D")


@pytest.fixture
def read(tmp_path):
    def read(content, target="y", **options):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (path := tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_one(tables={"path": path, "target": target, **options})

    return read


def said(dataset):
    return " ".join(dataset.origin.notes)


@pytest.mark.parametrize("above", ["", "A survey\n\n", "2021,,\n"])
@pytest.mark.parametrize(
    "names",
    ["0 1 2", "1 2 3", "2019 2020 2021", "2020 2010 1995", "land 2020 2021", "a 7 3", "900 800 2"],
)
def test_a_header_of_numbers_names_the_columns(read, names, above):
    *features, target = names = names.split()
    frame = BASE.set_axis(names, axis="columns")
    frame.iloc[3, 0] = int(target)  # a cell that looks like the target's name
    dataset = read(above + frame.to_csv(index=False), target)
    assert list(dataset.features) == features
    assert dataset.target.tolist() == BASE["y"].tolist()


def test_a_header_of_years_in_a_workbook(tmp_path):
    BASE.set_axis([2019, 2020, 2021], axis="columns").to_excel(tmp_path / "t.xlsx")
    dataset = read_one(tables={"path": tmp_path / "t.xlsx", "target": 2021})
    assert list(dataset.features) == ["2019", "2020"]
    assert dataset.target.tolist() == BASE["y"].tolist()


@pytest.mark.parametrize("target", ["100", "2", "y"])
@pytest.mark.parametrize(
    "frame", [BASE, BASE.assign(a=["M", "F"] * 20), BASE.assign(a=[f"id{n}" for n in ROWS])]
)
def test_a_file_without_a_header_is_refused(read, frame, target):
    with pytest.raises(InputError, match="seems to have no header: line 1"):
        read(frame.to_csv(index=False, header=False), target)


@pytest.mark.parametrize("form", ["%d/%m/%y", "%m/%d/%y %H:%M", "%d.%m.%y", "%d-%b-%y"])
def test_two_digit_years_are_read_only_where_the_century_is_clear(read, form):
    days = pd.Timestamp("1990-01-13") + pd.to_timedelta(ROWS * 200, "D")
    dataset = read(BASE.assign(c=days.strftime(form)), time="c")
    assert dataset.rows.times.tolist() == ROWS.tolist()
    assert dataset.features["c (days since 1970)"].tolist() == (7317 + ROWS * 200).tolist()
    with pytest.raises(InputError, match="century is unclear"):
        read(BASE.assign(c=(days - pd.DateOffset(years=30)).strftime(form)))


@pytest.mark.parametrize("form", ["%y/%m/%d", "%y-%m-%d", "%y.%m.%d", "%y/%m/%d %H:%M"])
def test_the_year_comes_first_only_when_the_user_says_so(read, form):
    frame = BASE.assign(c=DAYS.strftime(form))
    with pytest.raises(InputError, match=r"year comes first or last.*--date-order"):
        read(frame)
    days = read(frame, date_order="year_first").features["c (days since 1970)"]
    assert days.tolist() == (18628 + ROWS * 9).tolist()


def test_a_year_before_a_month_s_name(read):
    dataset = read(BASE.assign(c=DAYS.strftime("%y-%b-%d")), date_order="year_first")
    assert dataset.features["c (days since 1970)"].tolist() == (18628 + ROWS * 9).tolist()


def test_monthly_dates_with_short_years(read):
    starts = pd.date_range("2015-01-01", periods=40, freq="MS")[ROWS * 7 % 40]
    with pytest.raises(InputError, match="year comes first or last"):
        read(BASE.assign(c=starts.strftime("%y/%m/%d")))
    ends = pd.date_range("2001-01-01", periods=40, freq="ME")
    assert read(BASE.assign(c=ends.strftime("%d/%m/%y"))).features["c (day)"].tolist() == [
        *ends.day
    ]


@pytest.mark.parametrize(
    "cells",
    [
        ["00:00:00", "09:30:00", "18:15:36"],
        ["00.00.00", "09.30.00", "18.15.36"],
        ["12:00 AM", "9:30 am", "6:15:36 PM"],
        ["0:00", "9:30", "18:15:36.0"],
    ],
)
def test_a_time_of_day_is_hours_since_midnight(read, cells):
    dataset = read(BASE.assign(c=[*cells, None] * 10))
    np.testing.assert_allclose(dataset.features["c"][:4], [0, 9.5, 18.26, np.nan])
    assert "hours since midnight" in said(dataset)


def test_times_among_other_text_are_reported(read):
    assert "mixes times" in said(read(BASE.assign(c=["09:30", "10:00", "11:00", "late"] * 10)))


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        *((name, ROWS) for name in ("Unnamed: 0", "Unnamed: 0.1", "index", "level_0")),
        *((name, ROWS + 1) for name in ("", "...1", "X", "rownames")),
        *(("", labels) for labels in (ROWS % 25, ROWS % 4, ROWS * 3, ROWS * 7 % 40, ROWS * 7 % 20)),
    ],
)
def test_saved_row_labels_are_dropped_also_after_joining_filtering_or_shuffling(read, name, labels):
    dataset = read(pd.concat([pd.Series(labels, name=name), BASE], axis="columns"))
    assert list(dataset.features) == ["a", "b"]
    assert "numbers the rows" in said(dataset)


def test_an_unnamed_column_of_data_is_kept(read):
    frame = pd.concat([BASE["b"].rename(""), BASE], axis="columns")
    assert read(frame).features["column 1"].tolist() == BASE["b"].tolist()


LONG = np.arange(60)


@pytest.mark.parametrize(
    ("name", "values", "is_id"),
    [
        ("id", LONG * 7 % 60, True),
        ("Customer ID", 10**9 + LONG**2, True),
        ("loanId", [*LONG[:58] * 13, 0, 13], True),
        ("order_no", [f"A-{n}" for n in LONG], True),
        ("row_number", LONG * 7 % 60 + 1, True),
        ("instant", LONG + 1, True),
        ("shop_id", LONG % 6, False),
        ("acid", LONG**2, False),
        ("reynolds_number", LONG**3, False),
        ("no", LONG / 7, False),
        ("day", LONG + 1, False),
        ("x", LONG, False),
        ("floor", LONG % 12 + 1, False),
        ("built", LONG + 1950, False),
    ],
)
def test_an_id_is_no_feature_and_a_feature_is_no_id(read, name, values, is_id):
    frame = pd.DataFrame({name: values, "a": LONG % 7, "y": LONG * 1.5})
    assert list(read(frame).features) == (["a"] if is_id else [name, "a"])


@pytest.mark.parametrize("key", ["time", "feature"])
def test_a_counter_that_is_the_time_or_named_as_a_feature_stays(read, key):
    assert list(read(BASE.assign(id=ROWS), **{key: "ID"}).features) == ["a", "b", "id"]


@pytest.mark.parametrize("separator", ["\t", " ", ","])
def test_a_header_that_leaves_out_the_row_labels(read, separator):
    dataset = read(BASE.to_csv(sep=separator, index_label=False))
    assert dataset.features.to_dict("list") == BASE[["a", "b"]].to_dict("list")
    assert dataset.target.tolist() == BASE["y"].tolist()


def test_a_header_that_is_one_name_short_above_measures_is_refused(read):
    with pytest.raises(InputError, match="line 2 has 3 cells, where the header has 2"):
        read("a,y\n" + BASE.assign(a=ROWS + 0.5).to_csv(index=False, header=False))


@pytest.mark.parametrize("code", [-200, -999, 9999, -99.9])
@pytest.mark.parametrize("form", [{}, {"sep": ";", "decimal": ","}])
def test_a_gap_code_in_the_target_or_a_feature_is_refused_until_it_is_named(read, code, form):
    text = BASE.assign(b=BASE["b"].mask(ROWS < 5, code), y=BASE["y"].mask(ROWS > 29, code))
    text = text.to_csv(index=False, **form)
    with pytest.raises(InputError, match=f"--missing 'y={code}'"):
        read(text)
    assert read(text, missing=["y=", "b="]).target[-1] == code
    with pytest.raises(InputError, match=f"--missing b={code}. .*--missing b=\\.$"):
        read(text, missing=f"Y={code}")
    only_target = read(text, missing=[f"Y={code}", "b="])
    assert (len(only_target.target), only_target.features["b"][0]) == (30, code)
    dataset = read(text, missing=code)
    assert dataset.target.tolist() == BASE["y"][:30].tolist()
    np.testing.assert_array_equal(dataset.features["b"], BASE["b"].mask(ROWS < 5)[:30])


@pytest.mark.parametrize(
    "target", [[*ROWS[:39], 99], np.exp(ROWS / 2).round(), ROWS // 2 - 9, [-1, -1, *ROWS[2:]]]
)
def test_an_honest_tail_is_no_gap_code(read, target):
    assert read(BASE.assign(y=target)).target.tolist() == list(target)


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([-1, -1, *(18 + ROWS[2:])], "-1"),
        ([999, *(18 + ROWS[1:])], "999"),
        ([-9, *[1, 2, 3] * 13], "-9"),
        (np.float32([-99.9, *ROWS[1:] / 4]), "-99.9"),
        ([-1, -1, *ROWS[2:] % 20], None),  # a basement
        ([99_999, *ROWS[1:] * 1000], None),  # a cap
        ([-1, 1] * 20, None),
        ([-99, *(ROWS[1:] * 5 - 97)], None),
    ],
)
def test_a_feature_s_extreme_is_asked_about_only_if_it_stands_apart(values, code):
    table = {"frame": BASE.assign(c=values), "target": "y"}
    if code is None:
        assert read_one(tables=table).features["c"].tolist() == list(values)
        return
    with pytest.raises(InputError, match=f"--missing c={code}\\."):
        read_one(tables=table)
    assert np.isnan(read_one(tables=table, missing=f"c={code}").features["c"][0])


def test_many_numbers_beside_a_word_or_in_two_units_are_not_taken_for_labels(read):
    frame = BASE.assign(c=(ROWS * 3 % 40).astype(str))
    words = ["refused", "unsure", "away", "late"]
    frame.loc[:7, "c"] = words * 2
    with pytest.raises(InputError, match=r"--missing c=refused.*--categorical c"):
        read(frame)
    assert read(frame, missing=[f"c={word}" for word in words]).features["c"].count() == 32
    assert read(frame, categorical="c").features["c"][0] == "refused"
    with pytest.raises(InputError, match=r"'0 lb', '1 kg'.*in one unit"):
        read(BASE.assign(c=[f"{n} {'kg' if n % 2 else 'lb'}" for n in ROWS]))


def test_an_experiment_s_gap_codes_add_to_a_table_s_own():
    table = {"frame": BASE, "target": "y", "missing": 100}
    dataset = read_one(tables=table, missing=[101, "102.0"])
    assert dataset.target.tolist() == list(range(103, 140))


def test_a_word_for_a_gap_among_numbers_dates_and_labels(read):
    frame = BASE.assign(c=DAYS, d=["u", "v"] * 20).astype(str)
    frame.iloc[0, [1, 3, 4]] = "k.A."
    gaps = read(frame, missing=["k.a."]).features.isna()
    assert gaps.iloc[0].tolist() == [False, *[True] * 6]
    assert not gaps.iloc[1:].any(axis=None)


def test_fetch_shows_what_was_understood(tmp_path, capsys):
    frame = BASE.assign(day=DAYS, y=BASE["y"].mask(ROWS < 2, -200), **{"k\x1b": ["u", "v"] * 20})
    frame.to_csv(path := tmp_path / "houses.csv.gz")
    assert command("fetch", "--table", path, "--target", "y", "--missing", "y=-200") == 0
    *lines, estimate = capsys.readouterr().out.splitlines()
    assert estimate.startswith("Estimate: about ")
    assert lines[:6] == [
        "houses: ready",
        "  rows: 38, features: 7, folds: 5",
        "  target 'y': from 102 to 139",
        "  numbers (2): 'a', 'b'",
        "  dates (1): 'day'",
        "  text (1): 'k\\x1b'",
    ]
    dataset = read_one(tables={"path": path, "target": "y", "missing": "y=-200"})
    assert lines[6:] == [f"  note: {note}" for note in dataset.origin.notes]
    assert len(lines[6:]) == 4
