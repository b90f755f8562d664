"""Break each selector's gain over the single best down by the learner that it chose."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sas_openml._core.scores import SINGLE_BEST, in_unit
from sas_openml._store import RunFolder
from sas_openml._store.layout import typed_table
from sas_openml._store.manifest import FoldRecord

_COLUMNS = {
    "method": "str",
    "learner": "str",
    "share": "float64",
    "won": "float64",
    "lost": "float64",
    "improvement": "float64",
    "improvement_unit": "str",
}


def breakdown_of(run: RunFolder, dataset: str, folds: Sequence[FoldRecord]) -> pd.DataFrame:
    """Return a row for each selector and each learner that it chose on these finished folds.

    `share` is that of the test rows of all folds and seeds. `won` comes from those on which the
    selector cost less than the single best, and `lost`, which is negative, from those on which it
    cost more. Their sum is `improvement`, and a selector's rows add up to its improvement on the
    dataset. A row's cost includes any schedule and features.

    Each selector's learners come with the most chosen first. A combiner chooses none, and a
    selector that failed on a fold has no gain, so neither is listed.
    """
    if not folds or not all(fold.scenario for fold in folds):
        return typed_table([], _COLUMNS)
    by_fold = [run.choices(dataset, fold, ["method", "choice", "cost"]) for fold in folds]
    choices = pd.concat(by_fold, ignore_index=True)
    # Every method lists the folds, the seeds and the test rows in the same order.
    baseline = choices.loc[choices["method"] == SINGLE_BEST, "cost"].to_numpy()
    mean_baseline = baseline.mean()
    unit = run.manifest.datasets[dataset].unit

    parts = []
    for method, rows in choices.groupby("method", sort=False, observed=True):
        is_complete = len(rows) == len(baseline)
        if method == SINGLE_BEST or not is_complete:
            continue
        savings = baseline - rows["cost"].to_numpy()
        counts = rows["choice"].value_counts()
        for learner in counts.index[counts > 0]:
            is_chosen = (rows["choice"] == learner).to_numpy()
            saved = savings[is_chosen] / len(rows)
            won = float(in_unit(np.sum(saved[saved > 0]), mean_baseline, unit))
            lost = float(in_unit(np.sum(saved[saved < 0]), mean_baseline, unit))
            parts.append((method, learner, is_chosen.mean(), won, lost, won + lost, unit))
    return pd.DataFrame(parts, columns=list(_COLUMNS)).astype(_COLUMNS)
