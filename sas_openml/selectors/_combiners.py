"""Methods that blend the learners' predictions."""

from sas_openml._core.arrays import Floats
from sas_openml.selectors._base import Combiner


class AverageCombiner(Combiner):
    """The plain mean of the predictions."""

    def _fit(
        self, X: Floats, costs: Floats, target: Floats | None, predictions: Floats | None
    ) -> None:
        pass

    def _combine(self, X: Floats, predictions: Floats) -> Floats:
        mean: Floats = predictions.mean(axis=1)
        return mean
