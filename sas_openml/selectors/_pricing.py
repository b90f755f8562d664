"""Trade quality for price: choose the lowest expected cost plus weight x expected price.

`CostScale` reads any selector's scores as expected costs, `PriceModel` gives the expected prices,
and `PricedSelector` adds them up. A price is money for a log, and else CPU seconds for a row.
"""

import math
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import Method, Selector
from sas_openml.selectors._calls import inputs_used, train
from sas_openml.selectors._chance import draw_seed, row_hashes
from sas_openml.selectors._checks import FIELD_OF_INPUT, Positive, Seed, Weight, finite_array
from sas_openml.selectors._explanation import Explanation
from sas_openml.selectors._price_search import PriceSearch
from sas_openml.selectors._ridge_regression import Basis, MultiRidge
from sas_openml.selectors._scaling import regret_unit, thinned

_SCALE_ROWS = 2000  # enough to fit one number
_PRICE_CENTRES = 128
_PRICE_SHARPNESS = 0.5  # a wide kernel, as prices change slowly, such as with a prompt's length
_CALLED_ROWS = 10_000  # the sample on which it finds the algorithms that it ever chooses
_COPIES = 5  # each leaves out a fifth of the rows, on which the price is then measured
_FEWEST_DISTINCT_ROWS = 12  # With fewer, the copies would have too little to learn from.
_JITTER = 0.02  # without it, tied rows would all change their choice at one weight
_ROUNDING = 1e-9  # A mean price that is so little above the limit keeps to it.
# Both are finite, so that an algorithm that is never called also loses to one that is ruled out.
_RULED_OUT = 1e100
_NEVER_CALLED = 2e100


class CostScale:
    """Reads a fitted selector's scores as expected costs, without changing its own choices.

    Only the differences within a row are estimates: a row's lowest is set to the single best's
    mean cost. `X` and `costs` are the training rows, on which the unit is fitted by least squares
    if the selector has no `score_unit_`.
    """

    def __init__(self, selector: Selector, X: Floats, costs: Floats) -> None:
        self.level = float(costs.mean(axis=0).min())
        self.unit = selector.score_unit_ or _fitted_unit(selector, X, costs)

    def __call__(self, scores: ArrayLike) -> Floats:
        """Return the expected costs for scores, both of shape (rows, algorithms)."""
        return self.level + self.unit * _above_lowest(scores)


def _above_lowest(scores: ArrayLike) -> Floats:
    values = np.asarray(scores, dtype=np.float64)
    lowest = values.min(axis=1, keepdims=True)
    # A plain subtraction would give NaN where the lowest is infinite.
    gaps: Floats = np.subtract(values, lowest, out=np.zeros_like(values), where=values != lowest)
    return gaps


def _fitted_unit(selector: Selector, X: Floats, costs: Floats) -> float:
    """Return the slope of cost on score, both measured from the chosen algorithm's."""
    score_gaps = _above_lowest(selector.predict_scores(thinned(X, _SCALE_ROWS)))
    costs = thinned(costs, _SCALE_ROWS)
    choices = score_gaps.argmin(axis=1)
    cost_gaps = costs - np.take_along_axis(costs, choices[:, None], axis=1)

    is_finite = np.isfinite(score_gaps)
    score_gaps = score_gaps[is_finite]
    cost_gaps = cost_gaps[is_finite]
    if not (score_gaps.any() and cost_gaps.any()):
        return 1.0
    slope = score_gaps @ cost_gaps / (score_gaps @ score_gaps)
    # Scores that say nothing still keep their order, but yield to a very small weight.
    least_slope = 1e-3 * np.abs(cost_gaps).mean() / score_gaps.mean()
    return float(max(slope, least_slope))


def price_weights(costs: Floats, prices: Floats, n: int = 12) -> Floats:
    """Return up to `n` weights, from 0 to one at which the cheapest is nearly always chosen."""
    surcharges = prices - prices.min()
    mean_regrets = _above_lowest(costs).mean(axis=0)
    if not (surcharges.any() and mean_regrets.any()):
        return np.zeros(1)

    # At the lowest weight, the dearest pays a hundredth of the single best's regret.
    small_regret = 0.01 * mean_regrets[mean_regrets > 0].min()
    lowest = small_regret / surcharges.max()
    # At the highest, every other pays several times the cheapest's regret. One that is hardly
    # dearer than the cheapest would stretch the range for nothing.
    large_regret = 4 * max(mean_regrets[prices.argmin()], 100 * small_regret)
    small_surcharge = max(surcharges[surcharges > 0].min(), 1e-3 * surcharges.max())
    highest = large_regret / small_surcharge
    return np.append(0.0, np.geomspace(lowest, highest, n - 1))


class PriceModel:
    """Predicts what each algorithm will charge for a row, from the row's features.

    The training `prices` have a row for each of `X`, or are one row for all.
    """

    def __init__(self, X: Floats, prices: Floats) -> None:
        prices = np.atleast_2d(prices)
        self.lowest = prices.min(axis=0)
        self.units = prices.mean(axis=0)
        self.ridge = None
        if (prices != prices[0]).any():
            relative = prices / np.where(self.units, self.units, 1)  # A free one stays at 0.
            with threadpool_limits(1):  # for the same last bits in every process
                basis = Basis(X, relative, _PRICE_CENTRES, _PRICE_SHARPNESS, seed=0)
                self.ridge = MultiRidge(basis, X, relative)

    def __call__(self, X: Floats) -> Floats:
        """Return rows x algorithms prices, or one row if they are the same for all."""
        if self.ridge is None:
            return np.asarray(self.lowest)
        return np.asarray(np.maximum(self.units * self.ridge(X), self.lowest))


@dataclass(frozen=True, eq=False)
class ScaledSelector:
    """A fitted selector, with the scale that turns its scores into costs."""

    selector: Selector
    to_costs: CostScale

    def expected_costs(self, X: Floats, segments: Ints | None) -> Floats:
        """Return the selector's scores in the unit of the costs, so that a price can be added."""
        return self.to_costs(self.selector._valid_scores(X, segments))


@dataclass(eq=False, repr=False)
class PricedSelector(Selector):
    """Chooses the lowest of another selector's expected costs plus a weight x predicted price.

    `get_selector` and experiment files make one from any selector given either parameter. `fit`
    needs `prices` or `row_prices`, in money or in CPU seconds.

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
        The fitted copy, or the first of the five.
    weight_ : float
        The weight that it uses.
    called_ : boolean array of shape (algorithms,)
        Those that it chose on up to 10,000 training rows. It never chooses another.
    """

    fit_inputs = tuple(FIELD_OF_INPUT)

    selector: Selector
    price_weight: Weight = 0.0
    max_price: Positive | None = field(default=None, kw_only=True)
    random_state: Seed = field(default=None, kw_only=True)

    # It needs what its selector needs. Only the features it always pays for, to predict prices.
    @property
    def uses_torch(self) -> bool:  # type: ignore[override]
        return self.selector.uses_torch

    @property
    def keeps_rows(self) -> bool:  # type: ignore[override]
        return self.selector.keeps_rows

    @property
    def uses_segments(self) -> bool:  # type: ignore[override]
        return self.selector.uses_segments

    @property
    def for_runtimes(self) -> bool:  # type: ignore[override]
        return self.selector.for_runtimes

    def predict_scores(self, X: ArrayLike, segments: Ints | None = None) -> Floats:
        """Return expected cost plus weight x price, in shape (rows, algorithms)."""
        X = self._known_features(X)
        if self.max_price:
            draws = _draws(X)
            expected_costs = self._expected_costs(X, segments, draws % len(self.copies_))
            expected_prices = self._jittered_prices(X, draws)
        else:
            expected_costs = self.copies_[0].expected_costs(X, segments)
            expected_prices = self.prices_(X)
        scores = expected_costs + self.weight_ * expected_prices
        return np.where(self.called_, np.minimum(scores, _RULED_OUT), _NEVER_CALLED)

    def explain(self, X: ArrayLike) -> Explanation:
        """Give the reasons of `selector_`, with neighbours as positions among all training rows."""
        reasons = self.selector_.explain(self._known_features(X))
        if reasons.neighbours is None:
            return reasons
        return replace(reasons, neighbours=self._among_all_rows(reasons.neighbours))

    def without_price(self) -> Selector:
        return self.selector_

    def _as_in_an_experiment(self) -> tuple[Method, dict[str, Any]]:
        if type(self) is not PricedSelector:  # A user's subclass is a method of its own.
            return self, {}
        self._check_settings()
        settings = self.get_params(deep=False)
        selector = settings.pop("selector")
        return selector, {key: value for key, value in settings.items() if value is not None}

    def _check_settings(self) -> None:
        if not isinstance(self.selector, Selector):
            raise InputError(f"{self._asked} needs a selector, not {type(self.selector).__name__}.")
        super()._check_settings()
        self.selector._check_settings()

    @property
    def _asked(self) -> str:
        """The parameter that a message should name."""
        return "max_price" if self.max_price else "price_weight"

    def _fit(self, rows: Rows) -> None:
        if rows.target is None and rows.predictions is None:
            rows = replace(rows, loss=None)  # Measured costs have none, and `fit` assumed one.
        paid = self._paid_prices(rows)
        self.prices_ = PriceModel(rows.X, paid)
        self.weight_ = self.price_weight
        self._seen_rows: Ints | None = None  # those of the first copy, if it did not see all
        if self.max_price:
            self._fit_to_limit(rows, paid, self.max_price)
        else:
            self.copies_ = [self._fitted_copy(rows)]
        self.selector_ = self.copies_[0].selector
        self.inputs_used_ = inputs_used(self.selector_, rows)
        self.personas_ = self.selector_.personas_
        if self.max_price:
            self.personas_ = [
                replace(persona, members=self._among_all_rows(persona.members))
                for persona in self.personas_
            ]
        if not self.keeps_rows:  # Then it names no neighbours either.
            self._seen_rows = None

        self.called_ = True  # while it is asked which it would choose
        step = math.ceil(len(rows.X) / _CALLED_ROWS)
        sample = rows.take(slice(None, None, step))
        choices = self.predict_scores(sample.X, sample.segments).argmin(axis=1)
        self.called_ = np.bincount(choices, minlength=self.n_algorithms_) > 0

    def _among_all_rows(self, positions: Ints) -> Ints:
        """Turn positions among the rows of `selector_` into those among all training rows."""
        return positions if self._seen_rows is None else self._seen_rows[positions]

    def _paid_prices(self, rows: Rows) -> Floats:
        """Return the training rows' prices: for each row if that is known, and else one for all."""
        if rows.prices is not None:
            return rows.prices
        if rows.mean_prices is not None:
            if np.shape(rows.mean_prices) != (self.n_algorithms_,):
                raise InputError(
                    f"prices needs one number for each of {self.n_algorithms_} algorithms."
                )
            return finite_array("prices", rows.mean_prices, (None,))
        if self.price_weight or self.max_price:
            raise InputError(
                f"{self._asked} needs each algorithm's price, and none is known here. Use a log "
                "with prices or a matrix with the learners' times, or pass fit(..., prices=...)."
            )
        return np.zeros(self.n_algorithms_)

    def _fitted_copy(self, rows: Rows) -> ScaledSelector:
        selector = deepcopy(self.selector)
        if self.random_state is not None and "random_state" in vars(selector):
            selector.random_state = self.random_state
        train(selector, rows)
        return ScaledSelector(selector, CostScale(selector, rows.X, rows.costs))

    def _fit_to_limit(self, rows: Rows, paid: Floats, max_price: float) -> None:
        """Fit the copies, and raise the weight until their held-out choices keep to the price."""
        draws = _draws(rows.X)
        folds = self._folds(rows, n_distinct=len(np.unique(draws)))
        self.copies_ = [self._fitted_copy(rows.take(kept)) for kept, _ in folds]
        self._seen_rows, _ = folds[0]
        blind_copies = np.zeros(len(rows.X), np.intp)
        for number, (_, held_out) in enumerate(folds):
            blind_copies[held_out] = number
        unseen_costs = self._expected_costs(rows.X, rows.segments, blind_copies)

        search = PriceSearch(unseen_costs, self._jittered_prices(rows.X, draws), paid)
        limit = max_price * (1 + _ROUNDING)
        if search.mean_price(self.weight_) <= limit:
            return
        usual_weight = regret_unit(rows.costs) / (paid.max() or 1)
        self.weight_ = search.least_weight(limit, usual_weight)
        price = search.mean_price(self.weight_)
        if price > limit:
            raise InputError(
                f"max_price is {max_price:g}, but the cheapest choices cost "
                f"{price:.3g} a row. Raise it."
            )

    def _folds(self, rows: Rows, n_distinct: int) -> list[tuple[Ints, Ints]]:
        """Return, for each copy, the rows that it learns from and those that judge its price."""
        n_rows = len(rows.X)
        # Where most rows repeat others, new rows are rows that it has seen.
        new_rows_differ = n_distinct > max(n_rows / 2, _FEWEST_DISTINCT_ROWS)
        if self.selector.uses_features and new_rows_differ:
            return rows.splitter.cross_folds(_COPIES, draw_seed(self.random_state))
        every_row = np.arange(n_rows)
        return [(every_row, every_row)]

    def _expected_costs(self, X: Floats, segments: Ints | None, copies: Ints) -> Floats:
        """Return each row's expected costs from the copy whose number `copies` has for it."""
        expected = np.empty((len(X), self.n_algorithms_))
        for number in np.unique(copies):
            is_its = copies == number
            its_segments = None if segments is None else segments[is_its]
            expected[is_its] = self.copies_[number].expected_costs(X[is_its], its_segments)
        return expected

    def _jittered_prices(self, X: Floats, draws: Ints) -> Floats:
        """Return expected prices that differ a little by row, so that tied rows can be split."""
        factors = 1 + _JITTER * draws[:, None] / 2**32
        return np.asarray(self.prices_(X) * factors)


def _draws(X: Floats) -> Ints:
    """Return a number below 2**32 for each row, which no batch or order changes."""
    return np.frombuffer(row_hashes(X, n_bytes=4), dtype=">u4").astype(np.int64)
