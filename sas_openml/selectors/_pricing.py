"""Trade quality for price: choose the lowest expected cost plus weight x price."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.loss import Loss
from sas_openml.selectors._base import Selector
from sas_openml.selectors._calls import TrainingData, inputs_used, train
from sas_openml.selectors._checks import Seed, Weight, finite_array
from sas_openml.selectors._scaling import thinned

_SCALE_ROWS = 2000
_CALLED_ROWS = 10_000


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


@dataclass(eq=False, repr=False)
class PricedSelector(Selector):
    """Chooses the lowest of another selector's expected costs plus `price_weight` x price.

    `get_selector` and experiment files make one from any selector given a `price_weight`.

    Parameters
    ----------
    selector : Selector
        A copy of it is fitted.
    price_weight : float
        How much cost one unit of price is worth.
    random_state : int, optional
        Replaces the selector's own.

    Attributes
    ----------
    selector_ : Selector
    called_ : boolean array of shape (algorithms,)
        Those that it chose on up to 10,000 training rows. It never chooses another.
    """

    selector: Selector
    price_weight: Weight = 0.0
    random_state: Seed = field(default=None, kw_only=True)

    def _check_settings(self) -> None:
        if not isinstance(self.selector, Selector):
            raise InputError(f"price_weight needs a selector, not {type(self.selector).__name__}.")
        super()._check_settings()
        self.selector._check_settings()

    def fit(  # type: ignore[override]
        self,
        X: Floats,
        costs: ArrayLike,
        *,
        target: Floats | None = None,
        predictions: Floats | None = None,
        loss: Loss | None = None,
        prices: ArrayLike | None = None,
        groups: Ints | None = None,
        time: Ints | None = None,
    ) -> Self:
        """Fit as any selector. `prices`, of shape (algorithms,), is each one's price for a row."""
        self._check_settings()
        costs = finite_array("costs", costs, (len(X), None))
        self.n_algorithms_ = costs.shape[1]
        self.surcharges_ = self._surcharges(prices)
        self.selector_ = inner = deepcopy(self.selector)
        if self.random_state is not None and hasattr(inner, "random_state"):
            inner.random_state = self.random_state
        train(inner, TrainingData(X, costs, target, predictions, loss, None, groups, time))
        self.inputs_used_ = inputs_used(inner)
        self.scale_ = CostScale(inner, X, costs)
        chosen = self.predict(thinned(X, _CALLED_ROWS))
        self.called_ = np.bincount(chosen, minlength=self.n_algorithms_) > 0
        self.surcharges_[~self.called_] = np.inf
        return self

    def _surcharges(self, prices: ArrayLike | None) -> Floats:
        if prices is None and self.price_weight:
            raise InputError(
                "price_weight needs each algorithm's price, and none is known here. Use a matrix "
                "with the learners' times or a cost table with price_ columns, or pass "
                "fit(..., prices=...)."
            )
        if prices is None:
            return np.zeros(self.n_algorithms_)
        if np.shape(prices) != (self.n_algorithms_,):
            raise InputError(
                f"prices needs one number for each of {self.n_algorithms_} algorithms."
            )
        return self.price_weight * finite_array("prices", prices, (None,))

    def predict_scores(self, X: ArrayLike) -> Floats:
        """Return expected cost plus weight x price, in shape (rows, algorithms)."""
        if not hasattr(self, "scale_"):
            raise NotFittedError("PricedSelector is not fitted. Call fit first.")
        scores = self.scale_(self.selector_.predict_scores(X)) + self.surcharges_
        # Finite, so that one which is never called also loses to one that is ruled out on a row.
        return np.minimum(scores, np.where(np.isinf(self.surcharges_), 2e100, 1e100))
