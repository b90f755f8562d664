"""What has become of the selectors and combiners that stored models hold."""

from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._plus.outcomes import SignedErrors, error_costs
from sas_openml.selectors._plus.selector import SiamesePlusSelector
from sas_openml.selectors._plus.voting import equal_weights, vote
from sas_openml.selectors._pricing import PricedSelector, PriceModel


class _DenoisedErrors(SignedErrors):
    """With a third ballot: the mean over both signs of what no learner explains."""

    residual: Floats

    def read(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> list[Floats]:
        count, change = len(self.spread), 0.8 * (at_queries - at_voters)
        adjusted = self.errors[voters] + change[:, :count] * self.spread - change[:, count, None]
        luck = (self.residual[voters] - 0.8 * at_voters[:, count])[:, None]
        mirrored = error_costs(adjusted + 2 * luck, self.objective, self.quantile) / self.cost_unit
        observed, moved = super().read(voters, at_voters, at_queries)
        return [observed, moved, (moved + mirrored) / 2]


class _PlusWithEmbeddingVotes(SiamesePlusSelector):
    """The nearest rows in each encoder's embedding vote too, and come first."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        first = state["voters_"][0].by_embedding
        self.__dict__.update(state, index_=first.index, indexed_=first.rows)

    def _votes(self, X: Floats) -> Floats:
        (embeddings, heads), votes = self._encode(self.scaler_(X)), []
        for voters, embedding in zip(self.voters_, embeddings, strict=True):
            near = vars(voters)["by_embedding"]
            weights = equal_weights(near.rows[near.index.query(embedding, near.k)[1]], near.size)
            votes.append(vote(weights, voters.outcomes, self.head_, heads.mean(axis=0)))
        return np.concatenate([np.mean(votes, axis=0), super()._votes(X)])


def _exact_neighbours(state: dict[str, Any]) -> object:
    from sas_openml.selectors._dynamic import ExactNeighbours

    new = object.__new__(ExactNeighbours)
    new.scaler, new.k, new.index = state.get("_scaler"), state["k"], state["_index"]
    return new


def _priced(state: dict[str, Any]) -> object:
    """Its `surcharges_` were weight x price, and infinite for what it never calls."""
    new: Any = object.__new__(PricedSelector)
    charges = np.nan_to_num(state["surcharges_"], posinf=0)
    vars(new).update(state, weight_=1.0, prices_=PriceModel(np.empty(0), charges))
    new.fits_ = [(state["selector_"], state["scale_"])]
    return new


_MOVED = {
    "_baselines": "_baselines.forests _baselines.knn _baselines.multiclass _baselines.trivial",
    "_blending": "_combiners.average _combiners.greedy",
    "_boosting": "_baselines.boosting _baselines.pairwise _combiners.stacking _parts.boosted_trees",
    "_dynamic": "_local.meta_des _local.ola _local.voting",
    "_embedding": "_siamese.inspection",
    "_neighbours": "_parts.neighbours",
    "_network": "_parts.network",
    "_personas": "_siamese.personas",
    "_scaling": "_parts.scaling",
    "_plus.inputs:NetworkInputs": "_plus.inputs:Inputs",
    "_plus.outcomes:ClassOutcomes": "_plus.outcomes:Chances",
    "_plus.outcomes:CostOutcomes": "_plus.outcomes:Costs",
    "_plus.voting": "_plus.voters",
    "_plus.voting:SharedLeaves": "_plus.neighbourhoods:Leaves",
}
_IN = "sas_openml.selectors."
FORMAT_1: dict[str, Any] = {
    **{_IN + old: _IN + new for new, places in _MOVED.items() for old in places.split()},
    _IN + "_plus.neighbourhoods:Nearest": "types:SimpleNamespace",
    _IN + "_plus.outcomes:SignedErrors": f"{__name__}:_DenoisedErrors",
    _IN + "_plus.selector:SiamesePlusSelector": f"{__name__}:_PlusWithEmbeddingVotes",
    _IN + "_pricing:PricedSelector": _priced,
    _IN + "_local.region:Nearest": _exact_neighbours,
    _IN + "_local.region:Region": _exact_neighbours,
}
