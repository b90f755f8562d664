"""Costs relative to the single best, per fold or pooled per dataset."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats

SINGLE_BEST = "single_best"
SINGLE_BEST_ALL_ROWS = "single_best_all_rows"
ORACLE = "oracle"
_TIE = 1e-6  # above the rounding of single precision, in which some learners predict


def saving(cost: ArrayLike, baseline: ArrayLike) -> Floats:
    """How far `cost` lies below `baseline`. Within one part in a million, it is a tie: 0."""
    saved = np.subtract(baseline, cost)
    is_tie = np.abs(saved) <= _TIE * np.minimum(np.abs(cost), np.abs(baseline))
    return np.where(is_tie, 0.0, saved)


def improvement(cost: ArrayLike, single_best: ArrayLike) -> Floats:
    """Percent below the single best's cost."""
    return 100 * _share(saving(cost, single_best), np.abs(single_best))


def gap_closed(cost: ArrayLike, single_best: ArrayLike, oracle: ArrayLike) -> Floats:
    """0 at the single best and 1 at the oracle."""
    return _share(saving(cost, single_best), saving(oracle, single_best))


def _share(gain: Floats, whole: Floats) -> Floats:
    """With nothing to gain, a tie is 0 and any other result is undefined, never infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(whole > 0, gain / whole, np.where(gain == 0, 0.0, np.nan))


def per_dataset(table: pd.DataFrame) -> pd.DataFrame:
    """Pool the test rows of all folds and seeds: one row per dataset and method.

    A method with any failed unit on a dataset has no score there; `failed` counts those units.
    `seconds` is the mean time of one fit and prediction.
    """
    ok = table["status"] == "ok"
    pooled = (
        table.assign(
            total=table["cost"] * table["n_test"],
            failed=~ok,
            seconds=table["fit_seconds"] + table["predict_seconds"],
        )
        .groupby(["dataset", "method", "kind"], sort=False, as_index=False)
        .agg(
            total=("total", "sum"),
            n_test=("n_test", "sum"),
            units=("failed", "size"),
            failed=("failed", "sum"),
            seconds=("seconds", "mean"),
        )
    )
    pooled["cost"] = (pooled.pop("total") / pooled.pop("n_test")).where(pooled["failed"] == 0)
    single_best, oracle = (
        pooled["dataset"]
        .map(pooled[pooled["method"] == name].set_index("dataset")["cost"])
        .astype(float)
        for name in (SINGLE_BEST, ORACLE)
    )
    pooled["improvement"] = improvement(pooled["cost"], single_best)
    pooled["gap_closed"] = gap_closed(pooled["cost"], single_best, oracle)
    return pooled
