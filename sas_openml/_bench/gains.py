"""Is a method's gain over the single best on one dataset more than noise?"""

from collections import defaultdict
from typing import Any

import numpy as np

from sas_openml._analysis import holm, paired_gain
from sas_openml._bench.fold_results import FoldResults
from sas_openml._bench.fold_work import FoldWork
from sas_openml._core.arrays import Floats
from sas_openml._core.scores import ORACLE, SINGLE_BEST


def dataset_gains(folds: list[FoldWork]) -> list[dict[str, Any]]:
    """One row for each method, the control too, that finished every fold and seed."""
    costs: dict[tuple[str, str], list[Floats]] = defaultdict(list)
    clusters, failed = [], set()
    for work in folds:
        results = FoldResults(work)
        if results.scenario is None:
            return []
        test = results.scenario.test
        clusters.append(test.row_ids if test.groups is None else test.groups)
        by_seed: dict[tuple[str, str], list[Floats]] = defaultdict(list)
        for scored in (*results.methods(), *results.control()):
            if scored.verdict is None:
                failed.add(scored.label)
            else:
                by_seed[scored.label, scored.kind].append(scored.verdict.costs)
        for method, seeds in by_seed.items():
            # Averaged as differences from the first, so that equal costs stay exactly equal.
            costs[method].append(seeds[0] + np.mean(np.subtract(seeds, seeds[0]), axis=0))

    baseline = np.concatenate(costs[SINGLE_BEST, "selector"])
    rows: list[dict[str, Any]] = []
    for (label, kind), parts in costs.items():
        if label not in (SINGLE_BEST, ORACLE, *failed):
            gain = paired_gain(np.concatenate(parts), baseline, np.concatenate(clusters))
            figures = {
                name: getattr(gain, name) for name in ("improvement", "low", "high", "p_value")
            }
            rows.append(
                {"dataset": folds[0].plan.dataset, "method": label, "kind": kind, **figures}
            )
    for kind in {row["kind"] for row in rows}:
        family = [row for row in rows if row["kind"] == kind]
        for row, corrected in zip(family, holm([row["p_value"] for row in family]), strict=True):
            row["p_holm"] = corrected
    return rows
