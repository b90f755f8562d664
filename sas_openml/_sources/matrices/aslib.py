"""An ASlib scenario as cost matrices on its own folds."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Ints
from sas_openml._core.dataset import Origin, Split
from sas_openml._core.encoding import encode, learn_categories
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import SourceKind
from sas_openml._core.loss import Measure
from sas_openml._core.matrix import Fold, Matrix
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._core.seeds import derive_seed
from sas_openml._core.splits import Splitter
from sas_openml._sources.matrices import aslib_files
from sas_openml._sources.matrices.aslib_steps import read_overheads, read_steps
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.files import blaming
from sas_openml._sources.tables.rows import usable_rows

DEFAULT_FOLDS = 10
_OUR_EXPORT = re.compile(r"-repeat\d+-fold\d+$")


def scenario_folders(folder: Path) -> list[Path]:
    """Return the folder if it is a scenario, and else the scenarios below it."""
    if (folder / "description.txt").is_file():
        return [folder]
    found = sorted(path.parent for path in folder.glob("*/description.txt"))
    if not found:
        raise InputError(f"{folder} is not an ASlib scenario: it has no description.txt.")
    return found


def load_aslib(
    folder: Path, about: aslib_files.Description, pays: bool, name: str, sampling: Sampling
) -> Matrix:
    """With `pays`, selectors see only the default steps' features, and pay for them."""
    steps, notes = read_steps(folder) if pays else None, [_rules(about, pays)]
    scores, measure = aslib_files.read_scores(folder, about)
    sign = -1 if about.maximize else 1
    costs, ids = sign * scores.to_numpy(np.float64), scores.index.to_numpy(dtype=str)
    features = aslib_files.read_features(
        folder, scores.index, notes, steps.features if steps else None
    )
    known = Rows(np.empty(len(ids)), costs, ids)
    if steps and about.cutoff:
        known = replace(known, **read_overheads(folder, steps, scores.index, notes))
    rows = usable_rows(costs[:, 0], name, sampling, notes)

    if (folder / "cv.arff").exists():
        splits = _official(aslib_files.read_folds(folder, scores.index), rows)
        if len(splits) == 2 and _OUR_EXPORT.search(about.name):
            # The other way round would test on rows whose targets made the training rows' costs.
            splits = splits[:1]
            notes.append("sas-openml exported this scenario, so only its fold 1 is a fair test.")
    else:
        count = max(sampling.folds or DEFAULT_FOLDS, 2)
        notes.append(f"The scenario has no cv.arff, so {count} random folds were made.")
        with blaming(folder):
            pairs = Splitter(len(rows)).folds(count, derive_seed(sampling.seed, name, "folds"))
        splits = [
            Split(0, fold, rows[train], rows[test]) for fold, (train, test) in enumerate(pairs)
        ]
    used = splits[: sampling.folds]
    if len(used) < len(splits):
        notes.append(f"The first {len(used)} of the scenario's {len(splits)} folds were used.")

    def scenario(split: Split) -> Scenario:
        if not len(split.train) or not len(split.test):
            raise InputError(
                f"{folder}: too few rows for the folds: fold {split.fold + 1} has "
                f"{len(split.train):,} instances to train on and {len(split.test):,} to test."
            )
        categories = learn_categories(features.iloc[split.train])
        train, test = (
            replace(known.take(side), X=encode(features.iloc[side], categories))
            for side in (split.train, split.test)
        )
        names = tuple(scores.columns), tuple(features.columns)
        scale = Measure(measure, about.maximize, cost_name=measure)
        return Scenario(
            split.repeat, split.fold, *names, train, test, categories, scale, about.cutoff
        )

    best = int(costs.mean(axis=0).argmin())
    origin = Origin(
        kind=SourceKind.ASLIB,
        credit=f"The ASlib scenario {about.name}. Its readme.txt names its authors and licence.",
        location=str(folder),
        all_folds=len(used) == len(splits),
        all_rows=len(rows) == len(ids),
        notes=tuple(notes),
        facts={
            "cutoff": about.cutoff,
            "vbs": float(sign * costs.min(axis=1).mean()),
            "sbs": float(sign * costs[:, best].mean()),
            "sbs_algorithm": scores.columns[best],
        },
    )
    return Matrix(name, origin, tuple(Fold(scenario(split)) for split in used))


def _rules(about: aslib_files.Description, pays: bool) -> str:
    if not pays:
        return "Feature costs and presolving are not counted, and every feature is used."
    if not about.is_runtime:
        return "Its measure is a quality, so features cost nothing. The default steps' are used."
    if about.cutoff is None:
        raise InputError(f"{about.name}: --feature-costs needs an 'algorithm_cutoff_time'.")
    return "Selectors pay for the default steps' features, by ASlib's rules."


def _official(folds: pd.DataFrame, rows: Ints) -> list[Split]:
    """`folds` has a column for each repetition. ASlib counts from 1, and we from 0."""
    return [
        Split(repeat, fold, rows[labels[rows] != label], rows[labels[rows] == label])
        for repeat, labels in enumerate(folds.to_numpy().T)
        for fold, label in enumerate(np.unique(labels))
    ]
