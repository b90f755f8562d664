"""A few learners and their weights for each row, within a budget of time.

It adds two small networks to `fixed_mix`. The *gate* picks a row's subset of the learners, and the
`Reweighting` moves their weights once it has seen their predictions.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.scenario import Rows
from sas_openml._core.splits import Splitter
from sas_openml.selectors._base import Run, parameters
from sas_openml.selectors._blending import answers_of
from sas_openml.selectors._combiners import reweighting
from sas_openml.selectors._combiners.fixed_mix import (
    MARGIN,
    SECONDS_PER_INPUT,
    Blend,
    FixedMixCombiner,
)
from sas_openml.selectors._combiners.reweighting import Reweighting
from sas_openml.selectors._combiners.small_network import FOLDS, cross_fit, outputs_of
from sas_openml.selectors._combiners.subsets import Candidates, blend_costs
from sas_openml.selectors._fallback import sure_gain
from sas_openml.selectors._network import Network
from sas_openml.selectors._personas import Personas, describe_personas
from sas_openml.selectors._price_search import PriceSearch
from sas_openml.selectors._scaling import FeatureScaler, thinned

_FEWEST_ROWS = 100  # Fewer cannot show that a network gains.
_PRICED_ROWS = 20_000  # enough to tell the gate's mean price
_GATE_WIDTH = 16
_FEWEST_SUBSETS = 12  # that the gate chooses among, if there are so many
_START_TEMPERATURE = 0.01  # A subset that costs 1% more starts out e times less likely.
_WORST_START = 4  # A subset that started out less likely could never come to be chosen.
_ALWAYS_SHARE = 0.2  # of the time, for the cheapest learners, which run on every row
_SECONDS_PER_HIDDEN_UNIT = 10e-9  # measured as SECONDS_PER_INPUT was


@dataclass(frozen=True, eq=False)
class PersonaBlend(Blend):
    """A blend that may pick its subset, and move its weights, row by row."""

    scaler: FeatureScaler
    gate: Network | None = None
    """Scores the subsets, price included. The lowest is a row's."""
    reweighting: Reweighting | None = None

    def __call__(self, X: Floats, run: Run) -> Floats:
        columns = super().__call__(X, run)
        return self.reweighting(X, columns) if self.reweighting else columns

    def choices(self, X: Floats) -> Ints:
        if self.gate is None:
            return super().choices(X)
        scores = outputs_of(self.gate, self.scaler(X))
        return np.asarray(scores.argmin(axis=1))

    def seconds(self) -> float:
        networks = []
        if self.gate:
            networks.append(self.gate)
        if self.reweighting:
            networks.append(self.reweighting.network)
        first_layers = [network.parameters[0] for network in networks]
        return sum(_network_seconds(*layer.shape) for layer in first_layers)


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

    def _seconds_to_reserve(self, rows: Rows) -> float:
        # The gate reads the features. The reweighting and the correction read the predictions too.
        n_inputs = 3 * rows.X.shape[1] + 2 * answers_of(rows).predictions[0].size
        n_hidden_units = FOLDS * (_GATE_WIDTH + reweighting.WIDTH)
        return 1.5 * _network_seconds(n_inputs, n_hidden_units)  # with half as much for the trees

    def _fit_blend(
        self, rows: Rows, candidates: Candidates, seconds: float
    ) -> tuple[Blend, Floats]:
        rng = np.random.default_rng(self.random_state)
        fixed, columns = super()._fit_blend(rows, candidates, seconds)
        blend = PersonaBlend(fixed.subsets, fixed.weights, FeatureScaler(rows.X))
        best = _Attempt(blend, columns)
        is_perfect = candidates.mean_costs.min() <= 0
        if len(rows.X) >= _FEWEST_ROWS and not is_perfect:
            best = _reweighted(best, rows, rng)
            gated = _gated(rows, blend.scaler, candidates, seconds, rng)
            if gated is not None:
                best = _better(best, _reweighted(gated, rows, rng), rows)
        self.personas_ = _personas(best.blend, rows)
        return best.blend, best.unseen_columns


@dataclass(frozen=True, eq=False)
class _Attempt:
    """A blend, and its columns for the training rows from networks that did not see the row."""

    blend: PersonaBlend
    unseen_columns: Floats


def _better(simple: _Attempt, elaborate: _Attempt, rows: Rows) -> _Attempt:
    """Return the elaborate attempt if it has a sure gain on the simple one, and else that."""
    target, _, loss = answers_of(rows)
    before = loss.costs(target, simple.unseen_columns[:, 0])
    after = loss.costs(target, elaborate.unseen_columns[:, 0])
    is_sure = sure_gain(before - after, rows.splitter.units, MARGIN) > 0
    return elaborate if is_sure else simple


def _reweighted(attempt: _Attempt, rows: Rows, rng: np.random.Generator) -> _Attempt:
    """Add a network that moves the weights, if that gains."""
    network = Reweighting()
    columns = network.fit(rows, attempt.unseen_columns, rng)
    blend = replace(attempt.blend, reweighting=network)
    return _better(attempt, _Attempt(blend, columns), rows)


def _gated(
    rows: Rows,
    scaler: FeatureScaler,
    candidates: Candidates,
    seconds: float,
    rng: np.random.Generator,
) -> _Attempt | None:
    """Return a blend whose gate spends `seconds` on average, or None if that leaves no choice."""
    no_learner = np.zeros(len(candidates.learner_prices), bool)
    always = candidates.with_cheapest(no_learner, spare=_ALWAYS_SHARE * seconds)
    subsets = (candidates.weights > 0) | always
    prices = subsets @ candidates.learner_prices
    if not prices.min() < seconds < candidates.learner_prices.sum():
        return None

    offered = _best_for_their_price(candidates.mean_costs, prices)
    subsets = subsets[offered]
    weights = candidates.weights[offered]
    # From here on, the budget is a price of 1, and the best blend has a mean cost of 1.
    prices = prices[offered] / seconds
    costs = np.column_stack([blend_costs(rows, one) for one in weights])
    costs = costs / candidates.mean_costs.min()

    inputs = scaler(rows.X)
    gate, unseen_scores = _fit_gate(inputs, costs, prices, rows.splitter, rng)

    # Training only came near the budget. A surcharge on each subset's score meets it.
    scores = outputs_of(gate, thinned(inputs, _PRICED_ROWS))
    surcharges = _price_weight(scores, prices) * prices
    used = np.unique((scores + surcharges).argmin(axis=1))
    *hidden_layer, last_weights, last_biases = gate.parameters
    last_layer = [last_weights[:, used], (last_biases + surcharges)[used]]
    gate = replace(gate, parameters=hidden_layer + last_layer)

    blend = PersonaBlend(subsets[used], weights[used], scaler, gate)
    unseen_choices = (unseen_scores + surcharges)[:, used].argmin(axis=1)
    return _Attempt(blend, blend.columns(answers_of(rows).predictions, unseen_choices))


def _best_for_their_price(mean_costs: Floats, prices: Floats) -> Ints:
    """Return the subsets that no cheaper one beats, and those that are least far behind."""
    rival_is_no_dearer = prices <= prices[:, None]  # a line for each subset, a column for a rival
    best_at_its_price = np.where(rival_is_no_dearer, mean_costs, np.inf).min(axis=1)
    behind = mean_costs - best_at_its_price
    n_unbeaten = (behind == 0).sum()
    least_behind_first: Ints = behind.argsort(stable=True)
    return least_behind_first[: max(_FEWEST_SUBSETS, n_unbeaten)]


def _fit_gate(
    inputs: Floats, costs: Floats, prices: Floats, splitter: Splitter, rng: np.random.Generator
) -> tuple[Network, Floats]:
    """Return a network that scores the subsets, and its scores for rows that it did not see."""
    # Price counts as much as it must for one subset, the same on all rows, to keep to the budget.
    weight = max(_price_weight(costs.mean(axis=0, keepdims=True), prices), 0)
    totals = costs + weight * prices

    def objective(scores: Floats, batch: Ints) -> tuple[Floats, Floats]:
        # The loss is the expected total, were a subset drawn by the softmax of the scores.
        chances = softmax(-scores, axis=1)
        expected = (chances * totals[batch]).sum(axis=1)
        slopes = chances * (expected[:, None] - totals[batch])
        return expected, slopes

    mean_totals = totals.mean(axis=0)
    start = (mean_totals - mean_totals.min()) / _START_TEMPERATURE
    return cross_fit(inputs, objective, start.clip(max=_WORST_START), _GATE_WIDTH, splitter, rng)


def _price_weight(scores: Floats, prices: Floats) -> float:
    """Return the least weight, of either sign, at which the rows' mean price is at most 1."""
    search = PriceSearch(scores, expected_prices=prices, paid_prices=prices)
    # If even the dearest subset is within the budget, every weight keeps to it, and 0 is best.
    return search.least_weight(limit=1, usual=1, may_be_negative=prices.max() > 1)


def _personas(blend: PersonaBlend, rows: Rows) -> Personas:
    """Describe the rows of each subset, without naming them, so that the model keeps no row."""
    choices = blend.choices(rows.X)
    members = [np.flatnonzero(choices == subset) for subset in range(len(blend.weights))]
    heaviest = blend.weights.argmax(axis=1)
    personas = describe_personas(rows, blend.weights[choices], members, heaviest)
    return Personas(replace(persona, members=np.arange(0)) for persona in personas)


def _network_seconds(n_inputs: int, n_hidden_units: int) -> float:
    return SECONDS_PER_INPUT * n_inputs + _SECONDS_PER_HIDDEN_UNIT * n_hidden_units
