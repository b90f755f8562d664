"""Set every table that a report reads against the same table, computed again."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.kinds import Status
from sas_openml._store import RunFolder, layout

_RESULT = ["dataset", "repeat", "fold", "seed", "method"]
"""The columns that name one result."""
_METHOD = ["dataset", "method"]
_TIMES = ["fit_seconds", "predict_seconds", "serve_seconds"]
_NEAR_ZERO = ("improvement", "gap_closed", *_TIMES)
"""These are differences, so a relative tolerance alone would refuse mere rounding."""
_TOLERANCE = 1e-9  # far above rounding, and far below any digit that is shown


@dataclass(frozen=True)
class Difference:
    """What is wrong with a method's numbers on a dataset."""

    dataset: str
    method: str
    what: str

    def __str__(self) -> str:
        return f"{self.dataset}, {self.method}: {self.what}"


class Comparison:
    """A run beside the same run computed again, in which the `skipped` methods are missing."""

    def __init__(self, run: RunFolder, again: RunFolder, skipped: Collection[str]) -> None:
        self._run = run
        self._again = again
        self._skipped = skipped
        results = run.results()
        self._worked = results[results["status"] == Status.OK]
        self._failed = results[results["status"] != Status.OK]
        # No time comes out again. Those in the store are taken as given, and their sums checked.
        self._time_shifts = _own_times(run) - _own_times(again)

    def first_of_each_method(self) -> list[Difference]:
        """Return one difference for each dataset and method that has any."""
        first: dict[tuple[str, str], Difference] = {}
        for difference in self._all():
            first.setdefault((difference.dataset, difference.method), difference)
        return list(first.values())

    def _all(self) -> Iterator[Difference]:
        results = self._again.results()
        yield from self._compare("results.parquet", self._worked, results, _RESULT, _RESULT)
        yield from self._matrices_and_choices()
        stored_format = self._run.manifest.format
        if stored_format >= 2:  # format 1 had no prices, and did not test over blocks of time
            yield from self._gains()
            yield from self._price_curves()
        if stored_format >= 3:
            yield from self._learning_curves()

    def _matrices_and_choices(self) -> Iterator[Difference]:
        for name, dataset in self._again.manifest.datasets.items():
            recorded_id = self._run.manifest.datasets[name].matrix
            if recorded_id not in (None, dataset.matrix):
                yield Difference(name, "its matrix", "it does not have the recorded id.")
            for fold in dataset.folds:
                place = {"dataset": name, "repeat": fold.repeat, "fold": fold.fold}
                old = self._run.choices(name, fold).assign(**place)
                new = self._again.choices(name, fold).assign(**place)
                yield from self._compare("choices", old, new, [*_RESULT, "row_id"], _RESULT)

    def _gains(self) -> Iterator[Difference]:
        old = self._run.gains()
        new = self._of_finished_datasets(self._again.gains())
        # Holm's correction depends on which methods are tested together.
        if self._run.manifest.format == 2 or len(new) != len(old):
            new = new.drop(columns="p_holm")
        return self._compare("gains", old, new, _METHOD, _METHOD)

    def _price_curves(self) -> Iterator[Difference]:
        old = _with_point_numbers(self._run.price_curves())
        new = _with_point_numbers(self._of_finished_datasets(self._again.price_curves()))
        return self._compare("price_curves", old, new, [*_RESULT, "point"], _METHOD)

    def _learning_curves(self) -> Iterator[Difference]:
        """No learner is fitted again, so the table is set against the run's own store."""
        rows = []
        for name, dataset in self._run.manifest.datasets.items():
            for fold in dataset.folds:
                rows += layout.curve_rows(self._run.store, name, fold.curves)
        renamed = {"learner": "method"}
        old = self._run.learning_curves().rename(columns=renamed)
        new = layout.typed_table(rows, layout.CURVE_COLUMNS).rename(columns=renamed)
        return _differing("learning_curves", old, new, [*_METHOD, "rows"])

    def _of_finished_datasets(self, table: pd.DataFrame) -> pd.DataFrame:
        datasets = self._run.manifest.datasets
        finished = [name for name, dataset in datasets.items() if dataset.matrix]
        return table[table["dataset"].isin(finished)]

    def _compare(
        self, file: str, old: pd.DataFrame, new: pd.DataFrame, keys: list[str], scope: list[str]
    ) -> Iterator[Difference]:
        """Compare rows that agree in `keys`, but none that agrees in `scope` with a failure."""
        times = [column for column in _TIMES if column in new]
        if times:
            shifts = self._time_shifts.reindex(_index(new, _RESULT), fill_value=0)
            new[times] += shifts[times].to_numpy()
        had_failed = _index(new, scope).isin(_index(self._failed, scope))
        is_skipped = old["method"].isin(self._skipped)
        return _differing(file, old[~is_skipped], new[~had_failed], keys)


def differing_copies(run: RunFolder) -> Iterator[str]:
    """Name each CSV file that does not say what its Parquet file says. People read the former."""
    for name in layout.TABLES:
        path = run.directory / f"{name}.parquet"
        if not path.exists():
            continue
        numbers = layout.read_table(path).select_dtypes("number")
        try:
            copy = pd.read_csv(path.with_suffix(".csv"))[numbers.columns]
            np.testing.assert_allclose(copy.astype(float), numbers.astype(float), _TOLERANCE)
        except (OSError, ValueError, KeyError, AssertionError):
            yield f"{name}.csv is missing, or has other numbers than {name}.parquet."


def _own_times(run: RunFolder) -> pd.DataFrame:
    """Return the seconds that the store has for each method's own work."""
    first_seed = run.manifest.experiment["seed"]
    rows = []
    for name, dataset in run.manifest.datasets.items():
        for fold in dataset.folds:
            place = {"dataset": name, "repeat": fold.repeat, "fold": fold.fold}
            for label, keys in fold.methods.items():
                for seed, key in enumerate(keys, first_seed):
                    rows.append(place | {"seed": seed, "method": label} | dict(run.record(key)))
    return pd.DataFrame(rows, columns=[*_RESULT, *_TIMES]).set_index(_RESULT).astype(float)


def _with_point_numbers(curves: pd.DataFrame) -> pd.DataFrame:
    return curves.assign(point=curves.groupby(_RESULT).cumcount())


def _index(table: pd.DataFrame, keys: list[str]) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[keys].astype({"method": str}))


def _differing(
    file: str, old: pd.DataFrame, new: pd.DataFrame, keys: list[str]
) -> Iterator[Difference]:
    """Yield the first difference of each dataset and method. A row that one side lacks is one."""
    both = _plain(old).merge(_plain(new), "outer", on=keys, suffixes=("", "_new"), indicator=True)
    columns = [name for name in new if name not in keys]
    unequal = pd.DataFrame({name: ~_same(both[name], both[f"{name}_new"]) for name in columns})
    unequal["rows"] = (both["_merge"] != "both") | both.duplicated(keys)
    for (dataset, method), rows in both[unequal.any(axis=1)].groupby(_METHOD):
        first = rows.iloc[0]
        first_column = unequal.loc[rows.index[0]].idxmax()
        what = _described(file, first, first_column)
        place = f" on fold {first['fold']}" if "fold" in keys else ""
        more = f" {len(rows) - 1:,} more rows differ." if len(rows) > 1 else ""
        yield Difference(dataset, method, f"{what}{place}.{more}")


def _plain(table: pd.DataFrame) -> pd.DataFrame:
    """Two columns of categories cannot be compared unless they have the same ones."""
    not_numbers = table.select_dtypes(exclude="number")
    return table.astype(dict.fromkeys(not_numbers, object))


def _described(file: str, row: pd.Series, column: str) -> str:
    """Say what is wrong with a row of the merged table, in which `column` differs."""
    if row["_merge"] == "right_only":
        return f"{file} lacks a row"
    if row["_merge"] == "left_only" or column == "rows":
        return f"{file} has a row that does not come out again"
    if pd.notna(row.get("error_new")):
        return f"it now fails ({row['error_new']})"
    return f"its {column} is {row[column]} in {file}, and comes out as {row[f'{column}_new']}"


def _same(old: pd.Series, new: pd.Series) -> Any:
    if old.dtype == object:
        return old.fillna("") == new.fillna("")
    absolute = _TOLERANCE if old.name in _NEAR_ZERO else 0
    return np.isclose(old, new, rtol=_TOLERANCE, atol=absolute, equal_nan=True)
