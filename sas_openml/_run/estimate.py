"""Say what a run will cost, and whether it has datasets enough, before anything is fitted.

Each built-in's time is a power law in the size of its fold. `benchmarks/estimate.py` fits those
laws to finished runs and writes `paces.yaml`. Nothing but the printed line depends on them.
"""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import entry_points
from importlib.resources import files
from typing import Any

import numpy as np
import yaml

from sas_openml._analysis.comparison import datasets_needed
from sas_openml._config.entry import Entry
from sas_openml._config.experiment import Experiment
from sas_openml._core.dataset import Dataset, Origin
from sas_openml._core.kinds import Kind
from sas_openml._core.matrix import Matrix
from sas_openml._core.scores import ORACLE, SINGLE_BEST, SINGLE_BEST_ALL_ROWS
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.kinds import FreeText

_USUAL_ROWS = 3000
_COMPUTED_BY_A_RUN = (SINGLE_BEST, SINGLE_BEST_ALL_ROWS, ORACLE)
_TEXT_FEATURES = 71
_TUNED_SHARE = 0.75
"""A search fits each configuration on this share of the training rows."""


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
        return self.left is None or entry.label in self.left

    def terms(self, share: float = 1.0) -> list[float]:
        """Return what the logarithm of a fit's time is linear in, for a share of the rows."""
        rows = math.log(max(share * self.rows, 1) / _USUAL_ROWS)
        return [
            1.0,
            rows,
            max(rows, 0),  # on few rows, most of the time is overhead
            math.log(max(self.features, 1) / 10),
            float(self.classes > 0),
            math.log(max(self.classes, 2) / 2),
            math.log(max(self.algorithms, 1) / 7),
        ]


def fold_sizes(found: Dataset | Matrix, n_learners: int) -> list[FoldSize]:
    n_classes = len(found.task.classes)
    if isinstance(found, Dataset):
        width = encoded_width(found.features.shape[1], found.origin)
        return [FoldSize(len(split.train), width, n_classes, n_learners) for split in found.splits]
    sizes = []
    for scenario in (fold.scenario for fold in found.folds):
        rows, width = scenario.train.X.shape
        size = FoldSize(rows, width, n_classes, len(scenario.algorithms), fits_learners=False)
        sizes.append(replace(size, has_predictions=scenario.has_predictions))
    return sizes


def encoded_width(n_columns: int, origin: Origin | None) -> int:
    """Return the number of features that a table's columns become."""
    if origin is None or origin.column_types is None:
        return n_columns
    columns = ColumnTypes.from_json(origin.column_types).kept
    return n_columns + _TEXT_FEATURES * sum(isinstance(one, FreeText) for one in columns)


def forecast(e: Experiment, datasets: Sequence[Sequence[FoldSize]]) -> list[str]:
    """Return the lines to print for an experiment whose datasets have folds of these sizes."""
    folds = [fold for dataset in datasets for fold in dataset if fold.left != ()]
    if not folds:
        return []
    learners = e.portfolio if any(fold.fits_learners for fold in folds) else ()
    methods = [entry for entry in e.selectors if entry.name not in _COMPUTED_BY_A_RUN]
    fits = _separate_fits(methods)
    seconds = sum(_fold_seconds(e, fold, fits) for fold in folds)
    seconds += _overhead(e, len(datasets), len(folds), [*learners, *methods])
    line = f"Estimate: about {_spoken(seconds * probe_seconds() / _paces()['probe'])}"
    unknown = [entry.label for entry in (*learners, *methods) if _pace(entry) is None]
    if unknown:
        line += f", not counting {', '.join(unknown[:5])}{' and more' if unknown[5:] else ''}"
    return [f"{line}.", *_too_few_datasets(e, len(datasets))]


def _fold_seconds(e: Experiment, fold: FoldSize, methods: Iterable[Entry]) -> float:
    tuning = e.tuning
    selector_share = 1.0
    shares = [1 - 1 / e.inner_folds] * e.inner_folds + [1.0] * (e.protocol == "refit")
    if e.protocol == "holdout" and fold.fits_learners:
        shares = [min(e.learner_rows / (1 if e.learner_rows < 1 else fold.rows), 1)]
        selector_share = 1 - shares[0]
    if tuning and tuning.learners:
        shares += [_TUNED_SHARE * max(shares)] * tuning.budget
    seconds = 0.0
    for learner in filter(fold.needs, e.portfolio if fold.fits_learners else ()):
        seconds += sum(_seconds(learner, fold, share) for share in shares) / _usual_fits(learner)

    for method in filter(fold.needs, methods):
        if fold.has_predictions or _kind(method) is Kind.SELECTOR:
            own = _seconds(method, fold, selector_share)
            if tuning and tuning.selectors:
                own += tuning.budget * _seconds(method, fold, _TUNED_SHARE * selector_share)
            seconds += own * e.n_seeds
    if e.control:
        seconds += _seconds(Entry(name=e.control, label=e.control), fold, selector_share)
    return seconds


def _seconds(entry: Entry, fold: FoldSize, share: float) -> float:
    pace = _pace(entry)
    return math.exp(np.dot(pace["law"], fold.terms(share))) if pace else 0.0


def _usual_fits(learner: Entry) -> float:
    """A learner's law is for the default protocol: three inner folds, and a refit."""
    pace = _pace(learner)
    return 1 + 3 * (2 / 3) ** pace["law"][1] if pace else 1.0


def _separate_fits(methods: list[Entry]) -> list[Entry]:
    """Methods that differ only in how they predict, as `sas` at several k does, share a fit."""
    fits = {}
    for method in methods:
        late = (_pace(method) or {}).get("predict_params", ())
        shaping = sorted(item for item in method.params.items() if item[0] not in late)
        fits[method.name, repr(shaping)] = method
    return list(fits.values())


def _overhead(e: Experiment, n_datasets: int, n_folds: int, members: list[Entry]) -> float:
    """The seconds for starting up, for keeping the results, and for the report."""
    overhead = _paces()["overhead"]
    has_network = any((_pace(member) or {}).get("uses_torch") for member in members)
    seconds = overhead["start"] + overhead["torch"] * has_network + overhead["fold"] * n_folds
    if e.report:
        seconds += overhead["report"] + overhead["figures"] * (n_datasets if n_datasets <= 3 else 0)
    return float(seconds)


def _too_few_datasets(e: Experiment, n_datasets: int) -> list[str]:
    """One dataset is tested on its rows, so only a few datasets are too few."""
    labels = {entry.label for entry in e.selectors}
    ranked = [entry for entry in e.selectors if entry.variant_of not in labels]
    ranked = [entry for entry in ranked if entry.name not in _COMPUTED_BY_A_RUN]
    n_selectors = sum(_kind(entry) is Kind.SELECTOR for entry in ranked)
    n_tests = n_selectors or len(ranked)
    needed = datasets_needed(n_tests)
    if not (n_tests and 1 < n_datasets < needed):
        return []
    noun = "selector" if n_selectors else "combiner"
    return [
        f"{n_datasets} datasets are too few for any {noun}'s gain across them to be significant: "
        f"with {n_tests} {noun}{'s' if n_tests > 1 else ''}, that takes {needed}. "
        "Each dataset is still tested on its own rows."
    ]


def _spoken(seconds: float) -> str:
    unit, size = "second", 1
    if seconds >= 90:
        unit, size = "minute", 60
    if seconds >= 90 * 60:
        unit, size = "hour", 3600
    count = max(round(float(f"{seconds / size:.2g}")), 2)
    return f"{count} CPU {unit}s"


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
    """A plugin is taken for a selector, which saves importing it."""
    return Kind((_pace(method) or {}).get("kind", Kind.SELECTOR))


def _pace(entry: Entry) -> dict[str, Any] | None:
    name = _short_names().get(entry.name, entry.name)
    pace: dict[str, Any] | None = _paces()["built_ins"].get(name)
    return pace


@cache
def _short_names() -> dict[str, str]:
    return {point.value: point.name for point in entry_points(group="sas_openml.selectors")}


@cache
def _paces() -> Any:
    return yaml.safe_load(files(__package__).joinpath("paces.yaml").read_text("utf-8"))
