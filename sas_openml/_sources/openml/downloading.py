"""Download an OpenML task or suite, and check that it is whole."""

import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import arff
import numpy as np
import openml
import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._sources.names import find_column
from sas_openml._sources.openml.cache import Description, Download
from sas_openml._sources.openml.client import Client
from sas_openml._sources.openml.deadlines import LONG
from sas_openml._sources.openml.servers import Mishap
from sas_openml._sources.tables.columns import unique_names
from sas_openml._sources.tables.opening import blaming, read_file

_USES_EVERY_ROW = ("crossvalidation", "leaveoneout", "holdout", "holdout_ordered")


class _OtherKindOfTask(InputError):
    """Its message says which kind, such as clustering."""


@dataclass(frozen=True)
class _Procedure:
    """What a task declares about its splits. OpenML calls this its estimation procedure."""

    kind: str
    n_folds: int
    """The folds of all repeats together."""

    @classmethod
    def of(cls, task: Any) -> Self:
        declared = task.estimation_procedure
        parameters = declared["parameters"] or {}
        n_repeats = int(parameters.get("number_repeats") or 1)
        folds_per_repeat = int(parameters.get("number_folds") or 1)
        return cls(declared["type"], n_repeats * folds_per_repeat)


def download_suite(client: Client, suite_id: int) -> Download:
    """Return a suite's name and the ids of its tasks."""
    suite = client.call(partial(_get_suite, suite_id))
    if not suite.tasks:
        raise InputError("it has no tasks.")
    return Download(Description(name=suite.name or "", tasks=suite.tasks))


def _get_suite(suite_id: int) -> Any:
    try:
        return openml.study.get_suite(suite_id)
    except ValueError:
        # Studies and suites share their ids. This raises too, unless the id is a study's.
        openml.study.get_study(suite_id)
        raise InputError("it is a study of runs, not a suite of tasks.") from None


def download_task(client: Client, task_id: int) -> Download:
    """Return a task's data and splits, or only the reason why it can never be used."""
    try:
        task, dataset = client.call(partial(_get_task, task_id))
    except _OtherKindOfTask as kind:
        reason = f"it is neither a regression nor a classification task ({kind})."
        return Download(Description(name=f"task-{task_id}", refusal=reason))

    content, suffix = _data_file(client, dataset)
    with blaming("its data"):
        data = _read(content, suffix)
        data.columns = unique_names(data.columns)
        target = data.columns[find_column(list(data), task.target_name, "target")]
    description = Description(
        name=dataset.name,
        target=target,
        has_classes=isinstance(task, openml.tasks.OpenMLClassificationTask),
        dataset_id=dataset.dataset_id,
        ignored=[name for name in _ignored_columns(dataset, list(data)) if name != target],
    )

    splits = client.call(partial(_get_splits, task), patience=LONG)
    fault = _fault_in_splits(splits, _Procedure.of(task), data[target])
    if fault:
        raise Mishap(f"its splits do not fit the task: {fault}.")
    return Download(description, data, splits)


def _get_task(task_id: int) -> tuple[Any, Any]:
    """Return the package's objects for a task and its dataset, without any of their rows."""
    try:
        task = openml.tasks.get_task(task_id)
    except NotImplementedError as error:
        raise _OtherKindOfTask(str(error)) from None
    # By exact type, since a learning curve is a subclass of a classification task.
    if type(task) not in (openml.tasks.OpenMLClassificationTask, openml.tasks.OpenMLRegressionTask):
        raise _OtherKindOfTask(task.task_type)
    return task, openml.datasets.get_dataset(task.dataset_id, download_data=False)


def _data_file(client: Client, dataset: Any) -> tuple[bytes, str]:
    """Return the content and the suffix of a dataset's file. Only ARFF has a checksum.

    The package's own `get_data` refuses dates, loses the last rows of sparse data if they are
    zero, and keeps small whole numbers in a type in which 1 - 4 is 253.
    """
    content = client.plain.download(dataset.url)
    checksum = hashlib.md5(content, usedforsecurity=False).hexdigest()
    if dataset.md5_checksum not in (None, checksum):
        raise Mishap(f"Checksum of {dataset.url} is not the one that the server declares.")
    try:
        content.decode()
    except UnicodeError:
        # The package keeps this address private.
        about = client.plain.get(f"data/{dataset.dataset_id}")["oml:data_set_description"]
        parquet_url = about.get("oml:parquet_url")
        if not parquet_url:
            raise InputError("its ARFF file is not UTF-8, and it has no Parquet file.") from None
        return client.plain.download(parquet_url), ".parquet"
    return content, ".arff"


def _read(content: bytes, suffix: str) -> pd.DataFrame:
    """Read a downloaded file as a user's table is read."""
    with TemporaryDirectory(prefix="sas-openml-") as folder:
        path = Path(folder) / f"download{suffix}"
        path.write_bytes(content)
        return read_file(path, "").frame


def _ignored_columns(dataset: Any, columns: list[str]) -> list[str]:
    """Return the columns that OpenML marks as the rows' id, or as to be ignored."""
    entries = [dataset.row_id_attribute or "", *(dataset.ignore_attribute or ())]
    names = set(entries)
    for entry in entries:
        if entry and entry not in columns:  # one entry may list several: "a","b"
            names.update(part.strip(" '\"") for part in entry.split(","))
    return [column for column in columns if column in names]


def _get_splits(task: Any) -> pd.DataFrame:
    """Return a task's splits in the form of `Download.splits`."""
    try:
        official = task.download_split()
    except arff.ArffException as error:
        raise Mishap(f"its splits are damaged ({type(error).__name__}).") from None
    folds = []
    for repeat in range(official.repeats):
        for fold in range(official.folds):
            train, test = official.get(repeat=repeat, fold=fold)
            row_ids = np.concatenate([train, test]).astype(np.int64)
            is_test = np.arange(len(row_ids)) >= len(train)
            columns = {"repeat": repeat, "fold": fold, "rowid": row_ids, "is_test": is_test}
            folds.append(pd.DataFrame(columns))
    return pd.concat(folds, ignore_index=True)


def _fault_in_splits(splits: pd.DataFrame, procedure: _Procedure, target: pd.Series) -> str | None:
    """Say what is wrong with the splits, if anything is.

    They have no checksum, and a file that was cut at the end of a line is still valid ARFF.
    """
    if not splits["rowid"].between(0, len(target) - 1).all():
        return f"they name row {splits['rowid'].max():,}, and the data has {len(target):,} rows"

    folds = splits.groupby(["repeat", "fold"])
    is_cross_validation = procedure.kind == "crossvalidation"
    # Leave-one-out declares no number of folds, so only cross-validation can have too many.
    has_too_many = is_cross_validation and folds.ngroups > procedure.n_folds
    if folds.ngroups < procedure.n_folds or has_too_many:
        return f"they have {folds.ngroups} folds, and the task declares {procedure.n_folds}"

    with_target = np.flatnonzero(target.notna())
    for (repeat, fold), rows in folds:
        where = f"fold {fold} of repeat {repeat}"
        if rows["is_test"].nunique() < 2:
            return f"{where} lacks training or test rows"
        if not rows["rowid"].is_unique:
            return f"{where} lists a row twice, so a test row may be trained on"
        if procedure.kind in _USES_EVERY_ROW and not np.isin(with_target, rows["rowid"]).all():
            return f"{where} has {len(rows):,} rows, and the data has {len(target):,}"

    tested = splits[splits["is_test"]]
    if is_cross_validation and tested.duplicated(["repeat", "rowid"]).any():
        return "a row is tested twice in one repeat"
    return None
