"""What has become of the rivals, the combiners and the priced selector that stored models hold."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._checks import feature_matrix
from sas_openml.selectors._pricing import PricedSelector, PriceModel, ScaledSelector


class _ScikitLearnRegion:
    """A region of competence that keeps scikit-learn's index, and so its order among ties."""

    scaler: Any
    k: int
    index: Any

    def __call__(self, points: Floats) -> Ints:
        scaled = self.scaler(points) if self.scaler else points.reshape(len(points), -1)
        return np.asarray(self.index.kneighbors(scaled, self.k, return_distance=False))


class _PricedPlugin(PricedSelector):
    """A priced selector around a plugin that did not record how many features it was fitted on."""

    def _known_features(self, X: ArrayLike) -> Floats:
        return feature_matrix(X)


def _region_of_format_1(state: dict[str, Any]) -> object:
    region = _ScikitLearnRegion()
    region.scaler = state.get("_scaler")
    region.k = state["k"]
    region.index = state["_index"]
    return region


def _priced_of_format_1(state: dict[str, Any]) -> object:
    """Its `surcharges_` were weight x price, and infinite for what it never calls."""
    if "selector_" in state:
        surcharges = np.nan_to_num(state["surcharges_"], posinf=0)
        state["weight_"] = 1.0
        state["prices_"] = PriceModel(np.empty(0), surcharges)
        state["fits_"] = [(state["selector_"], state["scale_"])]
    return _priced_of_format_2(state)


def _priced_of_format_2(state: dict[str, Any]) -> object:
    """Its copies were pairs, and it left the checks on new rows to its selector."""
    cls = PricedSelector
    if "selector_" in state:  # It is fitted.
        selector = state["selector_"]
        state["copies_"] = [ScaledSelector(*pair) for pair in state.pop("fits_")]
        state["personas_"] = selector.personas_
        state["_seen_rows"] = None
        if "n_features_in_" in vars(selector):
            state["n_features_in_"] = selector.n_features_in_
            state["_columns"] = selector._columns
        else:
            cls = _PricedPlugin
    priced: Any = object.__new__(cls)
    vars(priced).update(state)
    return priced


_IN = "sas_openml.selectors."
FORMAT_1: dict[str, Any] = {
    _IN + "_local.region:Nearest": _region_of_format_1,
    _IN + "_local.region:Region": _region_of_format_1,
    _IN + "_pricing:PricedSelector": _priced_of_format_1,
}
FORMAT_2: dict[str, Any] = {
    _IN + "_pricing:PricedSelector": _priced_of_format_2,
    _IN + "_dynamic:ExactNeighbours": f"{__name__}:_ScikitLearnRegion",
}
