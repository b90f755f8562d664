"""An OpenML task as a dataset with its official folds."""

from itertools import islice

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Ints
from sas_openml._core.dataset import Dataset, Origin, Split
from sas_openml._core.errors import InputError
from sas_openml._core.identical import identical_rows, note_shared, splittable
from sas_openml._core.kinds import SourceKind
from sas_openml._sources.openml.cache import Download, cached
from sas_openml._sources.openml.servers import cache_folder
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.classes import declared_classes
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.files import blaming
from sas_openml._sources.tables.rows import (
    check_usable,
    check_varies,
    read_numbers,
    take,
    usable_rows,
)


def suite_tasks(server: str, suite_id: int) -> list[int]:
    def fetch() -> Download:
        from sas_openml._sources.openml.download import download_suite

        return download_suite(server, suite_id)

    with blaming(f"suite {suite_id}"):
        return cached(cache_folder(server) / f"suite-{suite_id}.zip", fetch).description.tasks


def fetch_task(server: str, task_id: int) -> Download:
    def fetch() -> Download:
        from sas_openml._sources.openml.download import download_task

        return download_task(server, task_id)

    with blaming(f"task {task_id}"):
        download = cached(cache_folder(server) / f"task-{task_id}.zip", fetch)
        if download.description.refusal:
            raise InputError(download.description.refusal)
    return download


def build_task(
    download: Download,
    server: str,
    task_id: int,
    suite_id: int | None,
    name: str,
    sampling: Sampling,
) -> Dataset:
    about, notes = download.description, []
    if about.ignored:
        notes.append(f"OpenML marks {', '.join(map(repr, about.ignored))} as no feature.")
    with blaming(f"task {task_id}"):
        if sampling.has_classes not in (None, about.has_classes):
            kind, loss = (
                ("Classification", "log_loss") if about.has_classes else ("Regression", "absolute")
            )
            raise InputError(f"it is a task of Supervised {kind}. Run it with --loss {loss}.")
        column = download.data[about.target]
        target, classes = (
            declared_classes(column) if about.has_classes else (read_numbers(column, "target"), ())
        )
        rows = usable_rows(target, name, sampling, notes)
        splits = _restrict(download.splits, rows, len(target), sampling.folds)
        check_varies(target[rows], about.target, classes)
        raw = download.data.drop(columns=[about.target, *about.ignored])
        types, features = ColumnTypes.learn_and_apply(raw, decimal=".")
        notes += types.notes
        check_usable(features, types.notes)
    n_folds = download.splits.groupby(["repeat", "fold"]).ngroups
    if len(splits) < n_folds:
        notes.append(f"The first {len(splits)} of the task's {n_folds} folds were used.")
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
    return Dataset(name, features, target[rows], rows, splits, origin, groups, classes=classes)


def _restrict(
    official: pd.DataFrame, rows: Ints, n_rows: int, count: int | None
) -> tuple[Split, ...]:
    """Return the first `count` folds, as positions among the `rows` that are kept."""
    position = np.full(n_rows, -1)
    position[rows] = np.arange(len(rows))
    splits = []
    for (repeat, fold), members in islice(official.groupby(["repeat", "fold"]), count):
        positions, is_test = position[members["rowid"]], members["is_test"].to_numpy()
        train, test = (positions[side & (positions >= 0)] for side in (~is_test, is_test))
        if not len(train) or not len(test):
            raise InputError(
                f"too few rows for the folds: of the {len(rows):,} in use, fold {fold} has "
                f"{len(train):,} to train on and {len(test):,} to test. Raise 'max_rows'."
            )
        splits.append(Split(int(repeat), int(fold), train, test))
    return tuple(splits)
