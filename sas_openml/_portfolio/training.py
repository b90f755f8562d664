"""The earlier form of `Fitter`, until `fill` has switched."""

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Loss
from sas_openml._core.scenario import Rows
from sas_openml._core.splits import Splitter
from sas_openml._core.task import Task
from sas_openml._portfolio.bag import Bag
from sas_openml._portfolio.fitter import Fitter
from sas_openml._portfolio.protocols import TrainingProtocol, selector_rows

__all__ = ["Bag", "Training", "TrainingProtocol", "selector_rows"]


class Training(Fitter):
    def __init__(
        self,
        X: Floats,
        y: Floats,
        categorical: list[int],
        splitter: Splitter,
        loss: Loss,
        clip: bool,
        threads: int,
        task: Task,
    ) -> None:
        none = np.empty((len(y), 0, *task.shape))
        rows = Rows.from_predictions(X, y, none, np.arange(len(y)), splitter.groups, splitter.times)
        super().__init__(rows, categorical, task, loss, clip, threads)

    @property
    def y(self) -> Floats:
        return self._y
