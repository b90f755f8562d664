"""Say what a run will cost, and whether it has datasets enough, before anything is fitted.

Each built-in's time is a power law in the size of its fold. `benchmarks/paces.py` fits those
laws to timed fits and writes `paces.yaml`. Nothing but the printed line depends on them.
"""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from importlib.resources import files
from typing import Any

import numpy as np
import yaml

from sas_openml._analysis.comparison import datasets_needed
from sas_openml._config.entry import Entry
from sas_openml._config.experiment import Experiment
from sas_openml._core.dataset import Dataset
from sas_openml._core.kinds import Kind
from sas_openml._core.matrix import Matrix
from sas_openml._core.scores import REFERENCES
from sas_openml._run.tuning import VALIDATION_SHARE

# Sizes count relative to a usual fold, so that a law's first term is that fold's time.
_USUAL_ROWS = 3000
_USUAL_FEATURES = 10
_USUAL_ALGORITHMS = 7
_MORE_FEATURES_PER_TEXT = 71  # `TextFeatures.names` less one, whose import takes long
_TUNED_SHARE = 1 - VALIDATION_SHARE
_MOST_DATASETS_WITH_FIGURES = 3
_MOST_NAMED = 5
_METHODS = "sas_openml.selectors"
"""The package that exports the built-in methods, and the group of their entry points."""


@dataclass(frozen=True)
class FoldSize:
    """What decides how long the fits on one fold take."""

    rows: int
    """Training rows."""
    features: int
    classes: int
    algorithms: int
    fits_learners: bool = True
    has_predictions: bool = True
    left: tuple[str, ...] | None = None
    """In a run that resumes, the labels of the learners and methods that are still to fit."""

    def needs(self, entry: Entry) -> bool:
        """Say whether a learner or a method is still to be fitted on it."""
        return self.left is None or entry.label in self.left

    def terms(self, share: float = 1.0) -> list[float]:
        """Return what the logarithm of a fit's time is linear in, for a share of the rows."""
        rows = math.log(max(share * self.rows, 1) / _USUAL_ROWS)
        return [
            1.0,
            rows,
            max(rows, 0),  # on few rows, most of the time is overhead
            math.log(max(self.features, 1) / _USUAL_FEATURES),
            float(self.classes > 0),
            math.log(max(self.classes, 2) / 2),
            math.log(max(self.algorithms, 1) / _USUAL_ALGORITHMS),
        ]


def fold_sizes(found: Dataset | Matrix, n_learners: int) -> list[FoldSize]:
    """Return the size of each fold. `n_learners` counts only where they are still to be fitted."""
    n_classes = len(found.task.classes)
    if isinstance(found, Dataset):
        n_texts = sum(dtype == "str" for dtype in found.features.dtypes)
        width = found.features.shape[1] + _MORE_FEATURES_PER_TEXT * n_texts
        return [FoldSize(len(split.train), width, n_classes, n_learners) for split in found.splits]
    return [
        FoldSize(
            rows=fold.scenario.train.X.shape[0],
            features=fold.scenario.train.X.shape[1],
            classes=n_classes,
            algorithms=len(fold.scenario.algorithms),
            fits_learners=False,
            has_predictions=fold.scenario.has_predictions,
        )
        for fold in found.folds
    ]


def forecast(experiment: Experiment, datasets: Sequence[Sequence[FoldSize]]) -> list[str]:
    """Return the lines to print for an experiment whose datasets have folds of these sizes."""
    folds = [fold for dataset in datasets for fold in dataset if fold.left != ()]
    if not folds:
        return []
    learners = experiment.portfolio if any(fold.fits_learners for fold in folds) else ()
    methods = [entry for entry in experiment.selectors if entry.name not in REFERENCES]
    members = [*learners, *methods]
    fits = _separate_fits(methods)

    seconds = _overhead(experiment, len(datasets), len(folds), members)
    for fold in folds:
        seconds += _learners_seconds(experiment, fold) + _methods_seconds(experiment, fold, fits)
    slowness = probe_seconds() / _paces()["probe"]

    line = f"Estimate: about {_spoken(seconds * slowness)}"
    unknown = [entry.label for entry in members if not _pace(entry)]
    if unknown:
        line += f", not counting {', '.join(unknown[:_MOST_NAMED])}"
    if len(unknown) > _MOST_NAMED:
        line += " and more"
    return [f"{line}.", *_too_few_datasets(experiment, methods, len(datasets))]


def _learners_seconds(experiment: Experiment, fold: FoldSize) -> float:
    if not fold.fits_learners:
        return 0.0
    shares = _shares_of_fits(experiment, fold)
    seconds = 0.0
    for learner in filter(fold.needs, experiment.portfolio):
        seconds += sum(_seconds(learner, fold, share) for share in shares) / _usual_fits(learner)
    return seconds


def _shares_of_fits(experiment: Experiment, fold: FoldSize) -> list[float]:
    """Return for each fit of one learner the share of the training rows that it gets."""
    if experiment.protocol == "holdout":
        shares = [_holdout_share(experiment, fold)]
    else:
        shares = [1 - 1 / experiment.inner_folds] * experiment.inner_folds
    if experiment.protocol == "refit":
        shares.append(1.0)
    tuning = experiment.tuning
    if tuning and tuning.learners:
        shares += [_TUNED_SHARE * max(shares)] * tuning.budget
    return shares


def _holdout_share(experiment: Experiment, fold: FoldSize) -> float:
    wanted = experiment.learner_rows  # a share if below 1, and else a number of rows
    return wanted if wanted < 1 else min(wanted / fold.rows, 1)


def _methods_seconds(experiment: Experiment, fold: FoldSize, methods: Iterable[Entry]) -> float:
    share = 1.0
    if experiment.protocol == "holdout" and fold.fits_learners:
        share -= _holdout_share(experiment, fold)
    tuning = experiment.tuning
    n_trials = tuning.budget if tuning and tuning.selectors else 0

    seconds = 0.0
    for method in filter(fold.needs, methods):
        if fold.has_predictions or _kind(method) is Kind.SELECTOR:
            search = n_trials * _seconds(method, fold, _TUNED_SHARE * share)
            seconds += experiment.n_seeds * (_seconds(method, fold, share) + search)
    if experiment.control:
        seconds += _seconds(Entry(name=experiment.control, label=experiment.control), fold, share)
    return seconds


def _seconds(entry: Entry, fold: FoldSize, share: float) -> float:
    """Return a built-in's time on a share of a fold's rows, and 0 for a plugin."""
    pace = _pace(entry)
    return math.exp(np.dot(pace["law"], fold.terms(share))) if pace else 0.0


def _usual_fits(learner: Entry) -> float:
    """Return how many fits on all rows a learner's law amounts to.

    It was timed under the default protocol: a refit, and three inner fits on 2/3 of the rows.
    """
    pace = _pace(learner)
    if not pace:
        return 1.0
    power_of_rows: float = pace["law"][1]
    return 1 + 3 * math.pow(2 / 3, power_of_rows)


def _separate_fits(methods: Iterable[Entry]) -> list[Entry]:
    """Keep one of the methods that differ only in how they predict, as `sas` at several k does."""
    fits = {}
    for method in methods:
        only_for_predicting = _pace(method).get("predict_params", ())
        shaping = sorted(method.params.keys() - only_for_predicting)
        fits[method.name, repr([(name, method.params[name]) for name in shaping])] = method
    return list(fits.values())


def _overhead(experiment: Experiment, n_datasets: int, n_folds: int, members: list[Entry]) -> float:
    """Return the seconds for starting up, for keeping the results, and for the report."""
    overhead = _paces()["overhead"]
    seconds: float = overhead["start"] + overhead["fold"] * n_folds
    if any(_pace(member).get("uses_torch") for member in members):
        seconds += overhead["torch"]
    if experiment.report:
        seconds += overhead["report"]
    if experiment.report and n_datasets <= _MOST_DATASETS_WITH_FIGURES:
        seconds += overhead["figures"] * n_datasets
    return seconds


def _too_few_datasets(experiment: Experiment, methods: list[Entry], n_datasets: int) -> list[str]:
    """Warn if no test across datasets can be significant. A single one is tested on its rows."""
    labels = {entry.label for entry in experiment.selectors}
    ranked = [entry for entry in methods if entry.variant_of not in labels]
    n_selectors = sum(_kind(entry) is Kind.SELECTOR for entry in ranked)
    n_tests = n_selectors or len(ranked)
    needed = datasets_needed(n_tests)
    if not (n_tests and 1 < n_datasets < needed):
        return []
    noun = "selector" if n_selectors else "combiner"
    plural = "s" if n_tests > 1 else ""
    return [
        f"{n_datasets} datasets are too few for any {noun}'s gain across them to be significant: "
        f"with {n_tests} {noun}{plural}, that takes {needed}. "
        "Each dataset is still tested on its own rows."
    ]


def _spoken(seconds: float) -> str:
    """Return a time to two digits, in the unit that a person would use."""
    if seconds < 90:
        amount = seconds
        unit = "seconds"
    elif seconds < 90 * 60:
        amount = seconds / 60
        unit = "minutes"
    else:
        amount = seconds / 3600
        unit = "hours"
    rounded = round(float(f"{amount:.2g}"))
    return f"{max(rounded, 2)} CPU {unit}"  # so that the plural is always right


def probe_seconds() -> float:
    """Time a few milliseconds of work, to set this machine against the one of the paces."""
    values = np.random.default_rng(0).random(50_000)
    best = math.inf
    for _ in range(5):
        start = time.thread_time()
        values.argsort(stable=True)
        sum(value * value for value in values.tolist())
        best = min(best, time.thread_time() - start)
    return best


def _kind(method: Entry) -> Kind:
    """Return a method's kind. A plugin is taken for a selector, which saves importing it."""
    return Kind(_pace(method).get("kind", Kind.SELECTOR))


def _pace(entry: Entry) -> dict[str, Any]:
    """Return what `paces.yaml` says of a built-in, and nothing for a plugin."""
    pace: dict[str, Any] = _paces()["built_ins"].get(_short_name(entry.name), {})
    return pace


@cache
def _short_name(name: str) -> str:
    """Return the name of a built-in that was given as an object or by its class's import path."""
    module, _, class_name = name.partition(":")
    if not f"{module}.".startswith(f"{_METHODS}."):
        return name
    exported = {point.value: point.name for point in entry_points(group=_METHODS)}
    return exported.get(f"{_METHODS}:{class_name}", name)


@cache
def _paces() -> Any:
    return yaml.safe_load(files(__package__).joinpath("paces.yaml").read_text("utf-8"))
