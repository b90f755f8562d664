"""An ASlib scenario as cost matrices on its own folds."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from sas_openml._config.experiment import Experiment
from sas_openml._core.clock import runtime_measure
from sas_openml._core.dataset import Origin, Split
from sas_openml._core.encoding import encode, learn_categories
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import SourceKind
from sas_openml._core.loss import Measure
from sas_openml._core.matrix import Fold
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._core.seeds import derive_seed
from sas_openml._core.splits import Splitter
from sas_openml._sources.logs.log import Log
from sas_openml._sources.matrices import aslib_files as files
from sas_openml._sources.matrix_of_log import MatrixOfLog
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.files import blaming
from sas_openml._sources.tables.rows import take, usable_rows


def scenario_folders(folder: Path) -> list[Path]:
    """Return the folder if it is a scenario, and else the scenarios below it."""
    if not (found := [*folder.glob("description.txt")] or [*folder.glob("*/description.txt")]):
        raise InputError(f"{folder} is not an ASlib scenario: it has no description.txt.")
    return sorted(path.parent for path in found)


def load_aslib(
    folder: Path, about: files.ScenarioHeader, e: Experiment, name: str, sampling: Sampling
) -> MatrixOfLog:
    """With feature costs, selectors see only the default steps' features, and pay for them."""
    pays = e.feature_costs
    measure = Measure(about.measure, about.maximize, cost_name=about.measure)
    if about.cutoff:
        measure = runtime_measure(e.penalty)
    with blaming(folder / "description.txt"):
        steps = files.default_steps(about) if pays else {}
        notes = [_rules(folder, about, pays, bool(steps))]
    scores, sign = files.read_scores(folder, about, e.penalty), -1 if about.maximize else 1
    costs, ids = sign * scores.to_numpy(np.float64), scores.index
    features = files.read_features(folder, ids, [f for step in steps.values() for f in step], notes)
    overheads = files.read_overheads(folder, ids, [*steps]) if steps and about.cutoff else {}
    known = Rows(np.empty(len(ids)), costs, ids.to_numpy(dtype=str), **overheads)
    rows = usable_rows(costs[:, 0], name, sampling, notes)
    log = Log(
        name,
        Origin(kind=SourceKind.ASLIB, location=str(folder), notes=tuple(notes)),
        tuple(scores),
        measure,
        ColumnTypes.of_features(features),
        take(features, rows),
        known.take(rows),
        cutoff=about.cutoff,
        penalty=e.penalty,
    )

    if (folder / "cv.arff").exists():
        splits = [
            Split(repeat, fold, rows[labels[rows] != label], rows[labels[rows] == label])
            for repeat, labels in enumerate(files.read_folds(folder, ids).to_numpy().T)
            for fold, label in enumerate(np.unique(labels))
        ]
        if len(splits) == 2 and re.search(r"-repeat\d+-fold\d+$", about.name):
            del splits[1]  # it would test on rows whose targets made the training rows' costs
            notes.append("sas-openml exported this scenario, so only its fold 1 is a fair test.")
    else:
        count = max(sampling.folds or 10, 2)
        notes.append(f"The scenario has no cv.arff, so {count} random folds were made.")
        with blaming(folder):
            pairs = Splitter(len(rows)).folds(count, derive_seed(sampling.seed, name, "folds"))
        splits = [Split(0, n, rows[train], rows[test]) for n, (train, test) in enumerate(pairs)]
    if len(used := splits[: sampling.folds]) < len(splits):
        notes.append(f"The first {len(used)} of the scenario's {len(splits)} folds were used.")

    folds = []
    for split in used:
        if not len(split.train) or not len(split.test):
            raise InputError(
                f"{folder}: too few rows for the folds, as fold {split.fold + 1} shows."
            )
        categories = learn_categories(features.iloc[split.train])
        both = replace(known, X=encode(features, categories))
        parts = tuple(scores), tuple(features), both.take(split.train), both.take(split.test)
        scenario = Scenario(
            split.repeat, split.fold, *parts, categories, measure, about.cutoff, penalty=e.penalty
        )
        folds.append(Fold(scenario.ranked()))

    best = int(costs.mean(axis=0).argmin())
    vbs, sbs = float(sign * costs.min(axis=1).mean()), float(sign * costs[:, best].mean())
    origin = Origin(
        kind=SourceKind.ASLIB,
        credit=f"The ASlib scenario {about.name}. Its readme.txt names its authors and licence.",
        location=str(folder),
        all_folds=len(used) == len(splits),
        all_rows=len(rows) == len(ids),
        notes=tuple(notes),
        facts={"cutoff": about.cutoff, "vbs": vbs, "sbs": sbs, "sbs_algorithm": [*scores][best]},
    )
    return MatrixOfLog(name, origin, tuple(folds), log=log)


def aslib_log(folder: Path, e: Experiment, sampling: Sampling) -> Log:
    """Return the instances as a run would judge them, with their features and what those cost."""
    about = files.read_description(folder)
    return load_aslib(folder, about, e, about.name, sampling).log


def _rules(folder: Path, about: files.ScenarioHeader, pays: bool, has_steps: bool) -> str:
    if not pays:
        return "Feature costs and presolving are not counted, and every feature is used."
    if not (about.is_runtime and (folder / "feature_costs.arff").exists()):
        why = "it has no feature_costs.arff" if about.is_runtime else "its measure is a quality"
        return f"Features cost nothing, since {why}. Any default steps say which are used."
    if not (has_steps and about.cutoff):
        key = "algorithm_cutoff_time" if has_steps else "default_steps"
        raise InputError(f"feature costs need its {key!r}. Add that, or pass --no-feature-costs.")
    return "Selectors pay for the default steps' features, by ASlib's rules."
