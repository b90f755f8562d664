"""A few learners and their weights for each row, within a budget."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._base import Run, parameters
from sas_openml.selectors._blending import blend
from sas_openml.selectors._fixed_mix import (
    MARGIN,
    SECONDS_PER_INPUT,
    Blend,
    FixedMixCombiner,
    MixData,
)
from sas_openml.selectors._network import Network
from sas_openml.selectors._personas import describe_personas
from sas_openml.selectors._reweighting import WIDTH, Reweighting
from sas_openml.selectors._scaling import FeatureScaler, thinned
from sas_openml.selectors._small_network import FOLDS, answers, cross_fit

_FEWEST_ROWS, _PRICED_ROWS = 100, 20_000
_GATE_WIDTH, _CANDIDATES, _TEMPERATURE, _UNLIKELIEST = 16, 12, 0.01, 4
_ALWAYS_SHARE = 0.2
_SECONDS_PER_UNIT = 10e-9


@dataclass(frozen=True, eq=False)
class PersonaBlend(Blend):
    scaler: FeatureScaler
    gate: Network | None = None
    """Scores the subsets, price included. The lowest is a row's."""
    reweighting: Reweighting | None = None

    def choices(self, X: Floats) -> Ints:
        return (
            answers(self.gate, self.scaler(X)).argmin(axis=1) if self.gate else super().choices(X)
        )

    def __call__(self, X: Floats, run: Run) -> Floats:
        columns = super().__call__(X, run)
        return self.reweighting(X, columns) if self.reweighting else columns

    def seconds(self) -> float:
        networks = filter(None, [self.gate, self.reweighting.network if self.reweighting else None])
        return sum(_seconds(*network.parameters[0].shape) for network in networks)


@parameters("stacking")
class PersonaMixCombiner(FixedMixCombiner):
    """Gives each row the learners of its persona, weighs them for that row, and corrects the blend.

    A persona is a subset of the learners. A small network, trained on the blend's loss plus its
    price, picks a row's persona from its features, and only those learners run. A second one, which
    sees their predictions, moves the weights. Each is dropped unless it gains on rows that it did
    not see, which leaves `fixed_mix`, whose parameters it has.

    Attributes
    ----------
    personas_ : list of Persona
        One for each of `blend_.subsets`. `best` is its heaviest learner.
    """

    curve_budgets = ()

    def _reserve(self, data: MixData) -> float:
        inputs = 3 * data.X.shape[1] + 2 * data.predictions[0].size
        return 1.5 * _seconds(inputs, FOLDS * (_GATE_WIDTH + WIDTH))

    def _fit_blend(
        self, data: MixData, weights: Floats, means: Floats, left: float
    ) -> tuple[Blend, Floats]:
        fixed, columns = super()._fit_blend(data, weights, means, left)
        found = PersonaBlend(fixed.subsets, fixed.weights, FeatureScaler(data.X))
        rng = np.random.default_rng(self.random_state)
        if len(data.X) >= _FEWEST_ROWS and means.min() > 0:
            found, columns = _reweighted(found, columns, data, rng)
            if gated := self._gated(found.scaler, data, weights, means, left, rng):
                other, own = _reweighted(*gated, data, rng)
                if _gains(data, columns, own):
                    found, columns = other, own
        choices = found.choices(data.X)
        groups = [np.flatnonzero(choices == at) for at in range(len(found.weights))]
        heaviest = found.weights.argmax(axis=1)
        personas = describe_personas(data.X, found.weights[choices], groups, heaviest, rng)
        self.personas_ = [replace(one, members=np.arange(0)) for one in personas]
        return found, columns

    def _gated(
        self,
        scaler: FeatureScaler,
        data: MixData,
        weights: Floats,
        means: Floats,
        left: float,
        rng: np.random.Generator,
    ) -> tuple[PersonaBlend, Floats] | None:
        """Return None if the budget leaves nothing to choose."""
        always = data.with_cheapest(np.zeros(len(data.prices), bool), _ALWAYS_SHARE * left)
        subsets = (weights > 0) | always
        prices = subsets @ data.prices
        if not prices.min() < left < data.prices.sum():
            return None
        behind = means - np.where(prices <= prices[:, None], means, np.inf).min(axis=1)
        kept = behind.argsort(stable=True)[: max(_CANDIDATES, (behind == 0).sum())]
        costs = np.column_stack([data.costs(blend(data.predictions, row)) for row in weights[kept]])
        inputs, prices = scaler(data.X), prices[kept] / left
        gate, unseen = self._fit_gate(inputs, costs / means.min(), prices, data, rng)
        scores = answers(gate, thinned(inputs, _PRICED_ROWS))
        surcharges = _price_weight(scores, prices) * prices
        used = np.unique((scores + surcharges).argmin(axis=1))
        *hidden, last, biases = gate.parameters
        gate = replace(gate, parameters=[*hidden, last[:, used], (biases + surcharges)[used]])
        found = PersonaBlend(subsets[kept[used]], weights[kept[used]], scaler, gate)
        return found, found.columns(data.predictions, (unseen + surcharges)[:, used].argmin(axis=1))

    def _fit_gate(
        self, inputs: Floats, costs: Floats, prices: Floats, data: MixData, rng: np.random.Generator
    ) -> tuple[Network, Floats]:
        totals = costs + max(_price_weight(costs.mean(axis=0)[None], prices), 0) * prices

        def objective(scores: Floats, rows: Ints) -> tuple[Floats, Floats]:
            chances = softmax(-scores, axis=1)
            expected = (chances * totals[rows]).sum(axis=1)
            return expected, chances * (expected[:, None] - totals[rows])

        start = (totals.mean(axis=0) - totals.mean(axis=0).min()) / _TEMPERATURE
        start = start.clip(max=_UNLIKELIEST)  # or it could never come to be chosen
        return cross_fit(inputs, objective, start, _GATE_WIDTH, data.blocks, rng)


def _reweighted(
    found: PersonaBlend, columns: Floats, data: MixData, rng: np.random.Generator
) -> tuple[PersonaBlend, Floats]:
    reweighting = Reweighting(data, columns)
    unseen = reweighting.fit(data, columns, rng)
    if _gains(data, columns, unseen):
        return replace(found, reweighting=reweighting), unseen
    return found, columns


def _gains(data: MixData, before: Floats, after: Floats) -> bool:
    old, new = (data.loss.costs(data.target, columns[:, 0]) for columns in (before, after))
    return data.blocks.sure_gain(old - new, MARGIN) > 0


def _price_weight(scores: Floats, prices: Floats) -> float:
    """Return the least weight, of either sign, at which the rows' mean price is at most 1."""
    low, high = -20.0 if prices.max() > 1 else 0.0, 20.0
    for _ in range(32):
        middle = (low + high) / 2
        is_dear = prices[(scores + np.sinh(middle) * prices).argmin(axis=1)].mean() > 1
        low, high = (middle, high) if is_dear else (low, middle)
    return float(np.sinh(high))


def _seconds(inputs: int, units: int) -> float:
    return SECONDS_PER_INPUT * inputs + _SECONDS_PER_UNIT * units
