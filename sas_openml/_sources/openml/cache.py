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
    description: Description
    data: pd.DataFrame = field(default_factory=pd.DataFrame)
    splits: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Columns `repeat`, `fold`, `rowid` and `is_test`, in the server's order."""


def cached(path: Path, fetch: Callable[[], Download]) -> Download:
    """Return the download kept at `path`, fetching it first if it is absent or damaged."""
    if download := _read(path):
        return download
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if download := _read(path):
                return download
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
    try:
        with zipfile.ZipFile(path) as archive:  # reading a member verifies its checksum
            about = Description.model_validate_json(archive.read("description.json"))
            if "not a regression task (Supervised Classification)" in (about.refusal or ""):
                return None  # kept by a release that could not run it
            return Download(
                about,
                pd.read_parquet(io.BytesIO(archive.read("data.parquet"))),
                pd.read_parquet(io.BytesIO(archive.read("splits.parquet"))),
            )
    except MemoryError:
        raise
    except Exception:  # a flipped byte can surface as almost any exception
        return None
