"""A log that has been read: a row for each instance, and a column for each algorithm."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.dataset import Origin
from sas_openml._core.errors import InputError
from sas_openml._core.loss import Measure
from sas_openml._core.scenario import PENALTY, Rows
from sas_openml._sources.tables.columns import ColumnTypes


@dataclass(frozen=True)
class Log:
    name: str
    origin: Origin
    algorithms: tuple[str, ...]
    measure: Measure
    types: ColumnTypes
    features: pd.DataFrame
    """Typed by `types`, for a `Featurizer`."""
    rows: Rows
    """Without features. Costs and prices are NaN where they were not measured."""
    segments: tuple[str, ...] = ()
    """The label behind each code in `rows.segments`."""
    segment_column: str | None = None
    prompts: Ints | None = None
    """The same code for one question, however it is worded."""
    split: pd.Series | None = None
    """Each row's label, in a column that is called split or fold."""
    cutoff: float | None = None
    penalty: float = PENALTY
    """With a cutoff, an unsolved run costs this many of them."""

    def training(self, positions: Ints | None = None) -> Rows:
        """Return those rows, or all, with every gap estimated from them alone."""
        rows = self.rows if positions is None else self.rows.take(positions)
        for what, values in (("result", rows.costs), ("price", rows.prices)):
            for at in () if values is None else np.flatnonzero(np.isnan(values).all(axis=0)):
                raise InputError(
                    f"{self.algorithms[at]!r} has no {what} on any training row. Add some, or "
                    "name the other algorithms with --portfolio."
                )
        observed = ~np.isnan(rows.costs) if np.isnan(self.rows.costs).any() else None
        # A long prompt makes every call dearer by a factor, so prices add up as logarithms.
        prices = rows.prices
        if prices is not None and np.isnan(prices).any():
            least = np.nanmax(prices) / 1e9 or 1
            estimates = np.exp(_filled(np.log(prices + least))) - least
            prices = np.where(np.isnan(prices), estimates.clip(0), prices)
        return replace(rows, costs=_filled(rows.costs), prices=prices, observed=observed)


def _filled(values: Floats) -> Floats:
    """Estimate a gap as its row's level plus its algorithm's, by alternating least squares."""
    if (is_known := ~np.isnan(values)).all():
        return values
    of_algorithm, counts = np.nanmean(values, axis=0), is_known.sum(axis=1, keepdims=True)
    for _ in range(10):
        of_row = np.nansum(values - of_algorithm, axis=1, keepdims=True) / counts.clip(1)
        of_algorithm = np.nanmean(values - of_row, axis=0)
    # Clipped to the measured range, the estimates would be biased where scores are 0 or 1.
    return np.where(is_known, values, of_row + of_algorithm)
