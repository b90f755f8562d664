"""The paper's baseline among combiners."""

from typing import Self

from sas_openml._core.arrays import Floats
from sas_openml.selectors._base import Combiner, checked


class AverageCombiner(Combiner):
    """The plain mean of the predictions."""

    keeps_rows = False

    @checked
    def fit(self, X: Floats, costs: Floats) -> Self:
        return self

    @checked
    def combine(self, X: Floats, predictions: Floats) -> Floats:
        mean: Floats = predictions.mean(axis=1)
        return mean
