"""Open a table file of any supported format."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow.parquet

from sas_openml._core.errors import InputError, describe, did_you_mean
from sas_openml._sources.tables.arff_file import read_arff
from sas_openml._sources.tables.delimited import read_delimited
from sas_openml._sources.tables.grid import RawTable
from sas_openml._sources.tables.limits import check_size
from sas_openml._sources.tables.workbook import read_workbook

INDEX = "index.csv"
SUFFIXES = (".csv", ".tsv", ".tab", ".parquet", ".pq", ".arff", ".xlsx", ".xlsm")


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Start every message about bad input with the source that it concerns."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def existing(path: Path) -> Path:
    if not path.exists():
        siblings = [entry.name for entry in path.parent.glob("*")]
        hint = did_you_mean(path.name, siblings)
        raise InputError(f"{path} does not exist. {hint if hint.endswith('?') else ''}".strip())
    return path


def table_files(folder: Path) -> list[Path]:
    """Return a folder's tables, without its index, hidden files and Excel's lock files."""
    files = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and path.name.lower() != INDEX
        and not path.name.startswith((".", "~$"))
    ]
    if not files:
        raise InputError(f"{folder} holds no table ({', '.join(SUFFIXES)}).")
    return files


def read_file(
    path: Path, *keys: str, sheet: str | None = None, encoding: str = "utf-8-sig"
) -> RawTable:
    """Read a table. A column named as one of `keys` tells its header from a title above it."""
    suffix = path.suffix.lower()
    if suffix not in (*SUFFIXES, ".txt"):
        raise InputError(f"its format is not known. Save it as one of {', '.join(SUFFIXES)}.")
    try:
        check_size(n_bytes=path.stat().st_size)
        if suffix in (".parquet", ".pq"):
            return RawTable(_read_parquet(path))
        if suffix == ".arff":
            return RawTable(read_arff(path, encoding))
        if suffix in (".xlsx", ".xlsm"):
            return read_workbook(path, keys, sheet)
        return read_delimited(path, keys, encoding)
    except (InputError, MemoryError):
        raise
    except UnicodeError:
        raise InputError(
            f"it is not {encoding.removesuffix('-sig')} text. Save it as UTF-8, or give its "
            "'encoding' (--encoding), such as cp1252 or utf-16."
        ) from None
    except Exception as error:  # each parser has its own exceptions for a damaged file
        raise InputError(f"it cannot be read as {suffix[1:]} ({describe(error)}).") from None


def _read_parquet(path: Path) -> pd.DataFrame:
    with pyarrow.parquet.ParquetFile(path) as file:
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        return file.read().to_pandas()
