"""Compute a run's methods again from its folder alone, and name what differs."""

import tempfile
from collections.abc import Iterator, Sequence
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
from sas_openml._run.command import execute
from sas_openml._run.planning.plan import Plan, plan_of, plugin_folders
from sas_openml._run.progress import Watcher
from sas_openml._run.units import Entrant
from sas_openml._sources.loading import source_of_matrices
from sas_openml._store import RunFolder

_KEPT = (
    "portfolio",
    "selectors",
    "control",
    "loss",
    "seed",
    "n_seeds",
    "tuning",
    "presolve",
    "threads",
)
_PLACE = ["dataset", "repeat", "fold", "seed", "method"]
_NUMBERS = [
    "cost",
    "score",
    "mae",
    "rmse",
    "r2",
    "selection_accuracy",
    "improvement",
    "gap_closed",
    "price",
    "solved",
    "accuracy",
    "log_loss",
    "auc",
]
_TOLERANCE = 1e-9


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
    recorded = run.manifest.experiment
    settings = {key: recorded[key] for key in _KEPT if key in recorded} | {"jobs": jobs}
    settings["module_folders"] = [directory, *recorded.get("module_folders", ())]
    datasets = run.manifest.datasets
    names = [name for name in datasets if any(fold.scenario for fold in datasets[name].folds)]
    if not names:
        raise InputError(f"no fold in {directory} has finished, so there is nothing to verify.")
    if left := sum(not fold.finished for data in datasets.values() for fold in data.folds):
        audit.changes.append(f"The run is unfinished: {left:,} folds have no results yet.")
    folders = plugin_folders(Experiment(**settings))
    with importing_from(folders), tempfile.TemporaryDirectory() as scratch:
        try:
            plan, skipped = _what_can_run(settings | {"out": scratch}, audit)
            source = source_of_matrices({name: partial(run.matrix, name) for name in names})
            execute(replace(plan, sources=(source,), subset=None), watcher)
        except InputError as error:
            audit.differences.append(f"Cannot compute anything again: {error}")
            return audit
        again = RunFolder(scratch)
        audit.changes += _changes(run, again)
        _compare(run, again, plan.panel.methods, skipped, audit)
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


def _changes(run: RunFolder, again: RunFolder) -> Iterator[str]:
    then, now = run.manifest, again.manifest
    for name, version in then.versions.items():
        if now.versions.get(name) != version:
            yield f"{name} was {version} and is now {now.versions.get(name)}."
    for label in (label for label in now.code if label in then.code):
        before, after = then.code[label], now.code[label]
        parts = [name for name in before | after if before.get(name) != after.get(name)]
        if parts := [name for name in parts if name not in then.versions]:
            yield f"{label}: the code behind it has changed, in {', '.join(parts)}."


def _compare(
    run: RunFolder, again: RunFolder, methods: Sequence[Entrant], skipped: set[str], audit: Audit
) -> None:
    results, new = run.results(), again.results()
    failed = results["status"] != Status.OK
    if failed.any():
        audit.changes.append(f"{failed.sum():,} results had failed, and have no numbers to check.")
    new = new[~_index(new).isin(_index(results[failed]))]
    old = results[~failed & ~results["method"].isin(skipped)]
    audit.n_results = len(old)
    found = list(_differing("results.parquet", old, new, _PLACE, _NUMBERS))
    unequal = {(dataset, method) for dataset, method, _ in found}
    for dataset, method, text in _other_files(run, again, skipped):
        if (dataset, method) not in unequal:
            unequal.add((dataset, method))
            found.append((dataset, method, text))
    networks = {m.label for m in methods if Need.TORCH in m.spec.needs}
    before, now = run.manifest.processors, again.manifest.processors
    for dataset, method, text in found:
        audit.differences.append(f"{dataset}, {method}: {text}")
    if found and before != now and {method for _, method, _ in found} <= networks:
        audit.differences.append(
            "Only networks differ, and they round differently on another processor: this one is "
            f"{' and '.join(now)}, and the run's was {' and '.join(before) or 'not recorded'}."
        )
    audit.differences += _copies(run)


def _other_files(
    run: RunFolder, again: RunFolder, skipped: set[str]
) -> Iterator[tuple[str, str, str]]:
    for name, dataset in again.manifest.datasets.items():
        if run.manifest.datasets[name].matrix not in (None, dataset.matrix):
            yield name, "its matrix", "it does not have the recorded id."
        for fold in dataset.folds:
            new = again.choices(name, fold).assign(dataset=name, repeat=fold.repeat, fold=fold.fold)
            try:
                old = run.choices(name, fold).assign(
                    dataset=name, repeat=fold.repeat, fold=fold.fold
                )
            except InputError as error:
                yield name, "its choices", str(error)
                continue
            old, new = _shared(old, new, ["seed", "method"])
            yield from _differing(
                "choices",
                old,
                new,
                [*_PLACE, "row_id"],
                list(new.columns.difference([*_PLACE, "row_id"], sort=False)),
            )
    if run.manifest.format > 1:  # Format 1 did not test over blocks of time.
        old, new = _shared(run.gains(), again.gains(), ["dataset", "method"])
        numbers = ["improvement", "low", "high", "p_value"]
        same_family = not skipped and len(old) == len(run.gains()) == len(again.gains())
        yield from _differing(
            "gains", old, new, ["dataset", "method"], numbers + ["p_holm"] * same_family
        )


def _copies(run: RunFolder) -> Iterator[str]:
    """The CSV files are what people read, so they must say what the Parquet files say."""
    for name, table in (("results", run.results()), ("gains", run.gains())):
        try:
            copy = pd.read_csv(run.directory / f"{name}.csv", dtype={"method": str})
            columns = copy.columns.intersection(table.select_dtypes("number").columns)
            same = np.isclose(
                copy[columns].astype(float), table[columns], _TOLERANCE, 0, equal_nan=True
            )
        except (OSError, ValueError, TypeError):
            yield f"{name}.csv is missing, or has other rows than {name}.parquet."
            continue
        for method in dict.fromkeys(table["method"][~same.all(axis=1)]):
            yield f"{method}: {name}.csv has other numbers than {name}.parquet."


def _index(table: pd.DataFrame, keys: list[str] = _PLACE) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[keys].astype({"method": str} if "method" in keys else {}))


def _shared(
    old: pd.DataFrame, new: pd.DataFrame, keys: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The results have already told of a method that only one side has."""
    before, after = _index(old, keys), _index(new, keys)
    return old[before.isin(after)], new[after.isin(before)]


def _differing(
    file: str, old: pd.DataFrame, new: pd.DataFrame, keys: list[str], columns: list[str]
) -> Iterator[tuple[str, str, str]]:
    """Yield the first difference of each dataset and method, and how many there are."""
    text = dict.fromkeys(old.select_dtypes("category"), object) | {"method": object}
    both = old.astype(text).merge(
        new.astype(text), "outer", on=keys, suffixes=("", "_new"), indicator=True
    )
    unequal = pd.DataFrame({name: ~_same(both[name], both[f"{name}_new"]) for name in columns})
    for (dataset, method), rows in both[unequal.any(axis=1)].groupby(["dataset", "method"]):
        first, column = rows.iloc[0], unequal.loc[rows.index[0]].idxmax()
        if first["_merge"] != "both":
            what = f"{file} lacks a row" if first["_merge"] == "right_only" else "it gave no result"
        elif pd.notna(error := first.get("error_new")):
            what = f"it now fails ({error})"
        else:
            was, now = first[column], first[f"{column}_new"]
            what = f"its {column} is {was} in {file}, and comes out as {now}"
        place = f" on fold {first['fold']}" if "fold" in keys else ""
        more = f" {len(rows) - 1:,} more rows differ." * (len(rows) > 1)
        yield dataset, method, f"{what}{place}.{more}"


def _same(old: pd.Series, new: pd.Series) -> Any:
    if old.dtype == object:
        return old.fillna("") == new.fillna("")
    return np.isclose(
        old,
        new,
        _TOLERANCE,
        _TOLERANCE * (old.name in ("improvement", "gap_closed")),
        equal_nan=True,
    )
