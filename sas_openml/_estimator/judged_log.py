"""The log that a run judged: from the run's store or, if that lacks it, from an unchanged file."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml._config.experiment import SOURCES, Experiment
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._estimator.recipe import LOGS
from sas_openml._sources import sampling_of, whole_log
from sas_openml._sources.tables.columns import column_types_of
from sas_openml._sources.tables.featurizer import Featurizer
from sas_openml._sources.tables.rows import take
from sas_openml._store import RunFolder

# Text is encoded in single precision, which another processor rounds differently.
_ROUNDING = 1e-4


def judged_log(run: RunFolder, dataset: str, notes: list[str]) -> Dataset:
    """Return the log behind a run's dataset. What the user should know goes to `notes`."""
    record = run.dataset(dataset)
    log = run.stored_dataset(dataset) or _read_again(run, dataset, notes)
    # A run whose file was gone may have picked fewer algorithms from its copy.
    judged = {name for fold in record.folds for name in fold.algorithms}
    columns = [column for column, name in enumerate(log.algorithms) if name in judged]
    algorithms = tuple(log.algorithms[column] for column in columns)
    return replace(log, algorithms=algorithms, rows=log.rows.of_algorithms(columns))


def _read_again(run: RunFolder, dataset: str, notes: list[str]) -> Dataset:
    """Return those rows of the file that the run's folds hold, once they prove to be the same."""
    record = run.dataset(dataset)
    assert record.origin is not None
    location = record.origin.location
    scenarios = (run.scenario(fold) for fold in record.folds if fold.scenario)
    try:
        experiment = _reading(run, dataset)
        log = whole_log(experiment, sampling_of(experiment))
        is_judged = np.zeros(len(log.features), bool)
        for scenario in scenarios:
            is_judged[_same_rows(log, scenario)] = True
            if is_judged.all():
                break
    except InputError as error:
        raise InputError(
            f"{run.directory} has no copy of the log that it judged, and {location} cannot stand "
            f"in for one: {error} Run the experiment again, which keeps a copy, or fit the file as "
            "it is now with --log, --costs or --aslib."
        ) from None
    notes.append(f"{location} was read again, and holds what the run judged.")
    if not is_judged.all():
        notes.append(f"{(~is_judged).sum():,} of its instances are in no fold, and are left out.")
    rows = np.flatnonzero(is_judged)
    features = take(log.features, rows)
    prompts = None if log.prompts is None else log.prompts[rows]
    return replace(
        log, features=features, rows=log.rows.take(rows), prompts=prompts, split_labels=None
    )


def _same_rows(log: Dataset, scenario: Scenario) -> np.ndarray:
    """Return the positions of a fold's rows in the log, or say how the two differ."""
    if not {*scenario.algorithms} <= {*log.algorithms}:
        raise InputError("it has other algorithms.")
    if log.cutoff != scenario.cutoff:
        raise InputError("it has another cutoff.")
    ids = pd.Index(log.rows.row_ids)
    train = ids.get_indexer(pd.Index(scenario.train.row_ids))
    test = ids.get_indexer(pd.Index(scenario.test.row_ids))
    positions = np.append(train, test)
    if (positions < 0).any():
        raise InputError("it lacks some of the instances.")

    columns = [log.algorithms.index(name) for name in scenario.algorithms]
    rows = log.rows.of_algorithms(columns)
    _check_results(rows.take(train), scenario.train)
    _check_results(rows.take(test), scenario.test)
    _check_features(log, train, test, scenario)
    return positions


def _check_features(log: Dataset, train: np.ndarray, test: np.ndarray, scenario: Scenario) -> None:
    """Encode the fold's rows again, and compare them with those that were judged."""
    featurizer = Featurizer(column_types_of(log), take(log.features, train))
    has_same_columns = tuple(featurizer.names) == scenario.feature_names
    if not has_same_columns or featurizer.categories != scenario.categories:
        raise InputError("it has other features.")
    rounding = _ROUNDING if featurizer.encoding.texts else 0
    for side, judged in ((train, scenario.train), (test, scenario.test)):
        X = featurizer.encode(take(log.features, side), are_training=side is train)
        if not np.allclose(X, judged.X, rtol=0, atol=rounding, equal_nan=True):
            raise InputError("its prompts or features differ.")


def _check_results(now: Rows, judged: Rows) -> None:
    """A fold has estimates where the log has gaps, and -1 for a segment that it did not train."""
    is_measured = ~np.isnan(now.costs)
    was_measured = np.ones_like(is_measured) if judged.observed is None else judged.observed
    has_other_gaps = (is_measured != was_measured).any()
    has_other_costs = (now.costs != judged.costs)[is_measured].any()
    if has_other_gaps or has_other_costs:
        raise InputError("its results differ.")
    for name in ("prices", "segments", "feature_seconds", "presolved"):
        ours = getattr(now, name)
        theirs = getattr(judged, name)
        if ours is None or theirs is None:
            is_same = ours is theirs
        else:
            is_known = ~np.isnan(ours) & (theirs != -1)
            is_same = np.array_equal(ours[is_known], theirs[is_known])
        if not is_same:
            raise InputError(f"it differs in its {name.replace('_', ' ')}.")


def _reading(run: RunFolder, dataset: str) -> Experiment:
    """Return the run's experiment, with that one of its logs alone which the dataset came from."""
    recorded = run.manifest.experiment
    origin = run.dataset(dataset).origin
    assert origin is not None
    if origin.location == "a DataFrame":
        raise InputError("it is no file.")
    if len(run.manifest.datasets) == 1:
        return Experiment(**recorded)
    settings = recorded | dict.fromkeys(SOURCES, ())
    for key in LOGS:
        for source in recorded.get(key, ()):
            given = Path(source if key == "aslib" else source.get("path", ""))
            for path in _matching(given, origin.location):
                settings[key] += (path if key == "aslib" else source | {"path": path},)
    return Experiment(**settings)


def _matching(given: Path, location: str) -> list[Path]:
    """Return `given`, or the file in it, if that is what the user once typed as `location`.

    The experiment records absolute paths, so only their ends can be compared.
    """
    typed = Path(*(part for part in Path(location).parts if part != ".."))
    candidates = given, given / typed.name  # a folder may hold several logs
    n_parts = len(typed.parts)
    return [path for path in candidates if path.exists() and path.parts[-n_parts:] == typed.parts]
