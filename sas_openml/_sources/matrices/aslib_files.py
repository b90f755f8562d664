"""Read and check the files of an ASlib scenario. Repetitions are joined as its own reader does."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._config.experiment_file import load_yaml
from sas_openml._core.arrays import Floats, Mask
from sas_openml._core.clock import penalised
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._sources.names import find_column
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.columns import ColumnTypes, unique_names
from sas_openml._sources.tables.opening import blaming, existing, read_file
from sas_openml._sources.tables.rows import read_numbers

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class ScenarioHeader:
    """What a scenario's description.txt says."""

    name: str
    measure: str
    maximize: bool
    is_runtime: bool
    cutoff: float | None
    """The time limit, if the measure is a run time."""
    fields: dict[str, Any]
    """The whole file, as it was parsed."""


def read_description(folder: Path) -> ScenarioHeader:
    """Read description.txt. Of several measures, the first counts."""
    path = folder / "description.txt"
    fields = load_yaml(path, unique_keys=False)

    def first(key: str) -> str:
        values = _listed(fields, key)
        return values[0].strip() if values else ""

    def one_of(key: str, options: list[str]) -> str:
        text = first(key)
        if text.lower() not in options:
            raise InputError(f"{path}: {key!r} must be {' or '.join(options)}, but is {text!r}.")
        return text.lower()

    measure = first("performance_measures")
    if not measure:
        raise InputError(f"{path}: the key 'performance_measures' is missing.")
    is_runtime = one_of("performance_type", ["runtime", "solution_quality"]) == "runtime"
    maximize = one_of("maximize", ["false", "no"] if is_runtime else list(_TRUTH))
    limit = float(pd.to_numeric(first("algorithm_cutoff_time"), errors="coerce"))
    return ScenarioHeader(
        name=first("scenario_id") or folder.resolve().name,
        measure=measure,
        maximize=_TRUTH[maximize],
        is_runtime=is_runtime,
        cutoff=limit if is_runtime and 0 < limit < np.inf else None,
        fields=fields,
    )


def default_steps(about: ScenarioHeader) -> dict[str, list[str]]:
    """Return the features of each step that a selector pays for, after those that it requires."""
    listed = about.fields.get("feature_steps")
    steps = {str(name): step for name, step in listed.items()} if isinstance(listed, dict) else {}
    found: dict[str, list[str]] = {}

    def add(name: str, required_by: tuple[str, ...]) -> None:
        if name in found:
            return
        if name in required_by:
            raise InputError(f"these steps require each other: {', '.join(required_by)}.")
        if name not in steps:
            raise InputError(f"it has no feature step {name!r}. {did_you_mean(name, steps)}")
        for required in _listed(steps[name], "requires"):
            add(required, (*required_by, name))
        found[name] = _listed(steps[name], "provides")

    for name in _listed(about.fields, "default_steps"):
        add(name, ())
    return found


def read_scores(folder: Path, about: ScenarioHeader, penalty: float) -> pd.DataFrame:
    """Return instances x algorithms, both sorted. Repeated runs count by their median."""
    with _opened(folder / "algorithm_runs.arff", "algorithm", about.measure, "runstatus") as runs:
        values = read_numbers(runs[about.measure], "measure")
        failed = (as_text(runs["runstatus"]).str.lower() != "ok").to_numpy()
        if about.cutoff is not None:
            values = penalised(values, failed, about.cutoff, penalty)
        elif about.is_runtime and failed.any():
            raise InputError("failed runs need an 'algorithm_cutoff_time' in description.txt.")
        keys = [runs.index, as_text(runs["algorithm"]).array]
        scores = pd.Series(values).groupby(keys).median(skipna=False).unstack()
        gaps = np.argwhere(~np.isfinite(scores.to_numpy()))
        if len(gaps):
            row, column = gaps[0]
            instance = scores.index[row]
            algorithm = scores.columns[column]
            raise InputError(f"{algorithm!r} has no {about.measure} on the instance {instance!r}.")
    return scores


def read_features(folder: Path, ids: pd.Index, only: list[str], notes: list[str]) -> pd.DataFrame:
    """Return the features named in `only`, or all if that is empty, with a row for each id.

    Repetitions count by their mean, or by their first label.
    """
    with _opened(folder / "feature_values.arff", *only) as frame:
        raw = frame.loc[:, frame.columns.isin(only)] if only else frame.drop(columns="repetition")
        types, features = ColumnTypes.learn_and_apply(raw.reset_index(drop=True), no_ids=[*raw])
        notes += types.notes
        if features.empty:
            raise InputError("it has no usable feature.")
        how = {name: "mean" if one.dtype == float else "first" for name, one in features.items()}
        return _rows_of(features.groupby(frame.index).agg(how), ids)


def read_feature_costs(folder: Path, ids: pd.Index, steps: list[str]) -> tuple[Floats, Mask]:
    """Return the seconds that each instance's features take, and whether a step presolves it."""

    def medians(file: str, read: Callable[[pd.Series], Any]) -> Floats:
        """Return instances x steps. An absent file or an empty cell counts as 0."""
        if not (folder / file).exists():
            return np.zeros((len(ids), len(steps)))
        with _opened(folder / file, *steps) as frame:
            filled = frame[steps].dropna(axis="columns", how="all")
            values = filled.apply(read).astype(float).reindex(columns=steps).fillna(0)
            return np.asarray(_rows_of(values.groupby(level=0).median(), ids).to_numpy())

    def is_presolved(statuses: pd.Series) -> pd.Series:
        return as_text(statuses).str.lower() == "presolved"

    seconds = medians("feature_costs.arff", lambda step: read_numbers(step, "step"))
    solves = medians("feature_runstatus.arff", is_presolved) == 1
    # Once a step has solved an instance, the later steps are not run.
    n_solved_before = solves.cumsum(axis=1) - solves
    paid = seconds * (n_solved_before == 0)
    return paid.sum(axis=1), solves.any(axis=1)


def read_folds(folder: Path, ids: pd.Index) -> pd.DataFrame:
    """Return each instance's fold, with a column for each repetition."""
    with _opened(folder / "cv.arff", "fold") as frame:
        folds = frame[["repetition", "fold"]].apply(read_numbers, role="column")
        by_repetition = folds.set_index("repetition", append=True)["fold"]
        repeated = by_repetition.index[by_repetition.index.duplicated()]
        if len(repeated):
            instance, _ = repeated[0]
            raise InputError(f"the instance {instance!r} has two folds.")
        return _rows_of(by_repetition.unstack().dropna(), ids)


@contextmanager
def _opened(path: Path, *required: str) -> Iterator[pd.DataFrame]:
    """Yield a file's rows, with their instances as the index."""
    with blaming(existing(path)):
        frame = read_file(path, "instance_id").frame
        names = unique_names(frame.columns)
        for name in ("instance_id", "repetition", *required):  # in any letter case
            names[find_column(names, name, "required")] = name
        frame.columns = names
        keys = ["instance_id", "algorithm"] if "algorithm" in required else ["instance_id"]
        for key in keys:
            is_gap = as_text(frame[key]).isna()
            if is_gap.any():
                raise InputError(f"its data row {is_gap.argmax() + 1} has no {key}.")
        yield frame.set_index(as_text(frame.pop("instance_id")))


def _rows_of(table: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    lost = ids.difference(table.index)
    if len(lost):
        raise InputError(f"it lacks {len(lost):,} instances that have runs, such as {lost[0]!r}.")
    return table.loc[ids]


def _listed(mapping: object, key: str) -> list[str]:
    """Return a key's values as texts. Some scenarios give one value in place of a list."""
    value = mapping.get(key) if isinstance(mapping, dict) else None
    if isinstance(value, list):
        return [str(item) for item in value if item is not None]
    return [] if value in (None, "", "?") else [str(value)]
