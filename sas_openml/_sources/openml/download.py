"""Download a task or a suite, and check that it is whole."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import openml
import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._sources.names import find_column
from sas_openml._sources.openml.cache import Description, Download
from sas_openml._sources.openml.client import connected, get, retrying
from sas_openml._sources.openml.servers import Mishap
from sas_openml._sources.tables.columns import unique_names
from sas_openml._sources.tables.files import blaming, read_file

_USES_EVERY_ROW = ("crossvalidation", "leaveoneout", "holdout", "holdout_ordered")


def download_suite(server: str, suite_id: int) -> Download:
    def attempt() -> Download:
        try:
            suite = openml.study.get_suite(suite_id)
        except ValueError as error:
            if "entity type" not in str(error):
                raise
            raise InputError("it is a study of runs, not a suite of tasks.") from None
        if not suite.tasks:
            raise InputError("it has no tasks.")
        return Download(Description(name=suite.name or "", tasks=suite.tasks))

    return _fresh_each_attempt(server, attempt)


def download_task(server: str, task_id: int) -> Download:
    return _fresh_each_attempt(server, lambda: _task(task_id))


def _fresh_each_attempt(server: str, action: Callable[[], Download]) -> Download:
    """The client caches a reply before it parses it, and would serve a broken one again."""

    def attempt() -> Download:
        with connected(server):
            return action()

    with connected(server):
        return retrying(attempt)


def _task(task_id: int) -> Download:
    def refuse(kind: str) -> Download:
        reason = f"it is neither a regression nor a classification task ({kind})."
        return Download(Description(name=f"task-{task_id}", refusal=reason))

    try:
        # get_task would download a classification task's features before telling its type.
        task = openml.tasks.functions._get_task_description(task_id)
    except NotImplementedError as error:
        return refuse(str(error))
    has_classes = type(task) is openml.tasks.OpenMLClassificationTask  # not a learning curve
    if not (has_classes or isinstance(task, openml.tasks.OpenMLRegressionTask)):
        return refuse(task.task_type)

    dataset = openml.datasets.get_dataset(task.dataset_id, download_data=False)
    file = _data_file(dataset)
    with blaming("its data"):
        data = read_file(file, "").frame
        data.columns = unique_names(data.columns)
        target = data.columns[find_column(list(data), task.target_name, "target")]
    ignored = [dataset.row_id_attribute or "", *(dataset.ignore_attribute or [])]
    ignored += [
        part.strip(" '\"") for name in ignored if name not in data for part in name.split(",")
    ]
    description = Description(
        name=dataset.name,
        target=target,
        has_classes=has_classes,
        dataset_id=dataset.dataset_id,
        ignored=[name for name in data if name in ignored and name != target],
    )
    return Download(description, data, _splits(task.estimation_procedure, data[target]))


def _data_file(dataset: Any) -> Path:
    """Prefer ARFF, which has a checksum. Our reader keeps its dates and sparse rows."""
    content = get(dataset.url)
    if dataset.md5_checksum not in (None, hashlib.md5(content, usedforsecurity=False).hexdigest()):
        raise Mishap(f"Checksum of {dataset.url} is not the one that the server declares.")
    try:
        content.decode()
    except UnicodeError:
        if not dataset._parquet_url:
            raise InputError("its ARFF file is not UTF-8, and it has no Parquet file.") from None
        return _save(get(dataset._parquet_url), "data.parquet")
    return _save(content, "data.arff")


def _save(content: bytes, name: str) -> Path:
    path = Path(openml.config.get_cache_directory()) / name
    path.write_bytes(content)
    return path


def _splits(procedure: dict[str, Any], target: pd.Series) -> pd.DataFrame:
    path = _save(get(procedure["data_splits_url"]), "splits.arff")
    try:
        table = read_file(path, "").frame
    except InputError as error:
        raise Mishap(f"its splits are damaged: {error}") from None
    splits = table[["repeat", "fold", "rowid"]].astype("int64")
    splits["is_test"] = table["type"] == "TEST"
    if fault := _fault(splits, procedure, target):
        raise Mishap(f"its splits do not fit the task: {fault}.")
    return splits


def _fault(splits: pd.DataFrame, procedure: dict[str, Any], target: pd.Series) -> str | None:
    """The splits have no checksum, and a file cut at a line end is still valid ARFF."""
    if not splits["rowid"].between(0, len(target) - 1).all():
        return f"they name row {splits['rowid'].max():,}, and the data has {len(target):,} rows"
    parameters = procedure["parameters"] or {}
    folds = splits.groupby(["repeat", "fold"])
    repeats = int(parameters.get("number_repeats") or 1)
    expected = repeats * int(parameters.get("number_folds") or 1)
    is_cv = procedure["type"] == "crossvalidation"
    if folds.ngroups < expected or (is_cv and folds.ngroups != expected):
        return f"they have {folds.ngroups} folds, and the task declares {expected}"
    needed = np.flatnonzero(target.notna())
    for (repeat, fold), rows in folds:
        where = f"fold {fold} of repeat {repeat}"
        if rows["is_test"].nunique() < 2:
            return f"{where} lacks training or test rows"
        if not rows["rowid"].is_unique:
            return f"{where} lists a row twice, so a test row may be trained on"
        if procedure["type"] in _USES_EVERY_ROW and not np.isin(needed, rows["rowid"]).all():
            return f"{where} has {len(rows):,} rows, and the data has {len(target):,}"
    if is_cv and splits[splits["is_test"]].duplicated(["repeat", "rowid"]).any():
        return "a row is tested twice in one repeat"
    return None
