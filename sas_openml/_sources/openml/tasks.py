"""Turn an OpenML task into a dataset with its official folds."""

from functools import partial
from itertools import islice
from typing import Literal

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.dataset import Dataset, Origin, Split
from sas_openml._core.errors import InputError
from sas_openml._core.identical import identical_rows, note_shared, splittable
from sas_openml._core.kinds import SourceKind
from sas_openml._core.notes import Note, NoteKind
from sas_openml._core.scenario import Rows
from sas_openml._sources.openml.cache import Download, cached
from sas_openml._sources.openml.servers import cache_folder
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.classes import declared_classes
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.opening import blaming
from sas_openml._sources.tables.rows import (
    check_usable,
    check_varies,
    read_numbers,
    take,
    usable_rows,
)


def suite_tasks(server: str, suite_id: int) -> list[int]:
    """Return the ids of a suite's tasks."""
    with blaming(f"suite {suite_id}"):
        return _fetch(server, "suite", suite_id).description.tasks


def fetch_task(server: str, task_id: int) -> Download:
    """Return a regression or classification task. Any other kind raises `InputError`."""
    with blaming(f"task {task_id}"):
        task = _fetch(server, "task", task_id)
        if task.description.refusal:
            raise InputError(task.description.refusal)
    return task


def _fetch(server: str, kind: Literal["suite", "task"], its_id: int) -> Download:
    """Return a suite or a task from the cache, or else from the server."""

    def from_server() -> Download:
        # These import the openml package, which is slow and makes folders of its own.
        from sas_openml._sources.openml.client import Client
        from sas_openml._sources.openml.downloading import download_suite, download_task

        client = Client(server)
        download = download_suite if kind == "suite" else download_task
        return client.retrying(partial(download, client, its_id))

    return cached(cache_folder(server) / f"{kind}-{its_id}.zip", from_server)


def build_task(
    download: Download,
    server: str,
    task_id: int,
    suite_id: int | None,
    name: str,
    sampling: Sampling,
) -> Dataset:
    """Return a downloaded task as a dataset, cut down to the rows and folds of `sampling`."""
    about = download.description
    notes = []
    if about.ignored:
        notes.append(f"OpenML marks {', '.join(map(repr, about.ignored))} as no feature.")
    with blaming(f"task {task_id}"):
        target, classes = read_target(download, sampling)
        rows = usable_rows(target, name, sampling, notes)
        splits = _official_splits(download.splits, rows, len(target), sampling.folds)
        check_varies(target[rows], about.target, classes)
        raw = download.data.drop(columns=[about.target, *about.ignored])
        types, features = ColumnTypes.learn_and_apply(raw, decimal=".")
        notes += types.notes
        check_usable(features, types.notes)
    n_folds = download.splits.groupby(["repeat", "fold"]).ngroups
    if len(splits) < n_folds:
        note = f"The first {len(splits)} of the task's {n_folds} folds were used."
        notes.append(Note(note, NoteKind.TEST_ROWS))
    features = take(features, rows)
    twins = identical_rows(features, target[rows])
    note_shared(twins, [(split.train, split.test) for split in splits], notes)
    origin = Origin(
        kind=SourceKind.OPENML,
        credit=f"OpenML dataset {about.dataset_id}. Its page names its authors and licence.",
        location=f"{server}/task/{task_id}",
        target=about.target,
        task_id=task_id,
        dataset_id=about.dataset_id,
        suite_id=suite_id,
        server=server,
        all_folds=len(splits) == n_folds,
        all_rows=len(rows) == np.isfinite(target).sum(),
        notes=tuple(notes),
        facts={"folds": n_folds, "test_rows": int(download.splits["is_test"].sum())},
    )
    groups = splittable(twins, features, target[rows])
    known = Rows.unencoded(rows, target=target[rows], groups=groups)
    return Dataset(name, origin, features, known, splits=splits, classes=classes)


def read_target(download: Download, sampling: Sampling) -> tuple[Floats, tuple[str, ...]]:
    """Return a task's target and its classes, if the user's loss is of the task's kind."""
    about = download.description
    column = download.data[about.target]
    if about.has_classes:
        if sampling.has_classes is False:
            raise InputError(
                "it is a task of Supervised Classification. Run it with --loss log_loss."
            )
        return declared_classes(column)
    if sampling.has_classes:
        raise InputError("it is a task of Supervised Regression. Run it with --loss absolute.")
    return read_numbers(column, "target"), ()


def _official_splits(
    official: pd.DataFrame, rows: Ints, n_rows: int, count: int | None
) -> tuple[Split, ...]:
    """Return the first `count` folds, as positions among the `rows` that are kept."""
    position = np.full(n_rows, -1)  # which stays for a row that is left out
    position[rows] = np.arange(len(rows))
    splits = []
    for (repeat, fold), members in islice(official.groupby(["repeat", "fold"]), count):
        positions = position[members["rowid"]]
        is_kept = positions >= 0
        is_test = members["is_test"].to_numpy()
        train = positions[is_kept & ~is_test]
        test = positions[is_kept & is_test]
        if not len(train) or not len(test):
            raise InputError(
                f"too few rows for the folds: of the {len(rows):,} in use, fold {fold} has "
                f"{len(train):,} to train on and {len(test):,} to test. Raise 'max_rows'."
            )
        splits.append(Split(int(repeat), int(fold), train, test))
    return tuple(splits)
