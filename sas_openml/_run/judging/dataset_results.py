"""What can be said only once all of a dataset's folds have finished."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sas_openml._analysis import concentration_note, gains_of
from sas_openml._core.arrays import Floats
from sas_openml._core.kinds import Kind
from sas_openml._run.fold_work import FoldWork
from sas_openml._run.judging.fold_results import FoldResults, Scored
from sas_openml.selectors._pricing import price_weights

Record = dict[str, Any]


@dataclass
class DatasetResults:
    gains: list[Record] = field(default_factory=list)
    """For each method, the control too, that finished every fold and seed."""
    price_curves: list[Record] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def dataset_results(folds: list[FoldWork]) -> DatasetResults:
    found, weights, failed = DatasetResults(), None, set()
    costs: dict[tuple[str, Kind], list[Floats]] = defaultdict(list)
    rows: dict[str, list[Any]] = defaultdict(list)
    for work in folds:
        results = FoldResults(work)
        if results.scenario is None:
            return DatasetResults()
        for name in ("row_ids", "groups", "times"):
            rows[name].append(getattr(results.scenario.test, name))
        if work.filled.prices and weights is None:  # the same in every fold, so that they pool
            weights = price_weights(results.scenario.train.costs, np.array(work.filled.prices))
        by_seed: dict[tuple[str, Kind], list[Floats]] = defaultdict(list)
        for scored in (*results.methods(), *results.control()):
            if scored.marks is None:
                failed.add(scored.label)
                continue
            by_seed[scored.label, scored.kind].append(scored.marks.costs)
            if weights is not None and "expected" in scored.answer.arrays:
                found.price_curves += _curve(work, results, scored, weights)
        for method, seeds in by_seed.items():
            # Averaged as differences from the first, so that equal costs stay exactly equal.
            costs[method].append(seeds[0] + np.mean(np.subtract(seeds, seeds[0]), axis=0))

    pooled = {
        method: np.concatenate(parts) for method, parts in costs.items() if method[0] not in failed
    }
    labels = {name: np.concatenate(parts) for name, parts in rows.items() if parts[0] is not None}
    gains = gains_of(pooled, n_folds=len(folds), **labels)
    found.gains = [{"dataset": folds[0].place[0], **gain} for gain in gains]
    found.price_curves = [point for point in found.price_curves if point["method"] not in failed]
    found.notes = list(filter(None, [concentration_note(pooled)]))
    return found


def _curve(
    work: FoldWork, results: FoldResults, scored: Scored, weights: Floats
) -> Iterator[Record]:
    for weight in weights.tolist():
        point = results.at_weight(scored, weight)
        assert point.marks is not None
        yield (
            work.identity(scored.seed, scored.label)
            | point.marks.metrics
            | {
                "weight": weight,
                "serve_seconds": point.effort.serve_seconds,
            }
        )
