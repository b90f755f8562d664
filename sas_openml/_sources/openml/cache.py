"""Downloaded tasks and suites, kept so that a run needs no network."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from filelock import FileLock
from pydantic import BaseModel

from sas_openml._core.errors import InputError, describe
from sas_openml._core.files import replacing


class Description(BaseModel):
    """What is known of a task or a suite, beside its rows."""

    name: str
    target: str = ""
    dataset_id: int | None = None
    ignored: list[str] = []
    has_classes: bool = False
    tasks: list[int] = []
    """A suite's members."""
    refusal: str | None = None
    """Why a task can never be used. Keeping this spares an offline run the question."""


@dataclass(frozen=True)
class Download:
    """A task or a suite as the server gave it. A suite has only a description."""

    description: Description
    data: pd.DataFrame = field(default_factory=pd.DataFrame)
    splits: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Columns `repeat`, `fold`, `rowid` and `is_test`. Each side has the server's order."""


def cached(path: Path, fetch: Callable[[], Download]) -> Download:
    """Return the download kept at `path`, fetching it first if it is absent or damaged."""
    download = _read(path)
    if download is not None:
        return download
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            download = _read(path)  # another command may have fetched it while this one waited
            if download is None:
                download = fetch()
                _write(path, download)
            return download
    except OSError as error:
        raise InputError(
            f"cannot write to the cache ({describe(error)}). Point SAS_OPENML_CACHE elsewhere."
        ) from None


def _write(path: Path, download: Download) -> None:
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr("description.json", download.description.model_dump_json())
        archive.writestr("data.parquet", download.data.to_parquet())
        archive.writestr("splits.parquet", download.splits.to_parquet())


def _read(path: Path) -> Download | None:
    """Return the download at `path`, or None if it is absent, damaged or out of date."""
    try:
        with zipfile.ZipFile(path) as archive:  # reading a member verifies its checksum
            description = Description.model_validate_json(archive.read("description.json"))
            data = pd.read_parquet(io.BytesIO(archive.read("data.parquet")))
            splits = pd.read_parquet(io.BytesIO(archive.read("splits.parquet")))
    except MemoryError:
        raise
    except Exception:  # a flipped byte can surface as almost any exception
        return None
    # A release that knew no classes may have refused a task that can now be run.
    is_from_before_classes = "has_classes" not in description.model_fields_set
    if description.refusal and is_from_before_classes:
        return None
    return Download(description, data, splits)
