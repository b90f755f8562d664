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
    """Describe each source, and estimate the run's time. Return 1 if one is unusable."""
    experiment = experiment_from(arguments)
    experiment.require_sources()
    has_unusable = False
    sizes = []
    for source in load(experiment):
        if isinstance(source, Unusable):
            has_unusable = True
            _print(f"{source.name}: unusable: {source.reason}")
        else:
            sizes.append(fold_sizes(source, len(experiment.portfolio)))
            _describe(source)
    for line in forecast(experiment, sizes):
        _print(line)
    return int(has_unusable)


def _print(line: str) -> None:
    print(printable(line), flush=True)  # the next source may take minutes to download


def _describe(source: Dataset | Matrix) -> None:
    facts = _dataset_facts(source) if isinstance(source, Dataset) else _matrix_facts(source)
    _print(f"{source.name}: ready")
    for fact in facts:
        _print(f"  {fact}")
    for note in source.origin.notes:
        _print(f"  note: {note}")


def _dataset_facts(dataset: Dataset) -> Iterator[str]:
    n_rows, n_features = dataset.features.shape
    yield f"rows: {n_rows:,}, features: {n_features:,}, folds: {len(dataset.splits)}"

    target = f"target {dataset.origin.target!r}"
    if dataset.classes:
        yield _listed(f"{target}, classes", list(dataset.classes))
    else:
        yield f"{target}: from {dataset.target.min():.10g} to {dataset.target.max():.10g}"

    stored = dataset.origin.column_types
    types = ColumnTypes.from_json(stored) if stored else ColumnTypes.of_features(dataset.features)
    names_by_kind: dict[str, list[str]] = {}
    for column in types.kept:
        names_by_kind.setdefault(column.kind, []).append(column.name)
    for kind, names in names_by_kind.items():
        yield _listed(kind, names)


def _matrix_facts(matrix: Matrix) -> Iterator[str]:
    first = matrix.folds[0].scenario
    n_rows = len(first.train.X) + len(first.test.X)
    yield f"rows: {n_rows:,}, folds: {len(matrix.folds)}, id: {matrix.id}"
    yield _listed("algorithms", list(first.algorithms))
    yield _listed("features", list(first.feature_names))


def _listed(what: str, names: list[str]) -> str:
    shown = ", ".join(repr(name) for name in names[:_NAMES_SHOWN])
    more = ", ..." if len(names) > _NAMES_SHOWN else ""
    return f"{what} ({len(names):,}): {shown}{more}"
