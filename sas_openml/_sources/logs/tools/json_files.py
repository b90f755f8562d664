"""Read JSON from a file, a line or an archive, within limits on its size."""

import json
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import pyarrow

from sas_openml._core.errors import InputError, describe
from sas_openml._sources.tables.limits import Allowance, check_size

MAX_FILE_BYTES = 1_000_000_000
"""A .json file is parsed whole, which takes several times its size in memory."""
MAX_RECORD_BYTES = 250_000_000
"""The limit for one line of a file, or one member of an archive."""
MAX_FILE_VALUES = 50_000_000
MAX_RECORD_VALUES = 10_000_000
"""An empty list takes three bytes of text and sixty of memory, so bytes alone are no bound."""
_ZSTD = 93  # the zip format's number for Zstandard, which Inspect may compress with
_NAME_LENGTH_AT = 26
"""Where a member's header gives the lengths of its name and extra field, which its data follow."""


class FileFault(InputError):
    """A fault in one of a tool's files. The message starts with that file's name."""

    def __init__(self, file: str, message: str, unnamed: str) -> None:
        super().__init__(message)
        self.file = file
        self.unnamed = unnamed
        """The same message, for a caller that names the file itself."""


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever a damaged file raises into a `FileFault`."""
    try:
        yield
    except MemoryError:
        raise
    except InputError as error:
        raise FileFault(name, f"{name}: {error}", str(error)) from None
    except RecursionError:
        fault = "is nested too deeply to be read."
        raise FileFault(name, f"{name} {fault}", f"it {fault}") from None
    except Exception as error:  # a parser's own, or that of a field which is absent or mistyped
        fault = f"cannot be read ({describe(error)})."
        raise FileFault(name, f"{name} {fault}", f"it {fault}") from None


def read_json(file: Path) -> Any:
    """Return the content of a .json file."""
    if file.stat().st_size > MAX_FILE_BYTES:
        raise InputError(
            f"it has more than the limit of {MAX_FILE_BYTES:,} bytes for a .json file. Have "
            "Inspect write .eval, or promptfoo .jsonl."
        )
    return _parsed("it", file.read_bytes(), MAX_FILE_VALUES)


def read_lines(file: Path) -> Iterator[Any]:
    """Yield the content of each line of a .jsonl file."""
    check_size(n_bytes=file.stat().st_size)
    with file.open("rb") as lines:
        while line := lines.readline(MAX_RECORD_BYTES + 1):
            _check_record("a line", len(line))
            if not line.isspace():
                yield _parsed("a line", line)


class Archive:
    """A zip file of JSON members. What it says they unpack to is checked, and then held to."""

    def __init__(self, archive: ZipFile, n_bytes: int) -> None:
        self._archive = archive
        self.names = list(dict.fromkeys(archive.namelist()))
        members = archive.infolist()
        for member in members:
            _check_record(member.filename, max(member.file_size, member.compress_size))
        unpacked = sum(member.file_size for member in members)
        Allowance(n_bytes, advice="").check(unpacked)

    def read(self, name: str) -> Any:
        """Return the content of one member."""
        member = self._archive.getinfo(name)
        if member.compress_type == _ZSTD:
            return _parsed(name, self._unpack_zstd(member))
        # zipfile unpacks its other formats without a bound, and Inspect writes none of them.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadZipFile(f"{name} is packed with neither deflate nor zstd")
        with self._archive.open(member) as content:
            return _parsed(name, content.read(member.file_size))

    def _unpack_zstd(self, member: ZipInfo) -> bytes:
        """Unpack a member with pyarrow, since zipfile learns zstd only in Python 3.14."""
        file = self._archive.fp
        assert file is not None
        file.seek(member.header_offset + _NAME_LENGTH_AT)
        lengths = struct.unpack("<HH", file.read(4))
        file.seek(sum(lengths), 1)
        packed = file.read(member.compress_size)
        content: bytes = pyarrow.decompress(packed, member.file_size, "zstd", asbytes=True)
        if zlib.crc32(content) != member.CRC:
            raise BadZipFile(f"{member.filename} is damaged")
        return content


def _check_record(what: str, n_bytes: int) -> None:
    if n_bytes > MAX_RECORD_BYTES:
        raise InputError(f"{what} has more than the limit of {MAX_RECORD_BYTES:,} bytes.")


def _parsed(what: str, text: bytes, limit: int = MAX_RECORD_VALUES) -> Any:
    # Every value follows one of these marks. Those within texts count too, but are few.
    if len(text) > limit and sum(map(text.count, b",[{")) > limit:
        raise InputError(f"{what} has more than the limit of {limit:,} values.")
    return json.loads(text)
