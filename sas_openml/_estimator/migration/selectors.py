"""What has become of the selectors and combiners that stored models hold."""

from typing import Any

import numpy as np

from sas_openml.selectors._pricing import PricedSelector, PriceModel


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
    "_plus.voting:NearestRows": "_plus.neighbourhoods:Nearest",
    "_plus.voting:SharedLeaves": "_plus.neighbourhoods:Leaves",
}
_IN = "sas_openml.selectors."
FORMAT_1: dict[str, Any] = {
    **{_IN + old: _IN + new for new, places in _MOVED.items() for old in places.split()},
    _IN + "_pricing:PricedSelector": _priced,
    _IN + "_local.region:Nearest": _exact_neighbours,
    _IN + "_local.region:Region": _exact_neighbours,
}
