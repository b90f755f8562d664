"""Claim a run folder for one command, so that two never write into it at once."""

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
_HALF_WRITTEN = (".*.part", "choices/*/.*.part", "store/*/.*.part")
"""What `replacing` leaves behind when a command is killed."""


def is_in_use(directory: Path) -> bool:
    """Say whether a command is running in the folder."""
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
    _check_nothing_is_lost(directory)
    _create(directory)
    if is_in_use(directory):
        log.warning("Another command is running in %s. Waiting for it to end.", directory)
    with FileLock(directory / _LOCK):
        for pattern in _HALF_WRITTEN:
            for leftover in list(directory.glob(pattern)):
                leftover.unlink()
        with _logging_to(directory / "run.log"):
            yield


class _RunLog(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """Print no traceback if the disk is full. The next write of a result will say so."""


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    handler = _RunLog(path, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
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


def _check_nothing_is_lost(directory: Path) -> None:
    if _is_run_folder(directory):
        return
    in_the_way = [name for name in _OUR_NAMES if (directory / name).exists()]
    if in_the_way:
        raise InputError(
            f"{directory} is no run folder, and a run would overwrite its {in_the_way[0]}. "
            "Give --out another folder."
        )


def _is_run_folder(directory: Path) -> bool:
    """A folder of a later release raises `InputError`."""
    try:
        check_format(directory)
    except (OSError, ValidationError):  # a run that was stopped early, or damaged, still has these
        return (directory / "store").is_dir() and (directory / "run.log").is_file()
    return True


def _create(directory: Path) -> None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "run.log").touch()
        (directory / "store").mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot use {directory} for --out: {error.strerror}.") from None
