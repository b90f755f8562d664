"""Read and check the files of an ASlib scenario. Repetitions are joined as its own reader does."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._config.experiment_file import load_yaml
from sas_openml._core.clock import penalised
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._sources.names import find_column
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.columns import ColumnTypes, unique_names
from sas_openml._sources.tables.files import blaming, existing, read_file
from sas_openml._sources.tables.rows import read_numbers

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class ScenarioHeader:
    name: str
    measure: str
    maximize: bool
    is_runtime: bool
    cutoff: float | None
    fields: dict[str, Any]


def read_description(folder: Path) -> ScenarioHeader:
    fields = load_yaml(path := folder / "description.txt", unique_keys=False)

    def first(key: str, *options: str) -> str:
        text = next(iter(_listed(fields, key)), "").strip()
        if options and text.lower() not in options:
            raise InputError(f"{path}: {key!r} must be {' or '.join(options)}, but is {text!r}.")
        return text

    if not (measure := first("performance_measures")):
        raise InputError(f"{path}: the key 'performance_measures' is missing.")
    is_runtime = first("performance_type", "runtime", "solution_quality").lower() == "runtime"
    maximize = _TRUTH[first("maximize", *(("false", "no") if is_runtime else _TRUTH)).lower()]
    limit = float(pd.to_numeric(first("algorithm_cutoff_time"), errors="coerce"))
    cutoff = limit if is_runtime and 0 < limit < np.inf else None
    name = first("scenario_id") or folder.resolve().name
    return ScenarioHeader(name, measure, maximize, is_runtime, cutoff, fields)


def default_steps(about: ScenarioHeader) -> dict[str, list[str]]:
    """Return the features of each step that a selector pays for, after those that it requires."""
    listed = about.fields.get("feature_steps")
    steps = {str(name): step for name, step in listed.items()} if isinstance(listed, dict) else {}

    def needed(names: list[str], askers: tuple[str, ...] = ()) -> Iterator[str]:
        for name in (name for name in names if name not in found):
            if name in askers:
                raise InputError(f"these steps require each other: {', '.join(askers)}.")
            if name not in steps:
                raise InputError(f"it has no feature step {name!r}. {did_you_mean(name, steps)}")
            yield from needed(_listed(steps[name], "requires"), (*askers, name))
            yield name

    found: dict[str, list[str]] = {}
    for name in needed(_listed(about.fields, "default_steps")):
        found[name] = _listed(steps[name], "provides")
    return found


def read_scores(folder: Path, about: ScenarioHeader, penalty: float) -> pd.DataFrame:
    """Return instances x algorithms, both sorted."""
    with _opened(folder / "algorithm_runs.arff", "algorithm", about.measure, "runstatus") as runs:
        values = read_numbers(runs[about.measure], "measure")
        failed = (as_text(runs["runstatus"]).str.lower() != "ok").to_numpy()
        if about.cutoff is not None:
            values = penalised(values, failed, about.cutoff, penalty)
        elif about.is_runtime and failed.any():
            raise InputError("failed runs need an 'algorithm_cutoff_time' in description.txt.")
        keys = [runs.index, as_text(runs["algorithm"]).array]
        scores = pd.Series(values).groupby(keys).median(skipna=False).unstack()
        for row, column in np.argwhere(~np.isfinite(scores.to_numpy())):
            instance, algorithm = scores.index[row], scores.columns[column]
            raise InputError(f"{algorithm!r} has no {about.measure} on the instance {instance!r}.")
    return scores


def read_features(folder: Path, ids: pd.Index, only: list[str], notes: list[str]) -> pd.DataFrame:
    """Return `only` those, or else all: the mean of repetitions, or their first label."""
    with _opened(folder / "feature_values.arff", *only) as frame:
        raw = frame.loc[:, frame.columns.isin(only)] if only else frame.drop(columns="repetition")
        types, features = ColumnTypes.learn_and_apply(raw.reset_index(drop=True), no_ids=[*raw])
        notes += types.notes
        if features.empty:
            raise InputError("it has no usable feature.")
        how = {name: "mean" if one.dtype == float else "first" for name, one in features.items()}
        return _rows_of(features.groupby(frame.index).agg(how), ids)


def read_overheads(folder: Path, ids: pd.Index, steps: list[str]) -> dict[str, Any]:
    """Return each instance's `feature_seconds`, and whether a step has `presolved` it."""

    def medians(file: str, read: Any) -> Any:
        if not (folder / file).exists():
            return np.zeros((len(ids), len(steps)))
        with _opened(folder / file, *steps) as frame:
            values = frame[steps].dropna(axis="columns", how="all").apply(read).astype(float)
            values = values.reindex(columns=steps).fillna(0)
            return _rows_of(values.groupby(level=0).median(), ids).to_numpy()

    seconds = medians("feature_costs.arff", lambda step: read_numbers(step, "step"))
    solves = medians("feature_runstatus.arff", lambda s: as_text(s).str.lower() == "presolved") == 1
    is_paid = solves.cumsum(axis=1) - solves == 0
    return {"feature_seconds": (seconds * is_paid).sum(axis=1), "presolved": solves.any(axis=1)}


def read_folds(folder: Path, ids: pd.Index) -> pd.DataFrame:
    """Return each instance's fold, with a column for each repetition."""
    with _opened(folder / "cv.arff", "fold") as frame:
        folds = frame[["repetition", "fold"]].apply(read_numbers, role="column")
        by_repetition = folds.set_index("repetition", append=True)["fold"]
        for instance, _ in by_repetition.index[by_repetition.index.duplicated()]:
            raise InputError(f"the instance {instance!r} has two folds.")
        return _rows_of(by_repetition.unstack().dropna(), ids)


@contextmanager
def _opened(path: Path, *required: str) -> Iterator[pd.DataFrame]:
    """Yield a file's rows, with their instances as the index."""
    with blaming(existing(path)):
        frame = read_file(path, "instance_id").frame
        names = unique_names(frame.columns)
        for name in ("instance_id", "repetition", *required):
            names[find_column(names, name, "required")] = name
        frame.columns = names
        for key in {"instance_id", "algorithm"} & {"instance_id", *required}:
            if (is_gap := as_text(frame[key]).isna()).any():
                raise InputError(f"its data row {is_gap.argmax() + 1} has no {key}.")
        yield frame.set_index(as_text(frame.pop("instance_id")))


def _rows_of(table: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    if len(lost := ids.difference(table.index)):
        raise InputError(f"it lacks {len(lost):,} instances that have runs, such as {lost[0]!r}.")
    return table.loc[ids]


def _listed(mapping: object, key: str) -> list[str]:
    """Some scenarios give one value in place of a list."""
    value = mapping.get(key) if isinstance(mapping, dict) else None
    items = value if isinstance(value, list) else [] if value in (None, "", "?") else [value]
    return [str(item) for item in items if item is not None]
