"""Compute a run's methods again from its folder alone, and name what differs."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._config.experiment import Experiment
from sas_openml._config.plugin_folders import importing_from
from sas_openml._config.spec import Need
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Status
from sas_openml._core.scores import ORACLE, SINGLE_BEST_ALL_ROWS
from sas_openml._run.execute import execute
from sas_openml._run.plan import Plan, plan_of, plugin_folders
from sas_openml._run.progress import Watcher
from sas_openml._sources.loading import source_of_matrices
from sas_openml._store import RunFolder, layout

_KEPT = ("selectors", "control", "loss", "seed", "n_seeds", "tuning", "presolve", "threads")
_PLACE = ["dataset", "repeat", "fold", "seed", "method"]
_TIMES = ["fit_seconds", "predict_seconds", "serve_seconds"]
_TOLERANCE = 1e-9
Difference = tuple[str, str, str]
"""A dataset, a method and what is wrong."""


@dataclass
class Audit:
    differences: list[str] = field(default_factory=list)
    """Each number that did not come out again, or could not be computed."""
    changes: list[str] = field(default_factory=list)
    """What is otherwise than when the run was made. Alone, it is no fault."""
    n_results: int = 0

    def lines(self) -> list[str]:
        verdict = f"Verified: all {self.n_results:,} results came out again."
        return [*self.changes, *self.differences, "Not verified." if self.differences else verdict]


def verify(directory: Path, jobs: int | None = None, watcher: Watcher | None = None) -> Audit:
    run, audit = RunFolder(directory), Audit()
    recorded, datasets = run.manifest.experiment, run.manifest.datasets
    settings = {key: recorded[key] for key in _KEPT if key in recorded} | {"jobs": jobs}
    settings["module_folders"] = [directory, *recorded.get("module_folders", ())]
    names = [name for name in datasets if any(fold.scenario for fold in datasets[name].folds)]
    if not names:
        raise InputError(f"no fold in {directory} has finished, so there is nothing to verify.")
    source = source_of_matrices({name: partial(run.matrix, name) for name in names})
    folders = plugin_folders(Experiment(**settings))
    with importing_from(folders), tempfile.TemporaryDirectory() as scratch:
        try:
            plan, skipped = _what_can_run(settings, audit)
            execute(replace(plan, sources=(source,)), Path(scratch), watcher)
        except InputError as error:
            audit.differences.append(f"Cannot compute anything again: {error}")
            return audit
        again, results = RunFolder(scratch), run.results()
        audit.changes += _changes(run, again, results)
        audit.n_results = int(
            ((results["status"] == Status.OK) & ~results["method"].isin(skipped)).sum()
        )
        found: dict[tuple[str, str], str] = {}
        for dataset, method, text in _differences(run, again, results, skipped):
            found.setdefault((dataset, method), f"{dataset}, {method}: {text}")
    audit.differences += [*found.values(), *_copies(run)]
    networks = {method.label for method in plan.methods if Need.TORCH in method.spec.needs}
    before, now = run.manifest.processors, again.manifest.processors
    if found and before != now and {method for _, method in found} <= networks:
        audit.differences.append(
            "Only networks differ, and they round differently on another processor: this one is "
            f"{' and '.join(now)}, and the run's was {' and '.join(before) or 'not recorded'}."
        )
    return audit


def _what_can_run(settings: dict[str, Any], audit: Audit) -> tuple[Plan, set[str]]:
    bare = settings | {"selectors": [ORACLE], "control": None}
    plan_of(Experiment(**bare))
    usable, skipped = [], set()
    entries = [entry for entry in settings["selectors"] if entry["name"] != SINGLE_BEST_ALL_ROWS]
    parts = {entry["label"]: {"selectors": [entry]} for entry in entries}
    if control := settings["control"]:
        parts[f"{control} (shuffled)"] = {"control": control}
    for label, part in parts.items():
        try:
            plan_of(Experiment(**bare | part))
        except InputError as error:
            audit.differences.append(f"{label}: cannot be computed again: {error}")
            skipped.add(label)
        else:
            usable += part.get("selectors", [])
            bare["control"] = part.get("control")
    return plan_of(Experiment(**bare | {"selectors": usable or [ORACLE]})), skipped


def _changes(run: RunFolder, again: RunFolder, results: pd.DataFrame) -> Iterator[str]:
    then, now = run.manifest, again.manifest
    if left := sum(not fold.finished for data in then.datasets.values() for fold in data.folds):
        yield f"The run is unfinished: {left:,} folds have no results yet."
    if failed := (results["status"] != Status.OK).sum():
        yield f"{failed:,} results had failed, and have no numbers to check."
    for name, version in then.versions.items():
        if now.versions.get(name) != version:
            yield f"{name} was {version} and is now {now.versions.get(name)}."
    for label in (label for label in now.code if label in then.code):
        before, after = then.code[label], now.code[label]
        parts = [name for name in before | after if before.get(name) != after.get(name)]
        if parts := [name for name in parts if name not in then.versions]:
            yield f"{label}: the code behind it has changed, in {', '.join(parts)}."


def _differences(
    run: RunFolder, again: RunFolder, results: pd.DataFrame, skipped: set[str]
) -> Iterator[Difference]:
    """Compare every table that a report reads. A row that one side lacks is a difference."""
    datasets, shifts = run.manifest.datasets, _own_times(run) - _own_times(again)
    is_failed = results["status"] != Status.OK

    def compared(file: str, old: pd.DataFrame, new: pd.DataFrame, keys: list[str]) -> Any:
        if times := [column for column in _TIMES if column in new]:  # they are taken as given
            new[times] += shifts.reindex(_index(new, _PLACE), fill_value=0)[times].to_numpy()
        # What failed in the run has no numbers, in its fold or in the tables of whole datasets.
        scope = _PLACE if file in ("results.parquet", "choices") else ["dataset", "method"]
        new = new[~_index(new, scope).isin(_index(results[is_failed], scope))]
        return _differing(file, old[~old["method"].isin(skipped)], new, keys)

    yield from compared("results.parquet", results[~is_failed], again.results(), _PLACE)
    for name, dataset in again.manifest.datasets.items():
        if datasets[name].matrix not in (None, dataset.matrix):
            yield name, "its matrix", "it does not have the recorded id."
        for fold in dataset.folds:
            place = {"dataset": name, "repeat": fold.repeat, "fold": fold.fold}
            old, new = (one.choices(name, fold).assign(**place) for one in (run, again))
            yield from compared("choices", old, new, [*_PLACE, "row_id"])
    if run.manifest.format == 1:  # It had no prices, and did not test over blocks of time.
        return
    whole = [name for name in datasets if datasets[name].matrix]
    gains, curves = (
        new[new["dataset"].isin(whole)] for new in (again.gains(), again.price_curves())
    )
    if run.manifest.format == 2 or len(gains) != len(run.gains()):  # another family of tests
        gains = gains.drop(columns="p_holm")
    yield from compared("gains", run.gains(), gains, ["dataset", "method"])
    points = (
        table.assign(point=table.groupby(_PLACE).cumcount())
        for table in (run.price_curves(), curves)
    )
    yield from compared("price_curves", *points, keys=[*_PLACE, "point"])  # type: ignore[misc]
    if run.manifest.format > 2:
        rows = [
            row
            for name, dataset in datasets.items()
            for fold in dataset.folds
            for row in layout.curve_rows(run.store, name, fold.curves)
        ]
        stored = layout.typed_table(rows, layout.CURVE_COLUMNS)
        old, new = (
            t.rename(columns={"learner": "method"}) for t in (run.learning_curves(), stored)
        )
        yield from _differing("learning_curves", old, new, ["dataset", "method", "rows"])


def _own_times(run: RunFolder) -> pd.DataFrame:
    """The seconds that the store has for each method's own work."""
    first = run.manifest.experiment["seed"]
    rows = [
        {"dataset": name, "repeat": fold.repeat, "fold": fold.fold, "seed": seed, "method": label}
        | dict(run.record(key))
        for name, dataset in run.manifest.datasets.items()
        for fold in dataset.folds
        for label, keys in fold.methods.items()
        for seed, key in enumerate(keys, first)
    ]
    return pd.DataFrame(rows, columns=[*_PLACE, *_TIMES]).set_index(_PLACE).astype(float)


def _copies(run: RunFolder) -> Iterator[str]:
    """The CSV files are what people read, so they must say what the Parquet files say."""
    for name in layout.TABLES:
        if (path := run.directory / f"{name}.parquet").exists():
            numbers = layout.read_table(path).select_dtypes("number")
            try:
                copy = pd.read_csv(path.with_suffix(".csv"))[numbers.columns].astype(float)
                np.testing.assert_allclose(copy, numbers.astype(float), _TOLERANCE)
            except (OSError, ValueError, KeyError, AssertionError):
                yield f"{name}.csv is missing, or has other numbers than {name}.parquet."


def _index(table: pd.DataFrame, keys: list[str]) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[keys].astype({"method": str}))


def _differing(
    file: str, old: pd.DataFrame, new: pd.DataFrame, keys: list[str]
) -> Iterator[Difference]:
    """Yield the first difference of each dataset and method, and how many there are."""
    old, new = (
        t.astype(dict.fromkeys(t.select_dtypes(exclude="number"), object)) for t in (old, new)
    )
    both = old.merge(new, "outer", on=keys, suffixes=("", "_new"), indicator=True)
    columns = [name for name in new if name not in keys]
    unequal = pd.DataFrame({name: ~_same(both[name], both[f"{name}_new"]) for name in columns})
    unequal["rows"] = (both["_merge"] != "both") | both.duplicated(keys)
    for (dataset, method), rows in both[unequal.any(axis=1)].groupby(["dataset", "method"]):
        first, column = rows.iloc[0], unequal.loc[rows.index[0]].idxmax()
        if first["_merge"] == "right_only":
            what = f"{file} lacks a row"
        elif first["_merge"] == "left_only" or column == "rows":
            what = f"{file} has a row that does not come out again"
        elif pd.notna(error := first.get("error_new")):
            what = f"it now fails ({error})"
        else:
            was, now = first[column], first[f"{column}_new"]
            what = f"its {column} is {was} in {file}, and comes out as {now}"
        place = f" on fold {first['fold']}" if "fold" in keys else ""
        more = f" {len(rows) - 1:,} more rows differ." if len(rows) > 1 else ""
        yield dataset, method, f"{what}{place}.{more}"


def _same(old: pd.Series, new: pd.Series) -> Any:
    if old.dtype == object:
        return old.fillna("") == new.fillna("")
    is_difference = old.name in ("improvement", "gap_closed", *_TIMES)
    return np.isclose(old, new, _TOLERANCE, _TOLERANCE if is_difference else 0, equal_nan=True)
