"""Open a table file of any supported format."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import pandas as pd
import pyarrow

from sas_openml._core.errors import InputError, describe
from sas_openml._sources.tables.formats.arff_file import read_arff
from sas_openml._sources.tables.formats.delimited import read_delimited
from sas_openml._sources.tables.formats.grid import RawTable, tidied
from sas_openml._sources.tables.formats.json_lines import json_columns, read_json_lines
from sas_openml._sources.tables.formats.parquet import read_parquet
from sas_openml._sources.tables.formats.workbook import read_workbook
from sas_openml._sources.tables.limits import Allowance, check_size

INDEX = "index.csv"
"""In a folder of tables, this file gives each its target."""
PARQUET = (".parquet", ".pq")
_WORKBOOK = (".xlsx", ".xlsm")
_JSON_LINES = (".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".tab", *PARQUET, ".arff", *_WORKBOOK, *_JSON_LINES)
_TEXT = (".txt", ".data", ".dat")
"""Read when named, but in a folder these are as likely to be notes."""
_UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": pyarrow.input_stream,
    ".zip": lambda path: ZipFile(path).open(_only_member(path)),  # noqa: SIM115
}
_BLOCK = 2**22  # bytes that are read at once, and so the longest line


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Start every message about bad input with the source that it concerns."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def existing(path: Path) -> Path:
    """Return the path if it exists. Otherwise raise an error that suggests a like name."""
    if path.exists():
        return path
    siblings = {entry.name.lower(): entry.name for entry in path.parent.glob("*")}
    alike = get_close_matches(path.name.lower(), siblings, n=1)
    hint = f" Did you mean {siblings[alike[0]]!r}?" if alike else ""
    raise InputError(f"{path} does not exist.{hint}")


def table_files(folder: Path) -> list[Path]:
    """Return a folder's tables, without its index, hidden files and Excel's lock files."""
    files = [
        path
        for path in sorted(folder.iterdir())
        if unpacked_name(path).suffix.lower() in SUFFIXES
        and path.is_file()
        and path.name.lower() != INDEX
        and not path.name.startswith((".", "~$"))
    ]
    if not files:
        raise InputError(f"{folder} holds no table ({', '.join(SUFFIXES)}).")
    return files


def unpacked_name(path: Path) -> Path:
    """Return houses.csv for houses.csv.gz."""
    return path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path


def read_file(
    path: Path,
    *keys: str,
    sheet: str | None = None,
    encoding: str = "utf-8-sig",
    quotes: bool | None = None,
) -> RawTable:
    """Read a table's cells. A column named as one of `keys` tells its header from a title."""
    chunks = []
    n_rows = 0
    for chunk in read_chunks(path, keys, sheet, encoding, quotes, whole=True):
        n_rows += len(chunk.frame)
        check_size(n_rows, chunk.frame.shape[1])
        chunks.append(chunk)
    if not chunks:
        raise InputError("it has a header but no data rows.")
    frame = pd.concat([chunk.frame for chunk in chunks], ignore_index=len(chunks) > 1)
    table = replace(chunks[-1], frame=frame)
    return table if table.has_types else tidied(table)


def read_chunks(
    path: Path,
    keys: Sequence[str],
    sheet: str | None,
    encoding: str,
    quotes: bool | None,
    *,
    whole: bool = False,
) -> Iterator[RawTable]:
    """Yield every row of a table, some at a time.

    With `whole`, the chunks are meant to be joined. Without it, each has all the columns, and
    keeps whole numbers exact, so that ids can be copied from it.
    """
    opener = _UNPACKERS.get(path.suffix.lower(), partial(Path.open, mode="rb"))
    try:
        allowance = Allowance(path.stat().st_size)
        check_size(n_bytes=allowance.file_bytes)
        suffix = _format(path)
        with opener(path) as file:
            n_lines = _measure(file, allowance, is_text=suffix not in (*PARQUET, *_WORKBOOK))
        columns = None
        if suffix in _JSON_LINES and not whole:
            with opener(path) as file:
                columns = json_columns(TextIOWrapper(file, encoding), allowance)
        with opener(path) as file:
            if suffix in PARQUET:
                yield from read_parquet(file, allowance, whole=whole)
            elif suffix in _WORKBOOK:
                yield from read_workbook(file, keys, sheet, allowance)
            elif suffix in _JSON_LINES:
                yield from read_json_lines(TextIOWrapper(file, encoding), allowance, columns)
            elif suffix == ".arff":
                yield from read_arff(TextIOWrapper(file, encoding), n_lines, as_text=not whole)
            else:
                yield from read_delimited(TextIOWrapper(file, encoding), keys, n_lines, quotes)
    except (InputError, MemoryError):
        raise
    except UnicodeError:
        raise InputError(
            f"it is not {encoding.removesuffix('-sig')} text. Save it as UTF-8, or give its "
            "'encoding' (--encoding), such as cp1252 or utf-16."
        ) from None
    except Exception as error:  # each parser has its own exceptions for a damaged file
        raise InputError(f"it cannot be read as {path.suffix[1:]} ({describe(error)}).") from None


def _format(path: Path) -> str:
    """Return the suffix of the table itself, which may be packed."""
    inner = Path(_only_member(path)) if path.suffix.lower() == ".zip" else unpacked_name(path)
    if inner.suffix.lower() not in (*SUFFIXES, *_TEXT):
        raise InputError(f"its format is not known. Save it as one of {', '.join(SUFFIXES)}.")
    return inner.suffix.lower()


def _only_member(path: Path) -> str:
    """Return the name of the one table in a zip file."""
    with ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        names = [name for name in archive.namelist() if not Path(name).name.startswith(".")]
    Allowance(path.stat().st_size).check(unpacked)
    tables = [name for name in names if name.lower().endswith(SUFFIXES)]
    tables = tables or [name for name in names if name.lower().endswith(_TEXT)]
    if len(tables) != 1:
        raise InputError(f"it holds {len(tables)} tables. Unpack it, and name the one to read.")
    return tables[0]


def _measure(file: IO[bytes], allowance: Allowance, *, is_text: bool) -> int:
    """Count the lines, and refuse what is too large when unpacked before any of it is kept."""
    n_bytes = 0
    n_lines = 0
    while block := file.read(_BLOCK):
        n_ends = (block.count(b"\n") or block.count(b"\r")) if is_text else 0
        n_bytes += len(block)
        n_lines += n_ends
        check_size(rows=n_lines - 1)
        allowance.check(n_bytes)
        if is_text and not n_ends and len(block) == _BLOCK:
            raise InputError(f"it has a line longer than the limit of {_BLOCK:,} bytes.")
    return n_lines
