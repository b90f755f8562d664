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

_ROUNDS = 10
"""Of alternating least squares. A fixed number keeps the estimates reproducible."""


@dataclass(frozen=True)
class Log:
    """All of a log's instances, before any split. A run makes folds of it, and `fit` a router."""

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
    """A whole number for each row, which is the same for one question however it is worded."""
    split: pd.Series | None = None
    """Each row's label, in a column that is called split or fold."""
    cutoff: float | None = None
    penalty: float = PENALTY
    """With a cutoff, an unsolved run costs this many of them."""

    def training(self, positions: Ints | None = None) -> Rows:
        """Return those rows, or all, with every gap estimated from them alone."""
        rows = self.rows if positions is None else self.rows.take(positions)
        self._check_all_have("result", rows.costs)
        prices = None
        if rows.prices is not None:
            self._check_all_have("price", rows.prices)
            prices = _filled_prices(rows.prices)
        has_gaps = np.isnan(self.rows.costs).any()
        observed = ~np.isnan(rows.costs) if has_gaps else None
        return replace(rows, costs=_filled(rows.costs), prices=prices, observed=observed)

    def _check_all_have(self, what: str, values: Floats) -> None:
        lacks_all = np.isnan(values).all(axis=0)
        if lacks_all.any():
            raise InputError(
                f"{self.algorithms[lacks_all.argmax()]!r} has no {what} on any training row. Add "
                "some, or name the other algorithms with --portfolio."
            )


def _filled_prices(prices: Floats) -> Floats:
    """Estimate gaps among the logarithms, as a long prompt makes each call dearer by a factor."""
    is_gap = np.isnan(prices)
    if not is_gap.any():
        return prices
    offset = np.nanmax(prices) / 1e9 or 1  # a free call would have no logarithm
    estimates = np.exp(_filled(np.log(prices + offset))) - offset
    return np.where(is_gap, estimates.clip(0), prices)


def _filled(values: Floats) -> Floats:
    """Estimate a gap as its row's level plus its algorithm's, by alternating least squares."""
    is_known = ~np.isnan(values)
    if is_known.all():
        return values
    counts = is_known.sum(axis=1, keepdims=True)
    of_algorithm = np.nanmean(values, axis=0)
    for _ in range(_ROUNDS):
        of_row = np.nansum(values - of_algorithm, axis=1, keepdims=True) / counts.clip(1)
        of_algorithm = np.nanmean(values - of_row, axis=0)
    # Clipped to the measured range, the estimates would be biased where scores are 0 or 1.
    return np.where(is_known, values, of_row + of_algorithm)
