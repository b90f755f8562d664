"""Read and check the files of an ASlib scenario."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml._config.experiment_file import load_yaml
from sas_openml._core.clock import PENALTY
from sas_openml._core.errors import InputError
from sas_openml._sources.names import find_column
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.columns import ColumnTypes, unique_names
from sas_openml._sources.tables.files import blaming, existing, read_file
from sas_openml._sources.tables.rows import read_numbers

_KEYS = ("instance_id", "repetition")
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class Description:
    name: str
    measure: str
    maximize: bool
    is_runtime: bool
    cutoff: float | None


def read_description(folder: Path) -> Description:
    path = folder / "description.txt"
    fields = load_yaml(path, unique_keys=False)

    def first(key: str, options: tuple[str, ...] = ()) -> str:
        """The primary measure comes first in each list, and some scenarios give no list."""
        value = fields.get(key) if isinstance(fields, dict) else None
        value = next(iter(value), None) if isinstance(value, list) else value
        text = "" if value is None else str(value).strip()
        if options and text.lower() not in options:
            raise InputError(f"{path}: {key!r} must be {' or '.join(options)}, but is {text!r}.")
        return text

    if not first("performance_measures"):
        raise InputError(f"{path}: the key 'performance_measures' is missing.")
    is_runtime = first("performance_type", ("runtime", "solution_quality")).lower() == "runtime"
    maximize = _TRUTH[first("maximize", ("false", "no") if is_runtime else tuple(_TRUTH)).lower()]
    cutoff = float(pd.to_numeric(first("algorithm_cutoff_time"), errors="coerce"))
    return Description(
        name=first("scenario_id") or folder.resolve().name,
        measure=first("performance_measures"),
        maximize=maximize,
        is_runtime=is_runtime,
        cutoff=cutoff if is_runtime and 0 < cutoff < np.inf else None,
    )


def read_scores(folder: Path, about: Description) -> tuple[pd.DataFrame, str]:
    """Return instances x algorithms, both sorted, and the name of the measure in it."""
    path = existing(folder / "algorithm_runs.arff")
    with blaming(path):
        runs = read_keyed(path, "algorithm", about.measure, "runstatus")
        values = read_numbers(runs[about.measure], "measure")
        failed = (as_text(runs["runstatus"]).str.lower() != "ok").to_numpy()
        if about.cutoff is not None:
            values = np.where(failed, PENALTY * about.cutoff, values)
        elif about.is_runtime and failed.any():
            raise InputError("failed runs need an 'algorithm_cutoff_time' in description.txt.")
        keys = [runs["instance_id"], as_text(runs["algorithm"])]
        scores = pd.Series(values).groupby(keys).mean(skipna=False).unstack()
        if len(gaps := np.argwhere(~np.isfinite(scores.to_numpy()))):
            instance, algorithm = scores.index[gaps[0, 0]], scores.columns[gaps[0, 1]]
            raise InputError(f"{algorithm!r} has no {about.measure} on the instance {instance!r}.")
    return scores, about.measure if about.cutoff is None else f"PAR{PENALTY}"


def read_features(
    folder: Path, instances: pd.Index, notes: list[str], only: list[str] | None = None
) -> pd.DataFrame:
    """Return a row for each of `instances`: the mean of its repetitions, or their first label."""
    path = existing(folder / "feature_values.arff")
    with blaming(path):
        frame = read_keyed(path, *only or ())
        ids, raw = frame["instance_id"], frame.drop(columns=list(_KEYS))
        raw = raw if only is None else raw.loc[:, raw.columns.isin(only)]
        check_covers(ids, instances)
        types = ColumnTypes.learn(raw)
        notes += types.notes
        features = types.apply(raw)
        if features.empty:
            raise InputError("it has no usable feature.")
    if not ids.is_unique:
        how = {
            name: "mean" if kind == "float64" else "first" for name, kind in features.dtypes.items()
        }
        return features.groupby(ids).agg(how).loc[instances]
    return features.set_axis(ids).loc[instances]


def read_folds(folder: Path, instances: pd.Index) -> pd.DataFrame:
    """Return the fold of each of `instances`, with a column for each repetition."""
    path = folder / "cv.arff"
    with blaming(path):
        frame = read_keyed(path, "fold")
        frame = frame.assign(
            **{key: read_numbers(frame[key], "column") for key in ("repetition", "fold")}
        )
        if (twice := frame.duplicated(list(_KEYS))).any():
            raise InputError(f"the instance {frame['instance_id'][twice].iloc[0]!r} has two folds.")
        folds = frame.pivot(index="instance_id", columns="repetition", values="fold")
        check_covers(folds.dropna().index, instances)
    return folds.loc[instances]


def read_keyed(path: Path, *required: str) -> pd.DataFrame:
    frame = read_file(path, "instance_id").frame
    names = unique_names(frame.columns)
    for name in (*_KEYS, *required):
        names[find_column(names, name, "required")] = name
    frame.columns = names
    frame["instance_id"] = as_text(frame["instance_id"])
    for key in frame.columns.intersection(["instance_id", "algorithm"]):
        if frame[key].hasnans:
            raise InputError(f"its data row {frame[key].isna().argmax() + 1} has no {key}.")
    return frame


def check_covers(found: pd.Series | pd.Index, instances: pd.Index) -> None:
    if len(missing := instances.difference(found)):
        raise InputError(
            f"it lacks {len(missing):,} of the instances that have runs, such as {missing[0]!r}."
        )
