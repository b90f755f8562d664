"""Download an OpenML task or suite, and check that it is whole."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._sources.names import find_column
from sas_openml._sources.openml.cache import Description, Download
from sas_openml._sources.openml.client import Client
from sas_openml._sources.openml.servers import Mishap
from sas_openml._sources.tables.columns import unique_names
from sas_openml._sources.tables.files import blaming, read_file

# OpenML's ids for these types of task.
_CLASSIFICATION = 1
_REGRESSION = 2
_USES_EVERY_ROW = ("crossvalidation", "leaveoneout", "holdout", "holdout_ordered")


@dataclass(frozen=True)
class _Procedure:
    """What a task declares about its splits. OpenML calls this its estimation procedure."""

    kind: str
    splits_url: str
    n_folds: int
    """The folds of all repeats together."""

    @classmethod
    def from_xml(cls, xml: Any) -> Self:
        parameters = {one["@name"]: one.get("#text") for one in xml.get("oml:parameter", ())}
        n_repeats = int(parameters.get("number_repeats") or 1)
        folds_per_repeat = int(parameters.get("number_folds") or 1)
        return cls(xml["oml:type"], xml["oml:data_splits_url"], n_repeats * folds_per_repeat)


def download_suite(client: Client, suite_id: int) -> Download:
    """Return a suite's name and the ids of its tasks."""
    study = client.get(f"study/{suite_id}")["oml:study"]
    if study["oml:main_entity_type"] != "task":
        raise InputError("it is a study of runs, not a suite of tasks.")
    if not study.get("oml:tasks"):
        raise InputError("it has no tasks.")
    task_ids = [int(task_id) for task_id in study["oml:tasks"]["oml:task_id"]]
    return Download(Description(name=study["oml:name"] or "", tasks=task_ids))


def download_task(client: Client, task_id: int) -> Download:
    """Return a task's data and splits, or only the reason why it can never be used."""
    task = client.get(f"task/{task_id}")["oml:task"]
    task_type = int(task["oml:task_type_id"])
    if task_type not in (_CLASSIFICATION, _REGRESSION):
        reason = f"it is neither a regression nor a classification task ({task['oml:task_type']})."
        return Download(Description(name=f"task-{task_id}", refusal=reason))

    inputs = {one["@name"]: one for one in task["oml:input"]}
    source = inputs["source_data"]["oml:data_set"]
    procedure = _Procedure.from_xml(inputs["estimation_procedure"]["oml:estimation_procedure"])
    dataset_id = int(source["oml:data_set_id"])
    dataset = client.get(f"data/{dataset_id}")["oml:data_set_description"]

    content, suffix = _data_file(client, dataset)
    with blaming("its data"):
        data = _read(content, suffix)
        data.columns = unique_names(data.columns)
        target = data.columns[find_column(list(data), source["oml:target_feature"], "target")]
    description = Description(
        name=dataset["oml:name"],
        target=target,
        has_classes=task_type == _CLASSIFICATION,
        dataset_id=dataset_id,
        ignored=[name for name in _ignored_columns(dataset, list(data)) if name != target],
    )
    return Download(description, data, _splits(client, procedure, data[target]))


def _data_file(client: Client, dataset: Any) -> tuple[bytes, str]:
    """Return the content and the suffix of a dataset's file. Only ARFF has a checksum."""
    url = dataset["oml:url"]
    content = client.download(url)
    checksum = hashlib.md5(content, usedforsecurity=False).hexdigest()
    if dataset.get("oml:md5_checksum") not in (None, checksum):
        raise Mishap(f"Checksum of {url} is not the one that the server declares.")
    try:
        content.decode()
    except UnicodeError:
        parquet_url = dataset.get("oml:parquet_url")
        if not parquet_url:
            raise InputError("its ARFF file is not UTF-8, and it has no Parquet file.") from None
        return client.download(parquet_url), ".parquet"
    return content, ".arff"


def _read(content: bytes, suffix: str) -> pd.DataFrame:
    """Read a downloaded file as a user's table is read, which keeps dates and sparse rows."""
    with TemporaryDirectory(prefix="sas-openml-") as folder:
        path = Path(folder) / f"download{suffix}"
        path.write_bytes(content)
        return read_file(path, "").frame


def _ignored_columns(dataset: Any, columns: list[str]) -> list[str]:
    """Return the columns that OpenML marks as the rows' id, or as to be ignored."""
    entries = [dataset.get("oml:row_id_attribute") or "", *dataset.get("oml:ignore_attribute", ())]
    names = set(entries)
    for entry in entries:
        if entry and entry not in columns:  # one entry may list several: "a","b"
            names.update(part.strip(" '\"") for part in entry.split(","))
    return [column for column in columns if column in names]


def _splits(client: Client, procedure: _Procedure, target: pd.Series) -> pd.DataFrame:
    """Return a task's splits in the form of `Download.splits`."""
    content = client.download(procedure.splits_url)
    try:
        table = _read(content, ".arff")
    except InputError as error:
        raise Mishap(f"its splits are damaged: {error}") from None
    splits = table[["repeat", "fold", "rowid"]].astype("int64")
    splits["is_test"] = table["type"] == "TEST"
    fault = _fault_in_splits(splits, procedure, target)
    if fault:
        raise Mishap(f"its splits do not fit the task: {fault}.")
    return splits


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
