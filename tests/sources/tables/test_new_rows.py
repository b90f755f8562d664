"""New rows are read by the kinds that were learnt, and each as it would be alone."""

import json

import numpy as np
import pandas as pd
import pytest

from sas_openml._config.experiment import Experiment
from sas_openml._config.table_source import TableSource
from sas_openml._core.errors import InputError
from sas_openml._sources import load
from sas_openml._sources.tables import files
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.formats import delimited, grid
from sas_openml._sources.tables.new_rows import read_new_rows

TABLE = pd.DataFrame(
    {
        "size": ["1.250", "2,5", "-999", "NA"] * 3,
        "code": ["007", "12", "x", ""] * 3,
        "day": ["01/02/2024", "13/02/2024 06:30", "", "03/04/2024"] * 3,
        "at": ["01.02.03", "18.00.00", "", "09.30.00"] * 3,
        "rent": ["5 €", "7", "8 €", "9 €"] * 3,
        "new": ["true", "false", "", "true"] * 3,
        "y": range(12),
    }
)


def saved(frame, path):
    writers = {".xlsx": frame.to_excel, ".parquet": frame.to_parquet}
    writers.get(path.suffix, frame.to_csv)(path, index=False)
    return path


def learn(path, **options):
    (dataset,) = load(Experiment(tables={"path": path, "target": "y", **options}))
    stored = json.loads(json.dumps(dataset.origin.column_types))
    return dataset.features, ColumnTypes.from_json(stored)


def read(path, types, **options):
    return list(read_new_rows(TableSource(path=path, **options), types))


def assert_same(chunks, expected):
    found = pd.concat([chunk.astype({"code": "str"}) for chunk in chunks], ignore_index=True)
    pd.testing.assert_frame_equal(found, expected.astype({"code": "str"}), check_exact=True)


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "parquet", "xlsx"])
def test_a_row_reads_the_same_alone_as_in_fitting(tmp_path, suffix):
    features, types = learn(saved(TABLE, tmp_path / "t.csv"), missing=-999)
    np.testing.assert_array_equal(features["size"][:4], [1250, 2.5, np.nan, np.nan])
    new = TABLE.drop(columns="y").iloc[:, ::-1].rename(columns=str.upper).assign(other=1)
    alone = [read(saved(new[n : n + 1], tmp_path / f"n.{suffix}"), types)[0] for n in range(4)]
    assert_same(alone, features[:4])


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_long_file_comes_in_chunks_and_a_fault_keeps_its_row(tmp_path, monkeypatch, suffix):
    features, types = learn(saved(TABLE, tmp_path / "t.csv"))
    for module, name in ((delimited, "_BLOCK"), (files, "CHUNK_CELLS"), (grid, "CHUNK_CELLS")):
        monkeypatch.setattr(module, name, 2000)
    long = pd.concat([TABLE] * 60, ignore_index=True)
    chunks = read(saved(long, tmp_path / f"n.{suffix}"), types)
    assert len(chunks) > 1
    assert_same(chunks, pd.concat([features] * 60, ignore_index=True))
    long.loc[700, "size"] = "big"
    with pytest.raises(InputError, match=rf"n\.{suffix}: column 'size' .* row 701 has 'big'"):
        read(saved(long, tmp_path / f"n.{suffix}"), types)


def test_a_row_of_gaps_and_a_row_called_total_get_their_place(tmp_path):
    _, types = learn(saved(TABLE[["code", "rent", "y"]], tmp_path / "t.csv"))
    (tmp_path / "n.csv").write_text("code,rent\n,\nx,1\n\nTotal,2\n")
    np.testing.assert_array_equal(read(tmp_path / "n.csv", types)[0]["rent"], [np.nan, 1, 2])
    (tmp_path / "n.csv").write_text("code,rnet\nx,1\n")
    with pytest.raises(InputError, match=r"column 'rent' is missing\. Did you mean 'rnet'"):
        read(tmp_path / "n.csv", types)


def test_an_order_of_day_and_month_that_fitting_never_saw_is_not_guessed(tmp_path):
    iso = TABLE[["y"]].assign(day=pd.date_range("2024-01-01", periods=12))
    _, types = learn(saved(iso, tmp_path / "t.csv"))
    (tmp_path / "n.csv").write_text("day\n01/02/2024\n")
    with pytest.raises(InputError, match="--date-order"):
        read(tmp_path / "n.csv", types)
    assert read(tmp_path / "n.csv", types, date_order="day_first")[0]["day (month)"][0] == 2
