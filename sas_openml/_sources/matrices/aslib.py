"""Turn an ASlib scenario into cost matrices on its own folds.

ASlib is the library of algorithm selection benchmarks (Bischl et al., 2016). A scenario's features
come in *steps*. A step takes time, and may *presolve* an instance, so that no algorithm is needed.
"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml._config.experiment import Experiment
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.clock import runtime_measure
from sas_openml._core.dataset import Dataset, Origin, Split
from sas_openml._core.encoding import encode, learn_categories
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import SourceKind
from sas_openml._core.loss import Measure
from sas_openml._core.matrix import Fold
from sas_openml._core.notes import Note, NoteKind
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._core.seeds import derive_seed
from sas_openml._core.splits import Splitter
from sas_openml._sources.logs.matrix_of_log import MatrixOfLog
from sas_openml._sources.matrices import aslib_files as files
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.opening import blaming
from sas_openml._sources.tables.rows import sample_rows, take

_DEFAULT_FOLDS = 10
"""As many as ASlib's own scenarios have."""


def scenario_folders(folder: Path) -> list[Path]:
    """Return the folder if it is a scenario, and else the scenarios below it."""
    found = list(folder.glob("description.txt")) or list(folder.glob("*/description.txt"))
    if not found:
        raise InputError(f"{folder} is not an ASlib scenario: it has no description.txt.")
    return sorted(path.parent for path in found)


def load_aslib(
    folder: Path, about: files.ScenarioHeader, experiment: Experiment, name: str, sampling: Sampling
) -> MatrixOfLog:
    """Read a scenario. With feature costs, selectors see the default steps' features, and pay."""
    pays = experiment.feature_costs
    with blaming(folder / "description.txt"):
        steps = files.default_steps(about) if pays else {}
        notes = [_rules(folder, about, pays, bool(steps))]

    scores = files.read_scores(folder, about, experiment.penalty)
    ids = scores.index
    costs = _sign(about) * scores.to_numpy(np.float64)
    provided = [feature for step in steps.values() for feature in step]
    features = files.read_features(folder, ids, provided, notes)
    instances = Rows.unencoded(ids.to_numpy(dtype=str), costs=costs)
    if steps and about.cutoff:
        seconds, presolved = files.read_feature_costs(folder, ids, list(steps))
        instances = replace(instances, feature_seconds=seconds, presolved=presolved)

    rows = sample_rows(np.arange(len(ids)), name, sampling, notes)
    log = Dataset(
        name=name,
        origin=Origin(kind=SourceKind.ASLIB, location=str(folder), notes=tuple(notes)),
        algorithms=tuple(scores),
        measure=_measure(about, experiment.penalty),
        features=take(features, rows),
        rows=instances.take(rows),
        cutoff=about.cutoff,
        penalty=experiment.penalty,
    )

    if (folder / "cv.arff").exists():
        all_splits = _own_splits(folder, about, ids, rows, notes)
    else:
        all_splits = _random_splits(folder, log, sampling, notes)
    splits = all_splits[: sampling.folds]
    if len(splits) < len(all_splits):
        note = f"The first {len(splits)} of the scenario's {len(all_splits)} folds were used."
        notes.append(Note(note, NoteKind.TEST_ROWS))
    with blaming(folder):
        folds = tuple(_fold(log, split) for split in splits)

    origin = Origin(
        kind=SourceKind.ASLIB,
        credit=f"The ASlib scenario {about.name}. Its readme.txt names its authors and licence.",
        location=str(folder),
        all_folds=len(splits) == len(all_splits),
        all_rows=len(rows) == len(ids),
        notes=tuple(notes),
        facts=_facts(about, log.algorithms, costs),
    )
    return MatrixOfLog(name, origin, folds, log=log)


def aslib_log(folder: Path, experiment: Experiment, sampling: Sampling) -> Dataset:
    """Return the instances as a run would judge them, with their features and what those cost."""
    about = files.read_description(folder)
    return load_aslib(folder, about, experiment, about.name, sampling).log


def _rules(folder: Path, about: files.ScenarioHeader, pays: bool, has_steps: bool) -> str:
    """Return the note that says what selectors pay for their features."""
    if not pays:
        return "Feature costs and presolving are not counted, and every feature is used."
    if not (about.is_runtime and (folder / "feature_costs.arff").exists()):
        why = "it has no feature_costs.arff" if about.is_runtime else "its measure is a quality"
        return f"Features cost nothing, since {why}. Any default steps say which are used."
    if not (has_steps and about.cutoff):
        key = "algorithm_cutoff_time" if has_steps else "default_steps"
        raise InputError(f"feature costs need its {key!r}. Add that, or pass --no-feature-costs.")
    return "Selectors pay for the default steps' features, by ASlib's rules."


def _sign(about: files.ScenarioHeader) -> int:
    """Return the factor that turns a score into a cost, and back."""
    return -1 if about.maximize else 1


def _measure(about: files.ScenarioHeader, penalty: float) -> Measure:
    if about.cutoff:
        return runtime_measure(penalty)
    return Measure(about.measure, about.maximize, cost_name=about.measure)


def _own_splits(
    folder: Path, about: files.ScenarioHeader, ids: pd.Index, rows: Ints, notes: list[str]
) -> list[Split]:
    """Return the folds of cv.arff, as positions among the `rows` in use."""
    splits = []
    for repeat, labels in enumerate(files.read_folds(folder, ids).to_numpy().T):
        for fold, label in enumerate(np.unique(labels)):
            is_test = labels[rows] == label
            splits.append(Split(repeat, fold, np.flatnonzero(~is_test), np.flatnonzero(is_test)))
    is_our_export = len(splits) == 2 and re.search(r"-repeat\d+-fold\d+$", about.name)
    if is_our_export:  # Fold 2 would test on rows whose targets made the training rows' costs.
        note = "sas-openml exported this scenario, so only its fold 1 is a fair test."
        notes.append(Note(note, NoteKind.TEST_ROWS))
        return splits[:1]
    return splits


def _random_splits(folder: Path, log: Dataset, sampling: Sampling, notes: list[str]) -> list[Split]:
    count = max(sampling.folds or _DEFAULT_FOLDS, 2)
    note = f"The scenario has no cv.arff, so {count} random folds were made."
    notes.append(Note(note, NoteKind.TEST_ROWS))
    seed = derive_seed(sampling.seed, log.name, "folds")
    with blaming(folder):
        pairs = Splitter(len(log.features)).folds(count, seed)
    return [Split(0, fold, train, test) for fold, (train, test) in enumerate(pairs)]


def _fold(log: Dataset, split: Split) -> Fold:
    if not len(split.train) or not len(split.test):
        raise InputError(f"too few rows for the folds, as fold {split.fold + 1} shows.")
    categories = learn_categories(log.features.iloc[split.train])
    rows = log.rows.with_features(encode(log.features, categories))
    scenario = Scenario(
        repeat=split.repeat,
        fold=split.fold,
        algorithms=log.algorithms,
        feature_names=tuple(log.features),
        train=rows.take(split.train),
        test=rows.take(split.test),
        categories=categories,
        measure=log.measure,
        cutoff=log.cutoff,
        penalty=log.penalty,
    )
    return Fold(scenario.ranked())


def _facts(
    about: files.ScenarioHeader, algorithms: tuple[str, ...], costs: Floats
) -> dict[str, float | str | bool | None]:
    """Return the scores that ASlib publishes, which are over all instances.

    They are the oracle's (the virtual best solver, vbs) and the single best solver's (sbs).
    """
    single_best = int(costs.mean(axis=0).argmin())
    return {
        "cutoff": about.cutoff,
        "vbs": float(_sign(about) * costs.min(axis=1).mean()),
        "sbs": float(_sign(about) * costs[:, single_best].mean()),
        "sbs_algorithm": algorithms[single_best],
    }
