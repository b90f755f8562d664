"""Turn a user's table into a dataset with outer folds, and a folder into its tables."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats
from sas_openml._core.dataset import Dataset, Split
from sas_openml._core.errors import InputError
from sas_openml._core.identical import identical_rows, note_shared, splittable
from sas_openml._core.kinds import SourceKind
from sas_openml._core.scenario import Rows
from sas_openml._core.seeds import derive_seed
from sas_openml._core.splits import Splitter
from sas_openml._sources.names import find_column, loosely
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.opening import INDEX, blaming, read_file, table_files, unpacked_name
from sas_openml._sources.tables.roles import opened
from sas_openml._sources.tables.rows import check_varies, take, usable_rows

DEFAULT_FOLDS = 5
DEFAULT_TEST_SHARE = 0.2


def folder_members(source: TableSource, folder: Path) -> list[TableSource]:
    """Return a source for each table in a folder, with the target that its index gives."""
    files = table_files(folder)
    index = next((path for path in folder.iterdir() if path.name.lower() == INDEX), None)
    if index is None and source.target is None:
        raise InputError(f"{folder} has no {INDEX}, so name its tables' target (--target).")
    known = {} if index is None else _read_index(index, source.encoding)

    members = []
    for file in files:
        spellings = map(loosely, (file.name, file.stem, unpacked_name(file).stem))
        entries = [known[spelling] for spelling in spellings if known.get(spelling)]
        entry = entries[0] if entries else {}
        members.append(source.model_copy(update={"path": file, "name": None, **entry}))
    return members


def _read_index(path: Path, encoding: str) -> dict[str, dict[str, str]]:
    """Return the target and the credit that an index gives, by each table's loose name."""
    with blaming(path):
        frame = read_file(path, "target", encoding=encoding).frame

        def required(column: str) -> pd.Series:
            cells = frame.iloc[:, find_column(list(frame), column, "required")]
            return cells.fillna("").str.strip()

        names = required("name")
        targets = required("target")
        credits = frame.rename(columns=loosely).get("credit", [""] * len(frame))
        found: dict[str, dict[str, str]] = {}
        for name, target, credit in zip(names, targets, credits, strict=True):
            if not name:
                continue
            cells = {"target": target, "credit": credit}
            entry = {key: cell for key, cell in cells.items() if cell and isinstance(cell, str)}
            first_entry = found.setdefault(loosely(name), entry)
            if first_entry.get("target", "") != target:
                raise InputError(f"it gives two targets for {name!r}. Keep one.")
    return found


def load_table(source: TableSource, name: str, sampling: Sampling) -> Dataset:
    """Read a table's target and features, and split its rows into outer folds."""
    with opened(source, source.target, name, has_classes=sampling.has_classes) as table:
        if not table.classes:
            _refuse_total(table.target)
        rows = usable_rows(table.target, name, sampling, table.notes)
        target = table.target[rows]
        groups = table.groups(rows)
        times = table.times(rows)
        strata = target.astype(int) if table.classes else None
        # Too few rows for the folds is said first, as it is the cause of much that follows.
        splitter = Splitter(len(rows), groups, times, strata)
        splits = _splits(splitter, name, sampling)
        check_varies(target, table.target_name, table.classes)

        all_features = table.features()
        table.ask_about_rows(all_features)
        features = take(all_features, rows)

        twins = identical_rows(features, target)
        if groups is None:
            groups = splittable(twins, features, target)
            if groups is not None:
                n_repeats = len(rows) - groups.max() - 1
                table.notes.append(
                    f"Rows that repeat another ({n_repeats:,}) stay with it in every split."
                )
                splits = _splits(replace(splitter, groups=groups), name, sampling)
        note_shared(twins, [(split.train, split.test) for split in splits], table.notes)
    return Dataset(
        name=name,
        origin=table.origin(SourceKind.TABLE, rows),
        features=features,
        rows=Rows.unencoded(rows, target=target, groups=groups, times=times),
        splits=splits,
        classes=table.classes,
        encoder=source.encoder,
    )


def _refuse_total(target: Floats) -> None:
    """Stop at a last row whose target is the sum of all others, even without a label."""
    others = target[:-1][np.isfinite(target[:-1])]
    stands_out = len(others) >= 10 and abs(target[-1]) > np.abs(others).max()
    if stands_out and np.isclose(target[-1], others.sum(), rtol=1e-6, atol=0):
        raise InputError("its last row's target is the sum of all others. Remove that totals row.")


def _splits(splitter: Splitter, name: str, sampling: Sampling) -> tuple[Split, ...]:
    seed = derive_seed(sampling.seed, name, "outer folds")
    count = sampling.folds or (DEFAULT_FOLDS if sampling.test_share is None else 1)
    if count == 1:
        share = sampling.test_share or DEFAULT_TEST_SHARE
        n_train = round((1 - share) * splitter.n_rows)
        pairs = [splitter.cut(n_train, seed)]
    else:
        pairs = splitter.folds(count, seed)
    return tuple(Split(0, fold, train, test) for fold, (train, test) in enumerate(pairs))
