"""Costs relative to the single best, per fold or pooled per dataset."""

import re

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Measure

SINGLE_BEST = "single_best"
SINGLE_BEST_ALL_ROWS = "single_best_all_rows"
ORACLE = "oracle"
REFERENCES = (SINGLE_BEST, ORACLE, SINGLE_BEST_ALL_ROWS)
"""The methods that a run computes by itself, and that no entry may change."""
PERCENT = "%"


def unit_of(measure: Measure, has_target: bool) -> str:
    """Return the unit of improvements: percent where zero means no loss, else the measure's."""
    is_run_time = re.fullmatch(r"PAR[\d.]+", measure.name)
    return PERCENT if has_target or is_run_time else measure.cost_name


def saving(cost: ArrayLike, baseline: ArrayLike, unit: ArrayLike = PERCENT) -> Floats:
    """Return how far `cost` lies below `baseline`, or 0 if the difference is only rounding.

    Some learners predict in single precision. Measured costs tie only within double precision,
    since their distance from zero means nothing.
    """
    saved = np.subtract(baseline, cost)
    rounding = np.where(np.asarray(unit) == PERCENT, 1e-6, 1e-13)
    is_tie = np.abs(saved) <= rounding * np.minimum(np.abs(cost), np.abs(baseline))
    return np.where(is_tie, 0.0, saved)


def improvement(cost: ArrayLike, baseline: ArrayLike, unit: ArrayLike = PERCENT) -> Floats:
    """Return how far `cost` lies below `baseline`, in percent of it or in the measure's unit."""
    return in_unit(saving(cost, baseline, unit), baseline, unit)


def in_unit(saved: Floats, baseline: ArrayLike, unit: ArrayLike) -> Floats:
    """Return a saving in percent of the `baseline` cost, or as it is if the unit is another."""
    percent = 100 * _share(saved, np.abs(baseline))
    return np.where(np.asarray(unit) == PERCENT, percent, saved)


def gap_closed(
    cost: ArrayLike, single_best: ArrayLike, oracle: ArrayLike, unit: ArrayLike = PERCENT
) -> Floats:
    """Return the share of the possible saving: 0 at the single best, and 1 at the oracle."""
    saved = saving(cost, single_best, unit)
    possible = saving(oracle, single_best, unit)
    return _share(saved, possible)


def _share(gain: Floats, whole: Floats) -> Floats:
    """With nothing to gain, a tie is 0 and any other result is undefined, never infinite."""
    of_nothing = np.where(gain == 0, 0.0, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(whole > 0, gain / whole, of_nothing)


def per_dataset(table: pd.DataFrame) -> pd.DataFrame:
    """Pool the test rows of all folds and seeds: one row per dataset and method.

    A method with any failed unit on a dataset has no score there; `failed` counts those units.
    `seconds` is the mean time of one fit and prediction.
    """
    units = table.assign(
        total=table["cost"] * table["n_test"],
        failed=table["status"] != "ok",
        seconds=table["fit_seconds"] + table["predict_seconds"],
        improvement_unit=table.get("improvement_unit", PERCENT),
    )
    by_method = units.groupby(["dataset", "method", "kind"], sort=False, as_index=False)
    pooled = by_method.agg(
        total=("total", "sum"),
        n_test=("n_test", "sum"),
        units=("failed", "size"),
        failed=("failed", "sum"),
        seconds=("seconds", "mean"),
        improvement_unit=("improvement_unit", "first"),
    )
    mean_cost = pooled.pop("total") / pooled.pop("n_test")
    pooled["cost"] = mean_cost.where(pooled["failed"] == 0)
    single_best = cost_of(SINGLE_BEST, pooled, pooled)
    oracle = cost_of(ORACLE, pooled, pooled)
    unit = pooled["improvement_unit"]
    pooled["improvement"] = improvement(pooled["cost"], single_best, unit)
    pooled["gap_closed"] = gap_closed(pooled["cost"], single_best, oracle, unit)
    return pooled


def cost_of(method: str, scores: pd.DataFrame, rows: pd.DataFrame) -> pd.Series:
    """Return the cost that `scores` gives `method` on the dataset of each of `rows`."""
    costs = scores[scores["method"] == method].set_index("dataset")["cost"]
    return rows["dataset"].map(costs).astype(float)
