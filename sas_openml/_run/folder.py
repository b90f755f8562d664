"""Claim a run folder for one command."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from sas_openml._core.errors import InputError
from sas_openml._store.layout import TABLES
from sas_openml._store.manifest import check_format

log = logging.getLogger("sas_openml")
_LOCK = ".lock"
_OUR_NAMES = (
    *(f"{table}.{suffix}" for table in TABLES for suffix in ("csv", "parquet")),
    *("experiment.yaml", "run.json", "run.log", "workers.log", "progress.json"),
    *("trials.csv", "trials.json", "choices", "report", "store"),
)


def is_in_use(directory: Path) -> bool:
    try:
        with FileLock(directory / _LOCK, timeout=0):
            return False
    except Timeout:
        return True
    except OSError:  # a read-only copy
        return False


@contextmanager
def claimed(directory: Path) -> Iterator[None]:
    """Hold the folder's lock and log to its `run.log`. A second command waits its turn."""
    _prepare(directory)
    if is_in_use(directory):
        log.warning("Another command is running in %s. Waiting for it to end.", directory)
    with FileLock(directory / _LOCK):
        for leftover in [*directory.glob(".*.part"), *directory.glob("[cs]*/*/.*.part")]:
            leftover.unlink()
        handler = logging.FileHandler(directory / "run.log", encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        handler.handleError = lambda record: None  # type: ignore[method-assign]  # a full disk
        level = log.level
        log.setLevel(logging.DEBUG)
        log.addHandler(handler)
        try:
            yield
        finally:
            log.removeHandler(handler)
            log.setLevel(level)
            with suppress(OSError):
                handler.close()


def _prepare(directory: Path) -> None:
    try:
        check_format(directory)
    except (OSError, ValidationError):  # a run that was stopped early, or damaged, still has these
        if not ((directory / "store").is_dir() and (directory / "run.log").is_file()):
            for path in (path for name in _OUR_NAMES if (path := directory / name).exists()):
                raise InputError(
                    f"{directory} is no run folder, and a run would overwrite its {path.name}. "
                    "Give --out another folder."
                ) from None
    try:
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "run.log").touch()
        (directory / "store").mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot use {directory} for --out: {error.strerror}.") from None
