"""Overall local accuracy (Woods, Kegelmeyer and Bowyer, 1997)."""

from dataclasses import dataclass
from typing import Self

from ConfigSpace import ConfigurationSpace

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats
from sas_openml.selectors._base import Selector, checked
from sas_openml.selectors._local.region import Region, hits
from sas_openml.selectors._parts.settings import Count

_DEFAULT = space_defaults("ola")


@dataclass(kw_only=True, eq=False, repr=False)
class OlaSelector(Selector):
    """Overall local accuracy: the learner that is right most often on the k nearest rows."""

    k: Count = _DEFAULT["k"]

    @classmethod
    def config_space(cls) -> ConfigurationSpace:
        return load_space("ola")

    @checked
    def fit(
        self, X: Floats, costs: Floats, *, target: Floats | None, predictions: Floats | None
    ) -> Self:
        self.region_, self.hits_ = Region(X, self.k), hits(costs, target, predictions)
        has_classes = predictions is not None and predictions.ndim == 3
        self.inputs_used_ = ["target", "predictions"] * has_classes
        return self

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        misses: Floats = 1 - self.hits_[self.region_(X)].mean(axis=1)
        return misses
