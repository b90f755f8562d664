"""The `fetch` command: read every source, and show what was understood."""

from argparse import Namespace
from collections.abc import Iterator

from sas_openml._cli.settings import experiment_from
from sas_openml._core.dataset import Dataset
from sas_openml._core.matrix import Matrix
from sas_openml._core.text import printable
from sas_openml._run.estimate import fold_sizes, forecast
from sas_openml._sources import Unusable, load
from sas_openml._sources.tables.columns import ColumnTypes

_NAMES_SHOWN = 12


def fetch(arguments: Namespace) -> int:
    experiment = experiment_from(arguments)
    experiment.require_sources()
    unusable = 0
    sizes = []
    for source in load(experiment):
        if isinstance(source, Unusable):
            unusable += 1
            lines = [f"{source.name}: unusable: {source.reason}"]
        else:
            sizes.append(fold_sizes(source, len(experiment.portfolio)))
            facts = _dataset(source) if isinstance(source, Dataset) else _matrix(source)
            notes = (f"note: {note}" for note in source.origin.notes)
            lines = [f"{source.name}: ready", *(f"  {line}" for line in (*facts, *notes))]
        for line in lines:
            print(printable(line), flush=True)
    for line in forecast(experiment, sizes):
        print(printable(line))
    return int(unusable > 0)


def _dataset(dataset: Dataset) -> Iterator[str]:
    target, features = dataset.target, dataset.features
    yield f"rows: {len(target):,}, features: {features.shape[1]:,}, folds: {len(dataset.splits)}"
    if dataset.classes:
        yield _listed(f"target {dataset.origin.target!r}, classes", list(dataset.classes))
    else:
        yield f"target {dataset.origin.target!r}: from {target.min():.10g} to {target.max():.10g}"
    stored = dataset.origin.column_types
    columns = (ColumnTypes.from_json(stored) if stored else ColumnTypes.of_features(features)).kept
    for kind in dict.fromkeys(column.kind for column in columns):
        yield _listed(kind, [column.name for column in columns if column.kind == kind])


def _matrix(matrix: Matrix) -> Iterator[str]:
    first = matrix.folds[0].scenario
    n_rows = len(first.train.X) + len(first.test.X)
    yield f"rows: {n_rows:,}, folds: {len(matrix.folds)}, id: {matrix.id}"
    yield _listed("algorithms", list(first.algorithms))
    yield _listed("features", list(first.feature_names))


def _listed(what: str, names: list[str]) -> str:
    more = ", ..." if len(names) > _NAMES_SHOWN else ""
    return f"{what} ({len(names):,}): {', '.join(map(repr, names[:_NAMES_SHOWN]))}{more}"
