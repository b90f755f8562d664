"""However a table was saved, it gives the clean table's values or a message with the cause."""

import gzip
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet
import pytest
from support.openml_server import to_arff
from support.reading import read_all, read_one

from sas_openml import InputError

CLEAN = pd.DataFrame(
    {
        "size [m]": np.arange(12) * 250.5,
        "a,b": np.arange(12.0) % 5,
        "town": ["Köln", "price", "Bad Ems"] * 4,
        "price": np.arange(12) ** 2 / 4 - 3,
    }
)
CSV = CLEAN.to_csv(index=False)
GERMAN = CLEAN.to_csv(index=False, sep=";", decimal=",")


def read(path, **options):
    return read_one(tables={"path": path, "target": "price", **options})


def assert_clean(dataset):
    expected = CLEAN.drop(columns="price").astype({"town": "category"})
    pd.testing.assert_frame_equal(dataset.features, expected, check_exact=True)
    assert dataset.target.tolist() == CLEAN["price"].tolist()
    assert dataset.rows.row_ids.tolist() == list(range(12))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


SPELLINGS = {
    "clean": CSV,
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "bars": CLEAN.to_csv(index=False, sep="|"),
    "semicolons": CLEAN.to_csv(index=False, sep=";"),
    "decimal commas": GERMAN,
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "thousands": GERMAN.replace("1252,5", "1.252,5").replace("1503,0", "1 503,0"),
    "byte-order mark": "\ufeff" + CSV,
    "Windows line ends": CSV.replace("\n", "\r\n"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "empty rows": "\n" + CSV.replace("\n", "\n,,,\n  \n"),
    "title": "Prices, by town\n\n" + CSV,
    "title that is the target's name": "Price,,,\ntarget,price\n" + CSV,
    "Excel's separator line": "sep=;\n" + GERMAN,
    "target in capitals": CSV.replace(",price\n", ", PRICE \n", 1),
    "trailing separators": CSV.replace("\n", ",\n"),
    "pandas' row labels": CLEAN.to_csv(),
    "every cell quoted": CLEAN.to_csv(index=False, quoting=1),
    "totals row": CSV + "Total,,,90.5\n",
    "decomposed accent": CSV.replace("ö", "o\u0308", 1),
    "separators after the data only": CSV.replace("\n", ",\n").replace("price,", "price", 1),
    "spaces": CLEAN.to_csv(index=False, sep=" "),
    "aligned columns": "  " + CLEAN.to_csv(index=False, sep=" ").replace('" ', '"   '),
    "all at once": ("\ufeffHouses;;;\n;;;\n" + GERMAN + ";;;\n").replace("\n", "\r\n"),
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_delimited_text(saved, text):
    assert_clean(read(saved(text)))


def test_every_format_gives_the_same_rows_and_folds(saved, tmp_path):
    CLEAN.to_parquet(tmp_path / "t.parquet")
    CLEAN.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    others = saved(SPELLINGS["tabs"], "t.TSV"), saved(to_arff(CLEAN), "t.arff")
    datasets = [read(path) for path in (tmp_path / "t.parquet", tmp_path / "t.xlsx", *others)]
    datasets.append(read(None, frame=CLEAN.set_axis(range(40, 28, -1)), name="t"))
    folds = [split.test.tolist() for split in read(saved(CSV)).splits]
    for dataset in datasets:
        assert_clean(dataset)
        assert [split.test.tolist() for split in dataset.splits] == folds


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("x,price\n", "no data rows"),
        ("x:price\n1:2\n", "one column, 'x:price'.*The separator"),
        (CSV.replace(",price\n", ",prize\n", 1), "'price' is missing. Did you mean 'prize'"),
        (CSV.replace("town", "price"), "2 columns are called 'price'"),
        (CSV.replace("501.0,", "501,0,"), "line 4 has 5 cells, where the header has 4"),
        (CSV + "Source: a survey\n", "line 14 has 1 cells"),
        (CSV.replace("501.0", '"501.0'), "line 4 .* Check its quotes"),
        (CSV.replace("501.0", "5o1.0"), r"'size \[m\]' holds numbers, .* row 3 has '5o1.0'"),
        (CSV.encode("cp1252"), "not utf-8 text.*--encoding"),
        ("x,price\n" + "".join(f"{x},{x}\n" for x in range(1, 11)) + ",55\n", "totals row"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(saved, content, message):
    with pytest.raises(InputError, match=rf"t\.csv: .*{message}"):
        read(saved(content))


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.arff", "t.xls"])
def test_a_file_that_is_not_what_its_name_says(saved, name):
    with pytest.raises(InputError, match=rf"{name}: .*(cannot be read|not valid|not known)"):
        read(saved(CSV, name))


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1252", CSV), ("utf-16", CSV), ("UTF8", "\ufeff" + CSV)]
)
def test_a_named_encoding(saved, encoding, text):
    assert_clean(read(saved(text.encode(encoding)), encoding=encoding))


@pytest.mark.parametrize(("sign", "other"), [".,", ",."])
def test_a_mark_that_may_be_decimal_or_thousands_is_not_guessed(saved, sign, other):
    path = saved("x;price\n" + "".join(f"1{sign}25{row};{row}\n" for row in range(6)))
    with pytest.raises(InputError, match=f"'1{sign}250'.*--decimal"):
        read(path)
    assert [read(path, decimal=mark).features["x"][0] for mark in (sign, other)] == [1.25, 1250]


def test_the_sheet_with_the_target_is_found_or_must_be_named(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in [["Houses"], [], list(CLEAN), *CLEAN.to_numpy().tolist()]:
        sheet.append(row)
    sheet["A5"] = "250.5"  # a number stored as text
    book.save(path)
    assert_clean(read(path))
    book.create_sheet("Old").append(["price"])
    book.save(path)
    with pytest.raises(InputError, match=r"'Data', 'Old' .*--sheet"):
        read(path)
    assert_clean(read(path, sheet="data"))


def test_sparse_arff_with_nominals_gaps_and_empty_last_rows(saved):
    header = """% a comment
        @RELATION 'a b'
        @ATTRIBUTE 'n [1]' INTEGER
        @ATTRIBUTE kind {low, 'very high'}
        @ATTRIBUTE price REAL
        @DATA
        """
    rows = "{0 1.5, 1 'very high', 2 4}\n{0 ?, 2 1}\n{1 ?}\n{}\n{}\n"
    dataset = read(saved(header + rows, "t.arff"))
    np.testing.assert_array_equal(dataset.features["n [1]"], [1.5, np.nan, 0, 0, 0])
    assert dataset.features["kind"].cat.codes.tolist() == [1, 0, -1, 0, 0]
    assert dataset.target.tolist() == [4, 1, 0, 0, 0]


@pytest.mark.parametrize(
    "row", ["{} {}", "{}\t{}", "{},{},", "{},{} % a note", "{},{},{{2}}", "{{0 {}, 1 {}}}, {{.5}}"]
)
def test_arff_rows_as_weka_reads_them(saved, row):
    header = "@relation r\n@attribute k {u, 'v w'}\n@attribute price real\n@data\n"
    rows = [row.format(["u", "'v w'"][n % 2], n) for n in range(6)]
    dataset = read(saved(header + "\n".join(rows), "t.arff"))
    assert dataset.features["k"].tolist() == ["u", "v w"] * 3
    assert dataset.target.tolist() == list(range(6))


def test_rows_of_different_weights_are_not_counted_alike_unless_that_is_meant(saved):
    header = "@relation r\n@attribute k real\n@attribute price real\n@data\n"
    path = saved(header + "".join(f"{n},{n}\n" for n in range(6)) + "6,6,{9}\n", "t.arff")
    with pytest.raises(InputError, match=r"different weights.*--drop row_weights"):
        read(path)
    assert read(path, drop="row_weights").target.tolist() == list(range(7))


def test_an_arff_fault_names_its_cell_even_with_a_percent_sign(saved):
    header = "@relation r\n@attribute k {u, v}\n@attribute price real\n@data\n"
    with pytest.raises(InputError, match=r"not valid ARFF: .*5% off.* line 6"):
        read(saved(header + "u,1\n'5% off',2\n", "t.arff"))


def test_an_arff_date_follows_its_declared_pattern(saved):
    header = '@relation r\n@attribute d date "dd/MM/yyyy"\n@attribute price real\n@data\n'
    dataset = read(saved(header + "".join(f"0{n}/01/1970,{n}\n" for n in range(1, 6)), "t.arff"))
    assert dataset.features["d (days since 1970)"].tolist() == [0, 1, 2, 3, 4]


def test_a_folder_takes_targets_from_its_index_and_goes_on_past_a_bad_table(saved, tmp_path):
    for name in ("a.csv", "b.csv", "c.csv", "~$a.xlsx", ".hidden.csv"):
        saved(CSV.replace("a,b", "total"), name)
    with pytest.raises(InputError, match=r"no index\.csv"):
        read_all(tables=tmp_path)
    saved("\ufeffName;Target\r\nA;price\r\nb.csv;mayor\r\nc;total\r\n", "Index.CSV")
    a, b, c = read_all(tables=tmp_path)
    assert [(d.name, d.origin.target) for d in (a, c)] == [("a", "price"), ("c", "total")]
    assert "'mayor' is missing" in b.reason
    saved("name,target\na,price\na,total\n", "Index.CSV")
    with pytest.raises(InputError, match="two targets for 'a'"):
        read_all(tables=tmp_path)


def test_one_file_with_two_targets_is_two_datasets(saved):
    tables = [{"path": saved(CSV), "target": target} for target in ("price", "a,b", "price")]
    assert [dataset.name for dataset in read_all(tables=tables)] == ["t", "t-a,b"]


def test_a_misspelt_path_gets_a_suggestion(saved):
    with pytest.raises(InputError, match=r"Did you mean 'houses\.csv'"):
        read(saved(CSV, "houses.csv").with_name("huoses.csv"))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx", "arff"])
@pytest.mark.parametrize(
    ("unit", "limit"), [("rows", 11), ("columns", 3), ("cells", 47), ("bytes", 99)]
)
def test_every_format_meets_every_limit(saved, tmp_path, lower_limit, suffix, unit, limit):
    path = saved(CSV if suffix == "csv" else to_arff(CLEAN), f"t.{suffix}")
    if suffix in ("parquet", "xlsx"):
        (CLEAN.to_parquet if suffix == "parquet" else CLEAN.to_excel)(path, index=False)
    lower_limit(f"MAX_{unit.upper()}", limit)
    with pytest.raises(InputError, match=f"limit of {limit} {unit}"):
        read(path)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_a_compressed_file_is_read_and_its_limit_is_on_what_it_holds(tmp_path, lower_limit, suffix):
    CLEAN.to_csv(path := tmp_path / f"t.csv.{suffix}", index=False)
    assert_clean(dataset := read(path))
    assert dataset.name == "t"
    pd.concat([CLEAN] * 100).to_csv(path, index=False)
    lower_limit("MAX_BYTES", 9000)
    assert path.stat().st_size < 9000
    with pytest.raises(InputError, match="limit of 9,000 bytes"):
        read(path)
    path.write_bytes(path.read_bytes()[:99])
    with pytest.raises(InputError, match=f"cannot be read as {suffix}"):
        read(path)


@pytest.mark.parametrize("suffix", ["csv.gz", "csv.bz2", "csv.zip", "jsonl.gz", "xlsx", "parquet"])
def test_a_small_file_may_not_unpack_to_a_vast_one(tmp_path, lower_limit, suffix):
    frame = pd.concat([CLEAN] * 20).assign(note="a" * 30_000)
    path = tmp_path / f"t.{suffix}"
    if suffix == "jsonl.gz":
        frame.to_json(path, orient="records", lines=True)
    else:
        writers = {"xlsx": frame.to_excel, "parquet": frame.to_parquet}
        writers.get(suffix, frame.to_csv)(path, index=False)
    assert len(read(path).target) == 240
    lower_limit("FREE_BYTES", 100_000)
    with pytest.raises(InputError, match=r"unpacks to more than [\d,]+ bytes"):
        read(path)


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (np.zeros(100_000), {}),
        ([["a" * 30_000]] * 60, {}),
        ([{"inner": "a" * 30_000}] * 60, {}),
        (["a" * 30_000] * 60, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}),
    ],
    ids=["numbers", "lists", "records", "prefixes"],
)
def test_parquet_is_measured_as_it_would_be_in_memory(tmp_path, lower_limit, cells, options):
    pyarrow.parquet.write_table(pyarrow.table({"price": cells}), tmp_path / "t.parquet", **options)
    lower_limit("FREE_BYTES", 100_000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read(tmp_path / "t.parquet")


@pytest.mark.parametrize("depth", [100, 600, 100_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_deep_json_is_refused(saved, depth, opening, closing):
    path = saved('{"price": 1}\n{"x":' + opening * depth + "1" + closing * depth + "}", "t.jsonl")
    with pytest.raises(InputError, match="line 2 is nested deeper than the limit of 100 levels"):
        read(path)


def test_json_lines_with_keys_of_their_own_are_refused_before_they_are_a_table(saved):
    lines = (json.dumps({f"key{n}": n}) for n in range(15_000))
    with pytest.raises(InputError, match="unpacks to more than 250,000,000 bytes"):
        read(saved("\n".join(lines), "t.jsonl"))


def test_a_header_of_several_lines_is_refused(saved):
    three = Path(__file__).parents[2] / "misread/three_headers.csv"
    with pytest.raises(InputError, match=r"header has three lines\. Join them"):
        read_one(log=three)
    with pytest.raises(InputError, match="header has two lines"):
        read(saved("price,size,\n,wide,high\n" + "".join(f"{n},2,{n}\n" for n in range(9))))


def test_stray_quotes_do_not_join_training_rows(saved):
    text = CSV.replace("Köln", '"Köln', 1).replace("Bad Ems", 'Bad Ems"', 1)
    with pytest.raises(InputError, match=r"line 2 joins the lines up to 4.*--no-quotes"):
        read(saved(text))
    assert read(saved(text.replace('"a,b"', "a")), quotes=False).target.tolist() == [
        *CLEAN["price"]
    ]


def test_a_file_without_line_ends_is_refused(saved):
    with pytest.raises(InputError, match="a line longer than the limit"):
        read(saved(gzip.compress(b"1," * 2**22), "t.csv.gz"))


def test_a_vast_sparse_table_is_refused_before_any_row_is_parsed(saved):
    header = "".join(f"@attribute x{n} real\n" for n in range(2000))
    with pytest.raises(InputError, match="limit of 1,000,000,000 cells"):
        read(saved(f"@relation r\n{header}@data\n{{oops\n" + "{}\n" * 600_000, "t.arff"))


def test_formatting_in_the_far_corners_of_a_sheet_is_no_data(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        CLEAN.to_excel(book, index=False)
        for corner in ("XFD1", "A1048576"):
            book.book.active[corner].font = openpyxl.styles.Font(bold=True)
    assert_clean(read(tmp_path / "t.xlsx"))


def test_too_many_lines_are_refused_before_any_is_parsed(saved):
    with pytest.raises(InputError, match="limit of 20,000,000 rows"):
        read(saved(b'x,price\n"' + b"1\n" * 20_000_002))
