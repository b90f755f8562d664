"""Estimate the costs and prices that a log did not measure, so that those rows can train."""

from dataclasses import replace

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError
from sas_openml._core.scenario import Rows

_ROUNDS = 10
"""Of alternating least squares. A fixed number keeps the estimates reproducible."""


def with_estimates(log: Dataset, positions: Ints) -> Rows:
    """Return the rows at these positions, with every gap estimated from them alone."""
    rows = log.rows.take(positions)
    _check_all_have("result", rows.costs, log.algorithms)
    prices = None
    if rows.prices is not None:
        _check_all_have("price", rows.prices, log.algorithms)
        prices = _filled_prices(rows.prices)
    has_gaps = np.isnan(log.rows.costs).any()
    observed = ~np.isnan(rows.costs) if has_gaps else None
    return replace(rows, costs=_filled(rows.costs), prices=prices, observed=observed)


def _check_all_have(what: str, values: Floats, algorithms: tuple[str, ...]) -> None:
    lacks_all = np.isnan(values).all(axis=0)
    if lacks_all.any():
        raise InputError(
            f"{algorithms[lacks_all.argmax()]!r} has no {what} on any training row. Add "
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
