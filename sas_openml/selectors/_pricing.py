"""Trade quality for price: choose the lowest expected cost plus weight x price."""

import hashlib
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError
from threadpoolctl import threadpool_limits

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml.selectors._base import Selector
from sas_openml.selectors._calls import TrainingData, inputs_used, train
from sas_openml.selectors._checks import Positive, Seed, Weight, feature_matrix, finite_array
from sas_openml.selectors._ridge import Basis, MultiRidge
from sas_openml.selectors._scaling import regret_unit, thinned
from sas_openml.selectors._validation import FEWEST_ROWS, Blocks, FoldRows

_SCALE_ROWS = 2000
_CALLED_ROWS = 10_000
_PRICE_CENTRES = 128
_COPIES = 5
_JITTER = 0.02


class CostScale:
    """Reads a fitted selector's scores as expected costs, without changing its own choices.

    Only the differences within a row are estimates: a row's lowest is set to the single best's
    mean cost. `X` and `costs` are the training rows, on which the unit is fitted by least squares
    if the selector has no `score_unit_`.
    """

    def __init__(self, selector: Selector, X: Floats, costs: Floats) -> None:
        self.level = float(costs.mean(axis=0).min())
        self.unit = getattr(selector, "score_unit_", None) or _fitted_unit(selector, X, costs)

    def __call__(self, scores: ArrayLike) -> Floats:
        """Return the expected costs for scores, both of shape (rows, algorithms)."""
        return self.level + self.unit * _above_lowest(scores)


def _above_lowest(scores: ArrayLike) -> Floats:
    values = np.asarray(scores, dtype=np.float64)
    lowest = values.min(axis=1, keepdims=True)
    gaps: Floats = np.subtract(values, lowest, out=np.zeros_like(values), where=values != lowest)
    return gaps


def _fitted_unit(selector: Selector, X: Floats, costs: Floats) -> float:
    X, costs = thinned(X, _SCALE_ROWS), thinned(costs, _SCALE_ROWS)
    gaps = _above_lowest(selector.predict_scores(X))
    extra = costs - np.take_along_axis(costs, gaps.argmin(axis=1)[:, None], axis=1)
    extra, gaps = extra[np.isfinite(gaps)], gaps[np.isfinite(gaps)]
    if not (gaps.any() and extra.any()):
        return 1.0
    # Scores that say nothing still keep their order, but yield to a very small weight.
    return float(max(gaps @ extra / (gaps @ gaps), 1e-3 * np.abs(extra).mean() / gaps.mean()))


def price_weights(costs: Floats, prices: Floats, n: int = 12) -> Floats:
    """Return up to `n` weights, from 0 to one at which the cheapest is nearly always chosen."""
    dearer = prices - prices.min()
    regrets = _above_lowest(costs).mean(axis=0)
    if not (dearer.any() and regrets.any()):
        return np.zeros(1)
    # From where the dearest pays a hundredth of the single best's regret, to where every other
    # pays several times the cheapest's.
    least = 0.01 * regrets[regrets > 0].min()
    most = 4 * max(regrets[prices.argmin()], 100 * least)
    gap = max(dearer[dearer > 0].min(), 1e-3 * dearer.max())
    return np.append(0.0, np.geomspace(least / dearer.max(), most / gap, n - 1))


class PriceModel:
    """Predicts what each algorithm will charge for a row, from the row's features."""

    def __init__(self, X: Floats, prices: Floats) -> None:
        """`prices` has a row for each of `X`, or is one row for all."""
        prices = np.atleast_2d(prices)
        self.lowest, self.units, self.ridge = prices.min(axis=0), prices.mean(axis=0), None
        if (prices != prices[0]).any():
            shares = prices / np.where(self.units, self.units, 1)
            with threadpool_limits(1):
                self.ridge = MultiRidge(Basis(X, shares, _PRICE_CENTRES, 0.5, 0), X, shares)

    def __call__(self, X: Floats) -> Floats:
        if self.ridge is None:
            return np.asarray(self.lowest)
        return np.asarray(np.maximum(self.units * self.ridge(X), self.lowest))


@dataclass(eq=False, repr=False)
class PricedSelector(Selector):
    """Chooses the lowest of another selector's expected costs plus a weight x predicted price.

    `get_selector` and experiment files make one from any selector given either parameter.

    Parameters
    ----------
    selector : Selector
        A copy of it is fitted.
    price_weight : float
        How much cost one unit of price is worth.
    max_price : float, optional
        The mean price of a row to keep to, for which the weight is raised as far as needed. That
        is measured on rows that the selector did not see: five copies each leave out a fifth, and
        a hash of a new row says which of them answers it.
    random_state : int, optional
        Replaces the selector's own.

    Attributes
    ----------
    selector_ : Selector
    weight_ : float
    called_ : boolean array of shape (algorithms,)
        Those that it chose on up to 10,000 training rows. It never chooses another.
    """

    selector: Selector
    price_weight: Weight = 0.0
    max_price: Positive | None = field(default=None, kw_only=True)
    random_state: Seed = field(default=None, kw_only=True)

    def _check_settings(self) -> None:
        if not isinstance(self.selector, Selector):
            raise InputError(f"{self._asked} needs a selector, not {type(self.selector).__name__}.")
        super()._check_settings()
        self.selector._check_settings()

    @property
    def _asked(self) -> str:
        return "max_price" if self.max_price else "price_weight"

    def fit(  # type: ignore[override]
        self,
        X: Floats,
        costs: ArrayLike,
        *,
        target: Any = None,
        predictions: Any = None,
        loss: Any = None,
        prices: Any = None,
        groups: Any = None,
        time: Any = None,
        observed: Any = None,
        segments: Any = None,
        row_prices: Any = None,
    ) -> Self:
        """Fit as any selector. `prices`, of shape (algorithms,), is each one's price for a row."""
        self._check_settings()
        costs = finite_array("costs", costs, (len(X), None))
        known = groups, time, observed, segments, row_prices
        data = TrainingData(X, costs, target, predictions, loss, None, *known)
        self.n_algorithms_, self.called_ = costs.shape[1], np.ones(costs.shape[1], bool)
        paid = self._paid(prices, data.row_prices)
        self.prices_, self.weight_ = PriceModel(feature_matrix(X), paid), self.price_weight
        self.uses_segments = self.selector.uses_segments
        self.fits_ = [self._fitted(data)] if not self.max_price else self._calibrated(data, paid)
        self.selector_ = self.fits_[0][0]
        self.inputs_used_ = inputs_used(self.selector_)
        some = data.take(slice(None, None, -(-len(costs) // _CALLED_ROWS)))
        chosen = self.predict_scores(some.X, some.segments).argmin(axis=1)
        self.called_ = np.bincount(chosen, minlength=self.n_algorithms_) > 0
        return self

    def _paid(self, prices: Any, row_prices: Any) -> Floats:
        if row_prices is not None:
            return finite_array("row_prices", row_prices, (None, self.n_algorithms_))
        if prices is None and (self.price_weight or self.max_price):
            raise InputError(
                f"{self._asked} needs each algorithm's price, and none is known here. Use a log "
                "with prices or a matrix with the learners' times, or pass fit(..., prices=...)."
            )
        if prices is not None and np.shape(prices) != (count := self.n_algorithms_,):
            raise InputError(f"prices needs one number for each of {count} algorithms.")
        known = np.zeros(self.n_algorithms_) if prices is None else prices
        return finite_array("prices", known, (None,))

    def _fitted(self, data: TrainingData) -> tuple[Selector, CostScale]:
        inner = deepcopy(self.selector)
        if self.random_state is not None and hasattr(inner, "random_state"):
            inner.random_state = self.random_state
        train(inner, data)
        return inner, CostScale(inner, data.X, data.costs)

    def _calibrated(self, data: TrainingData, paid: Floats) -> list[tuple[Selector, CostScale]]:
        """Return the copies, and set the lowest weight at which their choices keep to the price."""
        data = replace(data, X=(X := feature_matrix(data.X)))
        rows, draws = np.arange(len(X)), _draws(X)
        parts = [FoldRows(rows, rows)]
        # Where most rows repeat others, new rows are rows that it has seen.
        if self.selector.uses_features and len(set(draws)) > max(len(X) / 2, FEWEST_ROWS):
            blocks = Blocks.of(data.groups, data.time) or Blocks(rows, False)
            parts = blocks.splits(_COPIES, np.random.default_rng(self.random_state))
        fits, expected = [], np.empty(data.costs.shape)
        for kept, held_out in parts:
            fits.append(self._fitted(data.take(kept)))
            expected[held_out] = _expected(fits[-1], X, data.segments, held_out)
        charges, paid = self._charges(X, draws), np.broadcast_to(paid, expected.shape)

        def price(weight: float) -> float:
            return float(paid[rows, (expected + weight * charges).argmin(axis=1)].mean())

        limit = (self.max_price or 0) * (1 + 1e-9)
        if price(self.weight_) > limit:
            low, high = regret_unit(data.costs) / (paid.max() or 1) * np.array([1e-12, 1e12])
            if price(high) > limit:
                raise InputError(
                    f"max_price is {self.max_price:g}, but the cheapest choices cost "
                    f"{price(high):.3g} a row. Raise it."
                )
            for _ in range(40):
                middle = np.sqrt(low * high)
                low, high = (middle, high) if price(middle) > limit else (low, middle)
            self.weight_ = high
        return fits

    def _charges(self, X: Floats, draws: Ints) -> Floats:
        """Each row weighs prices a little differently, so that rows that tie can be split."""
        return np.asarray(self.prices_(X) * (1 + _JITTER * draws[:, None] / 2**32))

    def predict_scores(self, X: ArrayLike, segments: Ints | None = None) -> Floats:
        """Return expected cost plus weight x price, in shape (rows, algorithms)."""
        if not hasattr(self, "fits_"):
            raise NotFittedError("PricedSelector is not fitted. Call fit first.")
        if self.max_price:
            draws = _draws(X := feature_matrix(X))
            scores, copies = self.weight_ * self._charges(X, draws), draws % len(self.fits_)
            for at in set(copies.tolist()):
                scores[copies == at] += _expected(self.fits_[at], X, segments, copies == at)
        else:
            inner, scale = self.fits_[0]
            scores = scale(inner._valid_scores(X, segments))
            scores += self.weight_ * self.prices_(feature_matrix(X))
        # Finite, so that one which is never called also loses to one that is ruled out on a row.
        return np.where(self.called_, np.minimum(scores, 1e100), 2e100)


def _expected(fit: tuple[Selector, CostScale], X: Floats, segments: Any, rows: Any) -> Floats:
    return fit[1](fit[0]._valid_scores(X[rows], None if segments is None else segments[rows]))


def _draws(X: Floats) -> Ints:
    """Return a number below 2**32 for each row, which no batch or order changes."""
    rows = np.where(np.isnan(X), np.nan, X.astype(np.float64) + 0.0)
    return np.array([int.from_bytes(hashlib.shake_128(row.tobytes()).digest(4)) for row in rows])
