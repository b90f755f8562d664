"""`predict` gives a new file the right answers or none."""

import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet
import pytest
from support.running import command

from sas_openml import SelectorRegressor

INPUTS = Path(__file__).parents[1] / "inputs"
MADE_UP = Path(__file__).parents[2] / "misread/made_up"
LINEAR, TREES = "sklearn.linear_model.LinearRegression", "splines,extra_trees"
ROWS = np.arange(60)
HOMES = pd.DataFrame(
    {
        "home_id": [f"{row * 7:04}" for row in ROWS],
        "size": 5 + ROWS * 7 % 60 / 8,
        "share": [f"{10 + row * 11 % 50}%" for row in ROWS],
        "tenure": ["owner", "new tenant", "lodger"] * 20,
    }
)
RENT = (10 * HOMES["size"] + (10 + ROWS * 11 % 50) + 100 * (ROWS % 3 == 0)).to_numpy()


def fit(table, to, *flags, portfolio=LINEAR):
    settings = "--portfolio", portfolio, "--inner-folds", 2, "--method", "single_best"
    assert command("fit", "--table", table, "--target", "y", *settings, *flags, "--to", to) == 0
    return to


def saved(frame, path, **options):
    writers = {".xlsx": frame.to_excel, ".parquet": frame.to_parquet}
    writers.get(path.suffix, frame.to_csv)(path, index=False, **options)
    return path


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homes")
    return fit(saved(HOMES.assign(y=RENT), folder / "homes.csv"), folder / "model")


@pytest.fixture
def predict(tmp_path, homes, capsys):
    """Return the answers as text, or else the refusal."""

    def predict(rows, *flags, model=homes, suffix="csv", **options):
        new = rows if isinstance(rows, Path) else saved(rows, tmp_path / f"new.{suffix}", **options)
        (out := tmp_path / "out.csv").write_text("earlier")
        capsys.readouterr()
        if status := command("predict", model, new, "--to", out, *flags):
            assert (status, out.read_text()) == (2, "earlier")
            return capsys.readouterr().err
        return pd.read_csv(out, dtype=str, keep_default_na=False)

    return predict


def assert_answers(table, expected, atol=1e-6):
    assert not isinstance(table, str), table
    np.testing.assert_allclose(table["prediction"].astype(float), expected, atol=atol)


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "parquet", "xlsx"])
def test_columns_go_by_name_and_a_row_reads_alone_as_in_a_batch(predict, suffix):
    new = HOMES.iloc[:, ::-1].rename(columns=str.upper).assign(other=1)
    assert_answers(predict(new, suffix=suffix), RENT)
    assert_answers(predict(new[8:9], suffix=suffix), RENT[8:9])


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_long_file_comes_in_chunks_and_a_fault_keeps_its_row(predict, small_chunks, suffix):
    small_chunks(suffix, 800)
    long = pd.concat([HOMES] * 8, ignore_index=True)
    assert_answers(found := predict(long, suffix=suffix), np.tile(RENT, 8))
    assert found["home_id"].tolist() == long["home_id"].tolist()
    long.loc[400, "share"] = "big"
    assert "row 401 has 'big'" in predict(long, suffix=suffix)


def test_a_label_is_known_whatever_its_case_and_spacing(predict, homes):
    new = HOMES.assign(tenure=["OWNER", "New  Tenant", " lodger"] * 20)
    assert_answers(predict(new), RENT)
    np.testing.assert_allclose(SelectorRegressor.load(homes).predict(new), RENT)


def test_a_value_that_is_like_two_labels_is_neither(tmp_path, predict):
    train = pd.DataFrame({"code": ["ab", "AB", "c"] * 20, "y": [1, 2, 3] * 20})
    model = fit(saved(train, tmp_path / "t.csv"), tmp_path / "model")
    assert_answers(predict(pd.DataFrame({"code": ["ab", "AB", "C"]}), model=model), [1, 2, 3])
    assert "unknown labels" in predict(pd.DataFrame({"code": ["Ab"] * 6}), model=model)


def test_the_decimal_mark_is_the_new_file_s_own(predict):
    assert_answers(predict(HOMES, sep=";", decimal=","), RENT)
    unclear = HOMES[1:2].assign(size="5,875")
    assert "--decimal" in predict(unclear, sep=";")
    assert_answers(predict(unclear, "--decimal", ",", sep=";"), RENT[1:2])


def test_a_workbook_s_percent_is_read_as_it_is_shown(tmp_path, predict):
    shares = HOMES.assign(share=(10 + ROWS * 11 % 50) / 100)
    book = openpyxl.load_workbook(path := saved(shares, tmp_path / "shares.xlsx"))
    for cell in book.active["C"][1:]:
        cell.number_format = "0%"
    book.save(path)
    assert_answers(predict(path), RENT)
    assert "may be shares" in predict(shares, suffix="parquet")


def under(row):
    return pd.concat([pd.DataFrame([row], columns=HOMES.columns), HOMES])


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (pd.concat([HOMES["size"] * 0, HOMES], axis="columns"), "2 columns are called 'size'"),
        (HOMES.rename(columns={"size": "seize"}), "'size' is missing. Did you mean 'seize'"),
        (under(["", "m2", "%", ""]), "line 2 seems to hold units"),
        (under(["", "-", "-", "-"]), "line 2 seems to hold units"),
        (under(["", "", "", "kind"]), "may hold units"),
    ],
)
def test_a_file_that_would_shift_or_swap_answers_is_refused(predict, rows, said):
    assert said in predict(rows)


@pytest.mark.parametrize(
    "odd",
    [
        {"size": None},
        {"tenure": "3"},
        {"size": HOMES["size"] * 1000},
        {"size": HOMES["size"] / 100},
    ],
    ids=["empty", "unknown", "larger", "smaller"],
)
def test_a_wholly_odd_feature_stops_unless_it_is_meant(predict, odd):
    new = HOMES.assign(**odd)
    assert f"Column {next(iter(odd))!r}" in predict(new)
    assert len(predict(new, "--allow-odd-columns")) == 60
    assert len(predict(new[:5])) == 5
    assert_answers(predict(pd.concat([HOMES, new]))[:60], RENT)


def test_a_row_of_gaps_and_a_row_called_total_get_their_place(tmp_path, predict):
    (path := tmp_path / "n.csv").write_text("tenure,size,share\n,,\nowner,5,10%\n\nTotal,5,10%\n")
    found = predict(path)
    assert len(found) == 3
    assert_answers(found[1:2], RENT[:1])


@pytest.mark.parametrize("code", [-999, 9999, -1])
@pytest.mark.parametrize("n_rows", [1, 60])
def test_a_gap_code_in_new_rows_is_asked_about(predict, homes, code, n_rows):
    new = HOMES[:n_rows].assign(size=[code, *HOMES["size"][1:n_rows]])
    assert f"--missing size={code}. If it is a real number, pass --missing size=." in predict(new)
    as_gap = predict(new, "--missing", f"size={code}")
    assert as_gap.equals(predict(new.replace(code, np.nan), "--allow-odd-columns"))
    as_number = float(predict(new, "--missing", "size=")["prediction"][0])
    assert np.sign(as_number - float(as_gap["prediction"][0])) == np.sign(code)
    with pytest.warns(UserWarning) as caught:
        SelectorRegressor.load(homes).predict(new)
    assert f"'size' has {code}" in str(caught[0].message)


TOTAL = {"size": HOMES["size"].sum(), "share": f"{(10 + ROWS * 11 % 50).sum()}%"}
MEAN = {"home_id": "Average", "size": HOMES["size"].mean().round(1)}


@pytest.mark.parametrize(
    ("below", "suffix"),
    [
        *(([TOTAL | {"tenure": "Total"}], one) for one in ("csv", "xlsx", "parquet")),
        ([TOTAL | {"home_id": "Yhteensä"}], "csv"),
        ([TOTAL], "csv"),
        ([{}, TOTAL, MEAN, {}], "csv"),
        ([{"size": "Total:", "share": TOTAL["share"]}], "csv"),
    ],
)
def test_rows_that_sum_up_the_others_get_no_answer(predict, small_chunks, below, suffix):
    small_chunks("parquet", 80)  # the last row is then a chunk of its own
    found = predict(pd.concat([HOMES, pd.DataFrame(below)]), suffix=suffix)
    assert len(found) == 60 + (not below[0])
    assert_answers(found[:60], RENT)


def test_a_firm_called_total_is_answered(predict):
    assert_answers(predict(HOMES.assign(home_id=[*HOMES["home_id"][:59], "Total"])), RENT)


@pytest.mark.parametrize(
    "columns",
    [
        {"a": [1, 1, 2], "b": [2, 1, 3]},
        {"a": [*[0] * 12, 1, 1, 2]},
        {"firm": pd.Categorical(["Shell", "Shell", "Total"])},
    ],
)
def test_a_last_row_that_looks_like_a_total_by_chance_is_answered(tmp_path, predict, columns):
    frame = pd.DataFrame(columns)
    train = pd.concat([frame] * 20)
    train["y"] = np.random.default_rng(0).normal(size=len(train))
    model = fit(saved(train, tmp_path / "t.parquet"), tmp_path / "model")
    new = frame.assign(tags=[["a", "b"]] * len(frame))
    assert len(predict(new, model=model, suffix="parquet")["prediction"]) == len(frame)


def test_a_sparse_row_of_new_rows_has_zeros(tmp_path, predict):
    train = pd.DataFrame({"a": ROWS % 7 / 2, "b": ROWS % 11 / 2})
    train["y"] = 10 * train["a"] + train["b"]
    model = fit(saved(train, tmp_path / "t.csv"), tmp_path / "model")
    path = tmp_path / "new.arff"
    path.write_text("@relation r\n@attribute a real\n@attribute b real\n@data\n{1 2.5}\n{0 ?}\n")
    written_out = pd.DataFrame({"a": [0, np.nan], "b": [2.5, 0]})
    found = predict(path, model=model)
    assert_answers(found[:1], [2.5])
    assert found.equals(predict(written_out, model=model))


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "arff", "csv"])
@pytest.mark.parametrize("long_id", [1234567890123456789, 2**64 - 1, 7])
def test_an_id_beside_a_gap_is_copied_exactly(tmp_path, predict, small_chunks, suffix, long_id):
    small_chunks("jsonl", 1)  # the first chunk then has no id
    path, row = tmp_path / f"new.{suffix}", {"size": 5, "share": "10%", "tenure": "owner"}
    if suffix == "jsonl":
        path.write_text(f"{json.dumps(row)}\n{json.dumps(row | {'id': long_id})}\n")
    elif suffix == "parquet":
        ids = pyarrow.array([None, long_id], pyarrow.uint64())
        table = pyarrow.Table.from_pylist([row, row]).append_column("id", ids)
        pyarrow.parquet.write_table(table, path)
    elif suffix == "arff":
        kinds = "id numeric", "size numeric", "share string", "tenure string"
        header = "".join(f"@attribute {kind}\n" for kind in kinds)
        path.write_text(f"@relation r\n{header}@data\n?,5,'10%',owner\n{long_id},5,'10%',owner\n")
    else:
        path.write_text(f"id,size,share,tenure\n,5,10%,owner\n{long_id},5,10%,owner\n")
    assert_answers(found := predict(path), RENT[[0, 0]])
    assert found["id"].tolist() == ["", str(long_id)]


@pytest.fixture(scope="module")
def model_of_prompts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prompts")
    train = pd.DataFrame({"prompt": [f"question number {row}" for row in ROWS], "y": RENT})
    return fit(saved(train, folder / "prompts.csv"), folder / "model", "--text", "prompt")


@pytest.fixture
def prompts_in(predict, model_of_prompts):
    """Return the prompts that got an answer, or else the refusal."""

    def prompts_in(path, *flags):
        found = predict(path, "--keep", "prompt", *flags, model=model_of_prompts)
        return found if isinstance(found, str) else found["prompt"].tolist()

    return prompts_in


@pytest.mark.parametrize("separator", "\t,")
def test_stray_quotes_do_not_join_rows(tmp_path, prompts_in, separator):
    path = tmp_path / "new.csv"
    path.write_text(
        (MADE_UP / "stray_quote.tsv").read_text().replace(",", "").replace("\t", separator)
    )
    assert re.search(r"line 2 joins the lines up to 4.*--no-quotes.*--quotes", prompts_in(path))
    assert prompts_in(path, "--no-quotes")[1:] == ["second prompt", 'Convert to cm: 5"', "fourth"]
    assert len(prompts_in(path, "--quotes")) == 2


@pytest.mark.parametrize("columns", [["id", "prompt"], ["prompt", "id"], ["prompt"]])
@pytest.mark.parametrize("separator", "\t,")
def test_prompts_of_several_lines_need_no_flag(tmp_path, prompts_in, columns, separator):
    texts = ["Dear Sam,\nhello, how are you", "def f(a,b):\n\treturn g(a,b)", 'a, "b"\n\nc, d']
    frame = pd.DataFrame({"id": [1, 2, 3], "prompt": texts})[columns]
    assert prompts_in(saved(frame, tmp_path / "new.csv", sep=separator)) == texts


@pytest.mark.parametrize("sign", ";,|\t")
def test_a_file_with_one_column_has_no_separator(tmp_path, prompts_in, sign):
    text = (MADE_UP / "prompts_semicolon.csv").read_text().replace(";", sign)
    (tmp_path / "new.csv").write_text(text)
    assert prompts_in(tmp_path / "new.csv") == text.splitlines()[1:]


def test_ids_and_kept_columns_are_carried_into_any_format(tmp_path, homes, predict):
    found = predict(HOMES.assign(note="=1+1"), "--keep", "NOTE", "--keep", "tenure")
    assert list(found)[:4] == ["home_id", "note", "tenure", "prediction"]
    assert found.iloc[1, :3].tolist() == ["0007", "'=1+1", "new tenant"]
    assert list(predict(HOMES.rename(columns={"home_id": "ID"})))[:2] == ["ID", "prediction"]
    assert "'nothing' is missing" in predict(HOMES, "--keep", "nothing")
    ids = pd.array([None, *(2**60 + ROWS[1:])], "Int64")
    new = saved(HOMES.assign(home_id=ids), tmp_path / "n.parquet")
    assert command("predict", homes, new, "--to", tmp_path / "out.parquet") == 0
    assert_answers(found := pd.read_parquet(tmp_path / "out.parquet"), RENT)
    assert found["home_id"].tolist() == ids.tolist()
    assert command("predict", homes, new, "--to", tmp_path / "out.xlsx") == 2


def test_a_formula_stays_text_and_a_plain_number_or_sign_is_written_as_it_is(predict):
    plain = ["-1", "+1", "-0.50", "-1,5", "-1e-3", "-5%", "+", "-", "plain"]
    formulas = ["-1+1", "-A1", "=1", "@cmd"]
    new = HOMES[:13].assign(**{"=name": plain + formulas})
    written = predict(new, "--keep", "=name", "--decimal", ".")["'=name"]
    assert written.tolist() == [*plain, *(f"'{formula}" for formula in formulas)]


def test_an_order_of_day_and_month_that_no_file_shows_is_not_guessed(tmp_path, predict):
    train = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=60), "y": ROWS})
    model = fit(saved(train, tmp_path / "t.csv"), tmp_path / "model")
    new = pd.DataFrame({"day": ["01/02/2024", "13/02/2024"]})
    assert_answers(predict(new, model=model), [31, 43])
    assert "--date-order" in predict(new[:1], model=model)
    assert_answers(predict(new[:1], "--date-order", "month_first", model=model), [1])


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [
        ("shop", ["--categorical", "shop"], [100, 200, 250, 400]),
        ("doors", [], [100, 200, 250, 300]),
    ],
)
def test_a_label_is_known_whatever_the_spelling_of_its_number(
    tmp_path, predict, name, flags, expected
):
    model = fit(INPUTS / f"{name}_train.csv", tmp_path / "model", *flags)
    assert_answers(predict(INPUTS / f"{name}_new.csv", model=model), expected, atol=3)


@pytest.mark.parametrize(("name", "other"), [("zoned", "clock"), ("clock", "zoned")])
def test_times_have_a_zone_in_both_files_or_in_neither(tmp_path, predict, capsys, name, other):
    model = fit(INPUTS / f"{name}_train.csv", tmp_path / "model", portfolio=TREES)
    assert "weekday, hour" in capsys.readouterr().err
    assert_answers(predict(INPUTS / f"{name}_new.csv", model=model), [120, 200], atol=3)
    assert "time zone" in predict(INPUTS / f"{other}_new.csv", model=model)


@pytest.mark.parametrize(
    ("name", "flags", "labels"),
    [
        ("signs", [], ["-1", "1"]),
        ("versions", [], ["1.1", "1.10", "1.2"]),
        ("versions", ["--loss", "log_loss", "--categorical", "y"], ["1.1", "1.10", "1.2"]),
        ("codes", ["--loss", "log_loss"], ["01", "02", "10"]),
        ("regions_gap", ["--loss", "log_loss"], ["EU", "NA", "AS"]),
    ],
)
def test_a_predicted_label_is_what_the_user_wrote(tmp_path, predict, name, flags, labels):
    model = fit(INPUTS / f"{name}.csv", tmp_path / "model", *flags, portfolio="splines")
    assert predict(INPUTS / f"{name}_new.csv", model=model)["prediction"].tolist() == labels


@pytest.mark.parametrize(
    ("name", "classes"), [("versions", "'1.1', '1.10', '1.2'"), ("regions", "'AS', 'EU', 'NA'")]
)
@pytest.mark.parametrize("flags", [[], ["--loss", "log_loss"]])
def test_declared_classes_are_all_kept(capsys, name, classes, flags):
    assert command("fetch", "--table", INPUTS / f"{name}.arff", "--target", "y", *flags) == 0
    shown = capsys.readouterr().out
    assert "rows: 120," in shown
    assert f"classes (3): {classes}" in shown
